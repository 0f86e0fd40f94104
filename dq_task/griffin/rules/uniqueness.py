"""Counts the target's rows for each of the source's keys. NULL is read as ''."""

from functools import partial

from sqlglot import exp

from dq_task.compiler.views import select, view_table
from dq_task.griffin.definition import TMST
from dq_task.griffin.parts import Part
from dq_task.griffin.queries import all_named, count_where, grouped, named
from dq_task.griffin.rules.counting import ENTRIES, MetricNames, repeated, write_array
from dq_task.griffin.rules.distinct import RECORDS, RepeatNames
from dq_task.griffin.rules.flattening import Row
from dq_task.griffin.rules.matching import columns_compared
from dq_task.griffin.rules.step import Step
from dq_task.rules.measures import SOURCE, TARGET
from dq_task.rules.trees import all_of, call, column, count, literal

_SIZE, _FOUND, _ABSENT = "__size", "__found", "absent keys"


class _Names(MetricNames):
    total: str = "total"
    unique: str = "unique"


class _Settings(Part):
    duplication_array: str = ""


def add(step: Step) -> None:
    draft, names, repeats = step.draft, step.details(_Names), step.details(RepeatNames)
    key = [item.name for item in step.items()]
    keys, found = _counted_keys(step, key, repeats.dup), column(_FOUND)
    values = {
        names.total: call("coalesce", call("SUM", column(_SIZE)), literal(0)),
        names.unique: count_where(found <= literal(1)),
        _ABSENT: count_where(found.eq(0)),
    }
    result = draft.define("uniqueness", grouped(step.by_time, *all_named(values), source=keys))
    step.write_metrics(result, ENTRIES, partial(_without_absent, step))
    records = repeated(step, keys, repeats.dup, *map(column, key), *step.by_time, column(repeats.dup))
    if array := step.details(_Settings).duplication_array:
        write_array(step, array, [*step.by_time, column(repeats.dup)], repeats.num, records)
        step.write_records(RECORDS, records)
    step.offer(RECORDS, records)
    shown = select(*step.by_time, column(names.total), column(names.unique), source=result)
    step.offer(step.name, draft.define("uniqueness", shown))


def _counted_keys(step: Step, key: list[str], dup: str) -> str:
    draft, items, own = step.draft, step.items(), [*key, *[TMST] * len(step.by_time)]
    source, target = step.values_of(items, step.source(), *step.by_time), step.values_of(items, step.target())
    left = draft.define("source_keys", grouped(list(map(column, own)), named(count(), _SIZE), source=source))
    right = draft.define("target_keys", grouped(list(map(column, key)), named(count(), _FOUND), source=target))
    match = all_of(*(columns_compared(column(name, SOURCE), "=", column(name, TARGET)) for name in key))
    # The target's NULL and '' are two groups, and a key may meet both.
    found = call("coalesce", call("SUM", column(_FOUND, TARGET)), literal(0))
    values = named(found, _FOUND), named(found - literal(1), dup)
    joined = grouped([column(name, SOURCE) for name in (*own, _SIZE)], *values, source=view_table(left, SOURCE))
    joined.append("joins", exp.Join(this=view_table(right, TARGET), side="LEFT", on=match))
    return draft.define("counted_keys", joined)


def _without_absent(step: Step, _: int, rows: list[Row]) -> list[Row]:
    if absent := rows[0].pop(_ABSENT):
        step.warn(f"counts as unique the keys that its target lacks: {absent:,}")
    return rows
