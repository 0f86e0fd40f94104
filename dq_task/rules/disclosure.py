"""Tells whether a measure's value would give away a value of a sensitive column."""

from collections.abc import Collection, Iterable, Iterator

from sqlglot import exp

from dq_task.rules.measures import Aggregate, Measure, Query, QueryPair
from dq_task.rules.user_sql import query_tree

NO_HISTORY = "needs history, and no value of a sensitive column is recorded"

_DISCREET = {
    *("count", "count_if", "countif", "count_big", "length", "char_length", "character_length", "len"),
    *("typeof", "regexp_like", "sum", "avg"),
    *("stddev", "stddev_samp", "stddev_pop", "stdev", "std", "variance", "var_samp", "var_pop"),
}


def discloses(measure: Measure, sensitive: Collection[str], grammar: str) -> bool:
    """A minimum or a percentile is some row's value. A count or a sum is not."""
    if isinstance(measure, QueryPair):
        return any(discloses(query, sensitive, grammar) for query in (measure.actual, measure.expected))
    if not sensitive or not isinstance(measure, Aggregate | Query):
        return False
    if isinstance(measure, Aggregate):
        return any(node.name.lower() in sensitive for node in _shown([measure.value]))
    query = query_tree(measure.sql, grammar)
    if not any(_shown(_outputs(query))):
        return False
    # A table's name stands for its whole row in PostgreSQL.
    secrets = {*sensitive, *(table.alias_or_name.lower() for table in query.find_all(exp.Table, exp.Subquery))}
    shown = _shown(item for select in query.find_all(exp.Select) for item in select.expressions)
    return any(node.name.lower() in secrets for node in shown) or _picks_by_position(query)


def _outputs(query: exp.Expr) -> list[exp.Expr]:
    query = query.unnest()
    if isinstance(query, exp.SetOperation):
        return [*_outputs(query.left), *_outputs(query.right)]
    return query.expressions


def _picks_by_position(query: exp.Expr) -> bool:
    """Then a column may reach the result without being named."""
    renamed = [alias.parent for alias in query.find_all(exp.TableAlias) if alias.columns and alias.parent]
    stars = [select for select in query.find_all(exp.Select) if select.is_star]
    return (
        any(item.is_star for item in _outputs(query))
        or any(isinstance(each, exp.Table) for each in renamed)
        or bool(stars and (renamed or query.find(exp.SetOperation)))
    )


def _shown(values: Iterable[exp.Expr]) -> Iterator[exp.Expr]:
    nodes = (node for value in values for node in value.walk(prune=_is_discreet))
    return (node for node in nodes if isinstance(node, exp.Column | exp.Star))


def _is_discreet(node: exp.Expr) -> bool:
    if isinstance(node, exp.Predicate):
        return True
    name = node.name if isinstance(node, exp.Anonymous) else node.sql_name() if isinstance(node, exp.Func) else ""
    # A window may hold a single row.
    return name.lower() in _DISCREET and not isinstance(node.find_ancestor(exp.Window, exp.Select), exp.Window)
