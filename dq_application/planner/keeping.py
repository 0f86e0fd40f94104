"""Works out once the costly rows that several writers read."""

from __future__ import annotations

from dataclasses import replace

from dq_application.algebra.building import rebuilt
from dq_application.algebra.relations import Relation, Select, Staged, descendants
from dq_application.planner.steps import Keep, Plan


def keep_marked(plan: Plan) -> None:
    """It must come first, since a query that is rebuilt loses its mark."""
    staged: dict[Select, Staged] = {}

    def reading_kept(relation: Relation) -> Relation:
        if isinstance(relation, Select) and relation.kept_as:
            if relation not in staged:
                staged[relation] = plan.add("kept", Keep(replace(relation, kept_as=""), relation.kept_as))
            return staged[relation]
        has_marked = any(isinstance(part, Select) and part.kept_as for part in descendants(relation))
        return rebuilt(relation, reading_kept) if has_marked else relation

    plan.rewrite(reading_kept)
