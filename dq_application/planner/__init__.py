"""Turns the writers' queries into few steps, each in the place where it is exact and cheapest."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from dq_application.planner.bad_rows import share_bad_rows
from dq_application.planner.constraints import use_constraints
from dq_application.planner.keeping import keep_marked
from dq_application.planner.placement import place
from dq_application.planner.pruning import pruned
from dq_application.planner.repeats import narrow_in_engine, narrow_in_warehouses
from dq_application.planner.sharing import share_groupings, share_scans
from dq_application.planner.steps import Goal, Plan
from dq_application.planner.warehouses import DialectOf, Warehouses


def make_plan(goals: Sequence[Goal], dialect_of: DialectOf, numbers: Iterator[int], uses_bitmaps: bool) -> Plan:
    """Steps are named with `numbers`, so that several plans can share one engine."""
    plan = Plan.for_goals(goals, numbers)
    keep_marked(plan)
    plan.rewrite(use_constraints)
    share_bad_rows(plan)
    plan.rewrite(pruned)
    warehouses = Warehouses(dialect_of)
    share_groupings(plan, warehouses)
    share_scans(plan, warehouses)
    narrow_in_warehouses(plan, warehouses)
    place(plan, warehouses)
    narrow_in_engine(plan, uses_bitmaps)
    return plan
