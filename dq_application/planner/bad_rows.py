"""Finds the rows of all file writers on one source in one pass, and counts them from what was found."""

from __future__ import annotations

from collections.abc import Sequence

from dq_application.algebra.building import group, rebuilt, select
from dq_application.algebra.expressions import COUNT_ROWS, Column, Expression, all_of, any_of
from dq_application.algebra.relations import Group, Relation, Scan, Select, Staged
from dq_application.planner.constraints import is_empty
from dq_application.planner.steps import WRITTEN, Export, Keep, Plan

Selection = tuple[Relation, frozenset[Expression]]


def share_bad_rows(plan: Plan) -> None:
    exports = {name: step for name, step in plan.steps.items() if isinstance(step, Export)}
    by_source: dict[Relation, dict[str, Select]] = {}
    for name, step in exports.items():
        if isinstance(step.relation, Select) and not is_empty(step.relation):
            by_source.setdefault(step.relation.source, {})[name] = step.relation

    counts: dict[Selection, Relation] = {}
    for source, members in by_source.items():
        # A database can stop at a sample's limit, and count in the scan that the other checks need anyway.
        is_sampled = any(exports[name].writer.limit is not None for name in members)
        is_kept = len(members) > 1 or (is_sampled and not isinstance(source, Scan))
        kept = _kept_together(plan, source, list(members.values())) if is_kept else list(members.values())
        for (name, wanted), rows in zip(members.items(), kept):
            step = exports[name]
            step.relation = select(rows, limit=step.writer.limit)
            if step.writer.limit is None:
                counts[source, frozenset(wanted.where)] = Staged(name, (WRITTEN,))
            elif is_kept:
                counts[source, frozenset(wanted.where)] = group(rows, (), [(WRITTEN.name, COUNT_ROWS)])

    def counted(relation: Relation) -> Relation:
        if (
            isinstance(relation, Group)
            and not relation.keys
            and {value for _, value in relation.aggregates} == {COUNT_ROWS}
        ):
            known = counts.get((relation.source, frozenset(relation.where)))
            if known is not None:
                return select(known, [(name, WRITTEN) for name, _ in relation.aggregates])
        return rebuilt(relation, counted)

    for other in [plan.steps[name] for name in dict.fromkeys(plan.results.values()) if name not in exports]:
        other.relation = counted(other.relation)


def _kept_together(plan: Plan, source: Relation, members: Sequence[Select]) -> list[Relation]:
    """Keep the rows that any member wants, each flagged for those that do, and give the members' new queries."""
    common = [term for term in members[0].where if all(term in member.where for member in members)]
    flags = [all_of(term for term in member.where if term not in common) for member in members]
    values = dict.fromkeys([*(value for member in members for _, value in member.columns), *flags])
    columns: dict[Expression, Column] = {value: Column(f"v{number}", value.type) for number, value in enumerate(values)}
    rows = select(source, [(column.name, value) for value, column in columns.items()], [*common, any_of(flags)])
    reason = "finds the bad rows of several checks in one pass" if len(members) > 1 else "finds the bad rows once"
    kept = plan.add("bad_rows", Keep(rows, reason, shared=len(members) > 1))
    return [
        select(kept, [(name, columns[value]) for name, value in member.columns], [columns[flag]])
        for member, flag in zip(members, flags)
    ]
