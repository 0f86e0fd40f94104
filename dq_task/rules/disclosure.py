"""Tells whether a measure's value would give away a value of a sensitive column."""

from __future__ import annotations

from collections.abc import Collection

from sqlglot import exp

from dq_task.rules.measures import Aggregate, Measure, Query
from dq_task.rules.user_sql import query_tree

_DISCREET = {
    *("count", "count_if", "length", "char_length", "typeof", "sum", "avg"),
    *("stddev", "stddev_samp", "stddev_pop", "variance", "var_samp", "var_pop"),
}


def discloses(measure: Measure, sensitive: Collection[str], grammar: str) -> bool:
    """A minimum or a percentile is some row's value. A count or a sum is not."""
    if not sensitive or not isinstance(measure, Aggregate | Query):
        return False
    if isinstance(measure, Aggregate):
        return _shows(measure.value, sensitive)
    queries = query_tree(measure.sql, grammar).find_all(exp.Select)
    return any(_shows(item, sensitive) for query in queries for item in query.expressions)


def _shows(value: exp.Expr, sensitive: Collection[str]) -> bool:
    return any(
        isinstance(node, exp.Column) and node.name.lower() in sensitive for node in value.walk(prune=_is_discreet)
    )


def _is_discreet(node: exp.Expr) -> bool:
    name = node.name if isinstance(node, exp.Anonymous) else node.sql_name() if isinstance(node, exp.Func) else ""
    return name.lower() in _DISCREET
