"""A database counts the groups of a small table sooner than the engine could start."""

from __future__ import annotations

from dq_application.algebra.expressions import columns_in
from dq_application.algebra.relations import Group, Relation, Scan, descendants
from dq_application.algebra.types import Kind
from dq_application.planner.steps import Compute, Plan

MOST_ROWS = 25_000


def has_one_small_grouping(plan: Plan) -> bool:
    """Several would each need a scan, where one fetch serves them all."""
    parts = (part for step in plan.steps.values() for part in descendants(step.relation))
    sources = [grouping.source for grouping in {part for part in parts if isinstance(part, Group) and part.keys}]
    return len(sources) == 1 and _is_small(sources[0]) and holds_no_rows(plan)


def holds_no_rows(plan: Plan) -> bool:
    """Where rows are fetched, kept or written, the engine has to start anyway."""
    return all(isinstance(step, Compute) for step in plan.steps.values())


def counts_groups(relation: Relation) -> bool:
    """Except of decimals and times, among which a database has values that an engine refuses: NaN, 30 February."""
    if not isinstance(relation, Group) or relation.keys or not isinstance(relation.source, Group):
        return False
    keys = columns_in(*(key for _, key in relation.source.keys))
    return not any(key.type.is_time or key.type.kind is Kind.DECIMAL for key in keys)


def _is_small(rows: Relation) -> bool:
    """An estimate of 0 is often that of a table that has just been loaded, and a query of any size is given 1."""
    return isinstance(rows, Scan) and 1 < (rows.estimated_rows or 0) <= MOST_ROWS
