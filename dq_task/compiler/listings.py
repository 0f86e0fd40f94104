"""The query for the few rows behind a verdict that says more than a number. Each starts with the group's key."""

from collections.abc import Sequence

from sqlglot import exp

from dq_application.job.model import DIFF_KIND
from dq_task.compiler.selections import Selections, grouped
from dq_task.compiler.views import Views, select
from dq_task.rules.measures import SLICES, ColumnList, DifferingRows, Survey
from dq_task.rules.trees import call, case, column, count, is_null, literal


def listing_query(selections: Selections, measure: Survey | ColumnList | DifferingRows) -> exp.Select:
    if isinstance(measure, DifferingRows):
        kinds = [*selections.group_columns, column(DIFF_KIND)]
        return grouped(selections.counted_rows(measure).select(*kinds, count(), append=False), kinds)
    if isinstance(measure, ColumnList):
        return selections.select(selections.check.table, exp.Star())
    width, views = len(selections.group_columns), selections.views
    keys = _named("key", [*selections.group_columns, *measure.keys])
    scale = {} if measure.scale is None else {"number": measure.scale}
    columns = {**keys, **scale, "size": count(), **_named("value", measure.values)}
    rows = selections.select(selections.check.table, *(value.as_(name) for name, value in columns.items()))
    rows = grouped(rows, [*keys.values(), *scale.values()])
    order = [_ordered(column("size"), desc=True), *(_ordered(column(name)) for name in list(keys)[width:])]
    if scale:
        rows, order = _sliced(views, rows, list(keys)), [_ordered(is_null(column("least"))), *order]
    if measure.commonest is None:
        return rows
    view = views.define("survey_rows", rows.copy())
    if not width:
        return select(exp.Star(), source=view).order_by(*order).limit(measure.commonest)
    place = _over(call("row_number"), list(keys)[:width], order)
    ranked = views.define("ranked_rows", select(exp.Star(), place.as_("place"), source=view))
    is_common = column("place") <= literal(measure.commonest)
    return select(*map(column, rows.named_selects), source=ranked, where=is_common).order_by(column("place"))


def _sliced(views: Views, counts: exp.Select, keys: Sequence[str]) -> exp.Select:
    """A number within whose rows a slice would end gets a slice to itself, so a common one is counted exactly."""
    number = column("number")
    weight = case((is_null(number), literal(0)), otherwise=column("size"))
    so_far, total = _over(call("SUM", weight), keys, [_ordered(number)]), _over(call("SUM", weight), keys)
    placed = select(exp.Star(), so_far.as_("so_far"), total.as_("total"), source=views.define("number_counts", counts))
    start, end = (
        call("floor", rows * literal(SLICES) / column("total"))
        for rows in (exp.Paren(this=column("so_far") - weight), column("so_far"))
    )
    values = call("SUM", column("size")).as_("size"), call("MIN", number).as_("least"), call("MAX", number).as_("most")
    slices = select(*map(column, keys), *values, source=views.define("placed_numbers", placed))
    return grouped(slices, [*map(column, keys), is_null(number), start, end])


def _named(stem: str, values: Sequence[exp.Expr]) -> dict[str, exp.Expr]:
    return {f"{stem}_{position}": value for position, value in enumerate(values)}


def _ordered(value: exp.Expr, desc: bool = False) -> exp.Ordered:
    return exp.Ordered(this=value.copy(), desc=desc, nulls_first=not desc)


def _over(function: exp.Expr, keys: Sequence[str], order: Sequence[exp.Ordered] = ()) -> exp.Window:
    sorting = exp.Order(expressions=list(order)) if order else None
    return exp.Window(this=function, partition_by=list(map(column, keys)), order=sorting)
