"""The queries of a check with `group_by`. They only measure: each group is judged as a whole check would be.

A query gives the keys, and then some of `checked`, `actual`, `unreadable` and `exact`, or the counterpart's.
"""

from collections.abc import Mapping
from dataclasses import replace

from sqlglot import exp

from dq_task.check import Check, Table
from dq_task.compiler.selections import Selections, aggregate_columns, grouped
from dq_task.compiler.views import select, view_table
from dq_task.fail_when import Comparison
from dq_task.rules import measures
from dq_task.rules.trees import all_of, case, count, literal

OTHER = "other_"
"""Before the names of the counterpart's columns."""

Columns = Mapping[str, exp.Expr]

_AGGREGATES = {
    *("count", "count_if", "sum", "avg", "min", "max", "percentile", "median"),
    *("stddev", "stddev_samp", "stddev_pop", "variance", "var_samp", "var_pop"),
}


def group_queries(own: Selections) -> list[exp.Select]:
    if own.check.counterpart is None:
        return _queries(own, "")
    other = replace(own, check=own.check.counterpart)
    together = _in_one_scan(own, other) if own.check.comparison is Comparison.EARLIER else None
    return [together] if together else [*_queries(own, ""), *_queries(other, OTHER)]


def _queries(side: Selections, prefix: str) -> list[exp.Select]:
    table, measure, keys = side.check.table, side.check.measure, side.group_columns
    columns = _aggregates(side, table)
    named = {prefix + name: value for name, value in (columns or {"checked": count()}).items()}
    queries = [_by_group(side.select(table), keys, named)]
    if columns is None and isinstance(measure, measures.CountedRows):
        rows = side.views.define("bad_rows", side.counted_rows(measure))
        queries.append(_by_group(select(source=rows), keys, {f"{prefix}actual": count()}))
    if isinstance(measure, measures.Query):
        names = [*(f"key_{number}" for number in range(len(keys))), f"{prefix}actual"]
        view = side.sources.query_view(measure, table, side.check)
        queries.append(select(exp.Star(), source=view_table(view, "q", *names)))
    return queries


def _aggregates(side: Selections, table: Table) -> Columns | None:
    """None if the measure takes more than a grouping of the table."""
    match measure := side.check.measure:
        case measures.RowCount():
            return {"checked": count(), "actual": count()}
        case measures.MatchingRows() | measures.BrokenCondition():
            ones = case((side.predicate(measure, table).copy(), literal(1)), otherwise=exp.Null())
            return {"checked": count(), "actual": count(ones)}
        case measures.Aggregate():
            return {"checked": count(), **aggregate_columns(measure)}
    return None


def _in_one_scan(own: Selections, other: Selections) -> exp.Select | None:
    """Of the rows of both times, if they are in one table."""
    now, then = own.check.table, other.check.table
    if (
        not (now.filter and then.filter)
        or replace(then, filter=now.filter) != now
        or not _has_plain_aggregates(own.check)
    ):
        return None
    both = replace(now, filter=f"({now.filter}) OR ({then.filter})")
    columns = {}
    for prefix, side in (("", own), (OTHER, other)):
        is_its_row = side.sources.holds(side.check.table.filter, both, side.check)
        for name, value in (_aggregates(side, both) or {}).items():
            columns[prefix + name] = _only_where(is_its_row, value)
    return _by_group(own.select(both), own.group_columns, columns)


def _has_plain_aggregates(check: Check) -> bool:
    """An aggregate that we do not know as one would take in the rows of both times."""
    if not isinstance(check.measure, measures.Aggregate):
        return isinstance(check.measure, measures.RowCount | measures.MatchingRows | measures.BrokenCondition)
    outside = (node for value in aggregate_columns(check.measure).values() for node in value.walk(prune=_is_aggregate))
    return not any(
        isinstance(node, exp.Column | exp.Star | exp.Var | exp.Query | exp.Window)
        for node in outside
        if not _is_type(node)
    )


def _only_where(condition: exp.Expr, value: exp.Expr) -> exp.Expr:
    def restricted(node: exp.Expr) -> exp.Expr:
        if not _is_aggregate(node):
            return node
        function, terms = (node.this, [node.expression.this.copy()]) if isinstance(node, exp.Filter) else (node, [])
        return exp.Filter(this=function.copy(), expression=exp.Where(this=all_of(condition.copy(), *terms)))

    return value.transform(restricted)


def _is_aggregate(node: exp.Expr) -> bool:
    return isinstance(node, exp.Filter) or (isinstance(node, exp.Anonymous) and node.name.lower() in _AGGREGATES)


def _is_type(node: exp.Expr) -> bool:
    return isinstance(node.parent, exp.Cast) and node.arg_key == "to"


def _by_group(query: exp.Select, keys: list[exp.Expr], columns: Columns) -> exp.Select:
    named = {**{f"key_{number}": key for number, key in enumerate(keys)}, **columns}
    query.set("expressions", [value.as_(name) for name, value in named.items()])
    return grouped(query, keys)
