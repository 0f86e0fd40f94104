"""Turns the writers' queries into few steps, each in the place where it is exact and cheapest."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from dq_application.planner.bad_rows import share_bad_rows
from dq_application.planner.constraints import use_constraints
from dq_application.planner.keeping import keep_marked
from dq_application.planner.placement import place
from dq_application.planner.pruning import pruned
from dq_application.planner.repeats import narrow_in_engine, narrow_in_warehouses
from dq_application.planner.sharing import share_groupings, share_scans
from dq_application.planner.small_tables import has_one_small_grouping, holds_no_rows
from dq_application.planner.steps import Goal, Plan
from dq_application.planner.warehouses import DialectOf, Warehouses


def make_plan(goals: Sequence[Goal], dialect_of: DialectOf, numbers: Iterator[int], uses_bitmaps: bool) -> Plan:
    """Steps are named with `numbers`, so that several plans can share one engine."""
    plan = Plan.for_goals(goals, numbers)
    keep_marked(plan)
    plan.rewrite(use_constraints)
    share_bad_rows(plan)
    plan.rewrite(pruned)
    if has_one_small_grouping(plan):
        trial = replace(plan, steps={name: replace(step) for name, step in plan.steps.items()})
        _share_and_place(trial, Warehouses(dialect_of, has_small_tables=True), uses_bitmaps)
        if holds_no_rows(trial):
            return trial
    _share_and_place(plan, Warehouses(dialect_of), uses_bitmaps)
    return plan


def _share_and_place(plan: Plan, warehouses: Warehouses, uses_bitmaps: bool) -> None:
    share_groupings(plan, warehouses)
    share_scans(plan, warehouses)
    narrow_in_warehouses(plan, warehouses)
    place(plan, warehouses)
    narrow_in_engine(plan, uses_bitmaps)
