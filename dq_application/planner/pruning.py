"""Drops the columns and aggregates that nothing reads."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

from dq_application.algebra.building import in_subqueries, restated
from dq_application.algebra.expressions import Column, Expression, Window, columns_in
from dq_application.algebra.relations import Group, Join, Relation, Row, Select, SetOperation


def pruned(relation: Relation, needed: Collection[str] | None = None) -> Relation:
    """By default every output is needed."""
    if isinstance(relation, SetOperation):
        # The other operations compare whole rows.
        is_alike = isinstance(relation.left, Select) and isinstance(relation.right, Select)
        needed = needed if relation.op == "UNION ALL" and is_alike else None
        return SetOperation(relation.op, pruned(relation.left, needed), pruned(relation.right, needed))
    if not isinstance(relation, (Select, Group)):
        return relation
    if needed is not None and isinstance(relation, Select):
        relation = replace(relation, columns=tuple(pair for pair in relation.columns if _is_needed(*pair, needed)))
    elif needed is not None and isinstance(relation, Group):
        relation = replace(relation, aggregates=tuple(pair for pair in relation.aggregates if pair[0] in needed))
        if not relation.outputs:
            return Row()
    used = columns_in(*relation.expressions)
    if isinstance(relation.source, Join):
        source: Relation = _pruned_join(relation.source, used)
    else:
        source = pruned(relation.source, {column.name for column in used})
    return restated(relation, source, lambda value: in_subqueries(value, pruned))


def _is_needed(name: str, value: Expression, needed: Collection[str]) -> bool:
    return name in needed or (isinstance(value, Window) and value.op == "explode")  # which makes rows


def _pruned_join(joined: Join, used: list[Column]) -> Join:
    used = used + columns_in(*joined.on)
    left, right = ({column.name for column in used if column.side == side} for side in ("left", "right"))
    on = tuple(in_subqueries(term, pruned) for term in joined.on)
    return Join(joined.kind, pruned(joined.left, left), pruned(joined.right, right), on)
