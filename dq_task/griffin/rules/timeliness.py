"""How long rows took, from a beginning to an end in milliseconds."""

from decimal import Decimal
from functools import partial
from typing import Annotated

from pydantic import Field
from sqlglot import exp

from dq_task.compiler.views import select
from dq_task.griffin.definition import TMST
from dq_task.griffin.parts import Milliseconds, Part, wrong
from dq_task.griffin.queries import all_named, grouped, named, table
from dq_task.griffin.rules.counting import ENTRIES, MetricNames, write_array
from dq_task.griffin.rules.flattening import Row
from dq_task.griffin.rules.step import Step
from dq_task.rules.column_types import is_temporal
from dq_task.rules.trees import call, case, cast, column, count, is_null, literal, negate

RECORDS = "__lateRecords"
_BEGIN, _END, _DROPPED = "__begin_ts", "__end_ts", "dropped rows"


class _Names(MetricNames):
    total: str = "total"
    avg: str = "avg"


class _StepNames(MetricNames):
    step: str = "step"
    count: str = "count"


class _Settings(Part):
    latency: str = "latency"
    percentile: str = "percentile"
    threshold: Milliseconds | None = None
    step_size: Annotated[Milliseconds, Field(gt=0)] | None = None
    percentile_values: list[Annotated[Decimal, Field(ge=0, le=1, decimal_places=12)]] = Field([], max_length=100)


def add(step: Step) -> None:
    draft, names, settings = step.draft, step.details(_Names), step.details(_Settings)
    latency, rows = column(settings.latency), _timed_rows(step, settings.latency)
    values = {
        names.total: count(latency),
        names.avg: cast(call("AVG", latency), "BIGINT"),
        _DROPPED: count() - count(latency),
    }
    result = draft.define("timeliness", grouped(step.by_time, *all_named(values), source=rows))
    step.write_metrics(result, adjust=partial(_without_dropped, step))
    measured = draft.define("measured_rows", select(exp.Star(), source=rows, where=negate(is_null(latency))))
    if settings.step_size:
        steps = step.details(_StepNames)
        place = cast(exp.Div(this=latency.copy(), expression=literal(settings.step_size), safe=True), "BIGINT")
        placed = step.define("steps", select(*step.by_time, named(place, steps.step), source=measured))
        write_array(step, steps.step, [*step.by_time, column(steps.step)], steps.count, placed)
    if settings.percentile_values:
        step.write_metrics(
            _percentiles(step, measured, settings), ENTRIES, partial(_unless_idle, step), shows_values=True
        )
    if settings.threshold is not None:
        late = draft.define("late_rows", select(exp.Star(), source=rows, where=latency > literal(settings.threshold)))
        step.write_records(RECORDS, late)
        step.offer(RECORDS, late)
    shown = select(*step.by_time, column(names.total), column(names.avg), source=result)
    step.offer(step.name, draft.define("timeliness", shown))


def _timed_rows(step: Step, latency: str) -> str:
    begin, end, *spare = *(item.value for item in step.items()), column(TMST)
    if spare[1:]:
        raise wrong(step.rule_place, "takes a beginning and perhaps an end, but no third value")
    length = _milliseconds(end) - _milliseconds(begin)
    values = named(begin, _BEGIN), named(end, _END), named(length, latency)
    return step.define("timed_rows", select(exp.Star(), *values, source=table(step.source())))


def _milliseconds(value: exp.Expr) -> exp.Expr:
    """One time less another would be an interval, which has no average."""
    time = cast(value, "TIMESTAMP")
    of_a_time = call("unix_seconds", time) * literal(1000) + cast(call("date_format", time, literal("SSS")), "INT")
    return case((is_temporal(value), of_a_time), otherwise=value.copy())


def _percentiles(step: Step, rows: str, settings: _Settings) -> str:
    """The nearest rank: the least latency that at least that share of the rows do not exceed."""
    draft, latency, size = step.draft, column(settings.latency), call("SUM", column("__size"))
    sizes = draft.define("latencies", grouped([latency], named(count(), "__size"), source=rows))
    so_far = exp.Window(this=size, order=exp.Order(expressions=[exp.Ordered(this=latency.copy(), nulls_first=True)]))
    ranks = named(so_far, "__rank"), named(exp.Window(this=size.copy()), "__all")
    values = []
    for share in dict.fromkeys(settings.percentile_values):
        reaching = case((column("__rank") >= column("__all") * literal(share), latency.copy()), otherwise=exp.Null())
        name = f"{settings.percentile}_{abs(share * 100).normalize():f}"
        values.append(named(call("FLOOR", call("MIN", reaching)), name))
    return step.define(
        "percentiles", select(*values, source=draft.define("ranks", select(latency, *ranks, source=sizes)))
    )


def _without_dropped(step: Step, _: int, rows: list[Row]) -> list[Row]:
    if dropped := rows[0].pop(_DROPPED):
        step.warn(f"leaves out the rows whose beginning or end is NULL or no number: {dropped:,}")
    return rows


def _unless_idle(step: Step, _: int, rows: list[Row]) -> list[Row]:
    return [] if step.draft.window and None in rows[0].values() else rows
