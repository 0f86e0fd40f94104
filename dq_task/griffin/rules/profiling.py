"""The rows of a query on one table."""

from sqlglot import exp

from dq_task.griffin.definition import TMST
from dq_task.griffin.dsl import read_query
from dq_task.griffin.parts import wrong
from dq_task.griffin.queries import table
from dq_task.griffin.rules.step import Step
from dq_task.rules.trees import column

_MORE_AGGREGATES = {"mean", "std", "every", "some", "any", "percentile", "percentile_approx", "approx_percentile"}
_MORE_AGGREGATES |= {"collect_list", "collect_set"}
"""Those of Spark that SQLGlot knows by other names."""


def add(step: Step) -> None:
    query = read_query(step.part.rule, step.names.tables, step.rule_place)
    names = [item.alias for item in query.expressions if item.alias]
    if repeated := next((name for position, name in enumerate(names) if name in names[:position]), None):
        raise wrong(step.rule_place, f"has two items named {repeated}; give one another name with `as`")
    if not query.args.get("from_"):
        query.set("from_", exp.From(this=table(step.source())))
    _count_exactly(query)
    most_rows = _split_by_time(query) if step.draft.window else None
    result = step.define("profile", query)
    step.write_metrics(result, adjust=lambda _, rows: rows[:most_rows], shows_values=True)
    step.offer(step.name, result)


def _count_exactly(query: exp.Select) -> None:
    """Griffin's page writes approx_count_distinct for a distinct count. An exact one is alike on both engines."""
    for function in list(query.find_all(exp.Anonymous)):
        if function.name.lower() == "approx_count_distinct" and function.expressions:
            function.set("this", "count")
            function.set("expressions", [exp.Distinct(expressions=function.expressions[:1])])


def _split_by_time(query: exp.Select) -> int | None:
    """Gives the query's limit, which now holds for each time."""
    if query.args.get("group") or any(map(_is_aggregate, query.find_all(exp.Anonymous))):
        query.group_by(column(TMST), copy=False)
    if not any(isinstance(item, exp.Star | exp.Column) or item.alias == TMST for item in query.expressions):
        query.append("expressions", column(TMST))
    limit = query.args.pop("limit", None)
    return int(limit.expression.name) if limit else None


def _is_aggregate(function: exp.Anonymous) -> bool:
    name = function.name.lower()
    known = exp.FUNCTION_BY_NAME.get(name.upper(), exp.Func)
    return name in _MORE_AGGREGATES or issubclass(known, exp.AggFunc)
