"""Answers from the catalogue what an enforced key or NOT NULL already settles."""

from __future__ import annotations

from collections.abc import Sequence

from dq_application.algebra.building import rebuilt, restated
from dq_application.algebra.expressions import (
    COUNT_ROWS,
    FALSE,
    Aggregate,
    Call,
    Column,
    Expression,
    Literal,
    Subquery,
    rewrite,
)
from dq_application.algebra.relations import Group, Relation, Row, Scan, Select
from dq_application.algebra.types import BOOLEAN, INT


def use_constraints(relation: Relation) -> Relation:
    relation = rebuilt(relation, use_constraints)
    if isinstance(relation, (Select, Group)) and isinstance(relation.source, Scan):
        relation = _without_null_tests(relation, relation.source)
    if isinstance(relation, (Select, Group)) and _seeks_repeats_of_a_key(relation):
        return _over_no_rows(relation)
    return settled_if_empty(relation)


def settled_if_empty(relation: Relation) -> Relation:
    """A query that is known to read no row needs no table."""
    if isinstance(relation, (Select, Group)) and (is_empty(relation.source) or any(map(_is_never, relation.where))):
        return _over_no_rows(relation)
    return relation


def is_empty(relation: Relation) -> bool:
    return isinstance(relation, Select) and FALSE in relation.where


def no_rows(columns: Sequence[Column]) -> Select:
    return Select(Row(), tuple((column.name, Literal(None, column.type)) for column in columns), (FALSE,))


def repeat_count(query: Select | Group, op: str = ">") -> Aggregate | None:
    """Where `query` keeps only the groups in which some count is above one, or else `op` one: that count."""
    for name, aggregate in query.source.aggregates if isinstance(query.source, Group) else ():
        is_repeated = Call(op, (Column(name, aggregate.type), Literal(1, INT)), BOOLEAN)
        if aggregate.op == "count" and not aggregate.distinct and is_repeated in query.where:
            return aggregate
    return None


def _is_never(condition: Expression) -> bool:
    choices = condition.args[1] if isinstance(condition, Call) and condition.op == "in_query" else None
    return condition == FALSE or (isinstance(choices, Subquery) and is_empty(choices.relation))


def _without_null_tests(query: Select | Group, scan: Scan) -> Relation:
    never_null = [(Column(field.name, field.type),) for field in scan.fields if not field.nullable]

    def settled(node: Expression) -> Expression | None:
        if isinstance(node, Call) and node.op == "is_null" and node.args in never_null:
            return FALSE
        if isinstance(node, Aggregate) and node.op == "count" and not node.distinct and node.args in never_null:
            return COUNT_ROWS
        return None

    return restated(query, scan, lambda value: rewrite(value, settled)) if never_null else query


def _seeks_repeats_of_a_key(query: Select | Group) -> bool:
    groups, count = query.source, repeat_count(query)
    if count is None or not isinstance(groups, Group) or not isinstance(groups.source, Scan):
        return False
    keys = [key for _, key in groups.keys]
    # A unique column may hold many NULLs.
    return any(
        field.unique and column in keys and (not field.nullable or column in count.args)
        for field, column in zip(groups.source.fields, groups.source.outputs)
    )


def _over_no_rows(query: Select | Group) -> Relation:
    if isinstance(query, Group) and not query.keys:
        return Row(query.outputs, tuple(0 if value.op == "count" else None for _, value in query.aggregates))
    return no_rows(query.outputs)
