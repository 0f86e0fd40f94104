"""Groups the source by a key, of which NULL is a value. In a stream, a key that the target saw earlier is not new."""

from pydantic import Field
from sqlglot import exp

from dq_task.compiler.views import select, view_table
from dq_task.griffin.definition import TMST
from dq_task.griffin.dsl import Item
from dq_task.griffin.parts import Part, wrong
from dq_task.griffin.queries import all_named, count_where, grouped, named
from dq_task.griffin.rules.counting import ENTRIES, MetricNames, repeated, write_array
from dq_task.griffin.rules.step import Step
from dq_task.rules.trees import all_of, any_of, call, case, column, literal

RECORDS, ITEMS = "__dupRecords", "__dupItems"
_NOW, _EARLIER, _PLACE = "__now", "__earlier", "__place"


class _Names(MetricNames):
    total: str = "total"
    distinct: str = "distinct"


class RepeatNames(MetricNames):
    dup: str = "dup"
    num: str = "num"
    accu_dup: str = Field(default="accu_dup", alias="accu_dup")


class _Settings(Part):
    duplication_array: str = ""
    record_enable: bool = False
    with_accumulate: bool = True


def add(step: Step) -> None:
    draft, items = step.draft, step.items(breakdowns=True)
    names, repeats, settings = step.details(_Names), step.details(RepeatNames), step.details(_Settings)
    key = [column(item.name) for item in items if not item.is_breakdown]
    breakdown: list[exp.Expr] = [column(item.name) for item in items if item.is_breakdown]
    if not key:
        raise wrong(step.rule_place, "needs a key, besides what is in square brackets")
    end = draft.window.end if draft.window else None
    has_history = bool(draft.window) and settings.with_accumulate and step.has_target()
    rows = _rows(step, items, has_history)

    now, earlier = column(_NOW), column(_EARLIER)
    sums = grouped(key, *(named(call("SUM", column(name)), name) for name in (_NOW, _EARLIER)), source=rows)
    groups = draft.define("groups", select(exp.Star(), source=draft.define("sums", sums), where=now > literal(0)))
    total = call("coalesce", call("SUM", now), literal(0))
    values = named(total, names.total), named(count_where(earlier.eq(0)), names.distinct)
    result = draft.define("distinct", select(*values, source=groups))
    step.write_metrics(result, ENTRIES, lambda _, found: found if found[0][names.total] or not end else [], end)

    if breakdown:
        name, records = ITEMS, _later_rows(step, rows, items, repeats.dup)
    else:
        counts = [named(_dup(now, earlier), repeats.dup)]
        counts += [named(now + earlier - literal(1), repeats.accu_dup)] if has_history else []
        counted = draft.define("counted_keys", select(*key, *counts, source=groups))
        name, records = RECORDS, repeated(step, counted, repeats.dup, exp.Star())
    if settings.duplication_array:
        write_array(step, settings.duplication_array, [*breakdown, column(repeats.dup)], repeats.num, records, end)
        if settings.record_enable:
            timed = select(exp.Star(), named(literal(end), TMST), source=records) if end else None
            step.write_records(name, draft.define("timed_rows", timed) if timed else records)
    step.offer(name, records)
    step.offer(step.name, result)


def _rows(step: Step, items: list[Item], has_history: bool) -> str:
    """The listed values, with a 1 in either _NOW or _EARLIER."""
    if not (has_history and step.draft.window):
        return step.values_of(items, step.source(), named(literal(1), _NOW), named(literal(0), _EARLIER))
    start = literal(step.draft.window.start)
    sides = (step.source(), 1, column(TMST) > start), (step.target(), 0, column(TMST) <= start)
    new, old = (
        step.values_of(items, rows, named(literal(now), _NOW), named(literal(1 - now), _EARLIER), where=where)
        for rows, now, where in sides
    )
    both = exp.Union(this=select(exp.Star(), source=new), expression=select(exp.Star(), source=old), distinct=False)
    return step.draft.define("with_history", both)


def _dup(now: exp.Expr, earlier: exp.Expr) -> exp.Expr:
    return case((earlier > literal(0), now.copy()), otherwise=now - literal(1))


def _later_rows(step: Step, rows: str, items: list[Item], dup: str) -> str:
    """Every row after its key's first. That is the one whose breakdown sorts first, so that each run agrees."""

    def over_key(function: exp.Expr, order: exp.Order | None = None) -> exp.Expr:
        key = [column(item.name) for item in items if not item.is_breakdown]
        return exp.Window(this=function, partition_by=key, order=order)

    order = [exp.Ordered(this=column(item.name), nulls_first=True) for item in items if item.is_breakdown]
    windows = {
        _PLACE: over_key(call("ROW_NUMBER"), exp.Order(expressions=order)),
        "__size": over_key(call("SUM", column(_NOW))),
        "__seen": over_key(call("SUM", column(_EARLIER))),
    }
    ranked = select(exp.Star(), *all_named(windows), source=view_table(rows))
    is_later = all_of(column(_NOW).eq(1), any_of(column("__seen") > literal(0), column(_PLACE) > literal(1)))
    values = *(column(item.name) for item in items), named(_dup(column("__size"), column("__seen")), dup)
    return step.draft.define("later_rows", select(*values, source=step.draft.define("ranked", ranked), where=is_later))
