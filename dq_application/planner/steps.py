"""A plan is a set of named steps. A step reads another's result as a Staged relation."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from dq_application.algebra.building import select, wrapped
from dq_application.algebra.expressions import Column
from dq_application.algebra.relations import Relation, Scan, Staged, descendants
from dq_application.algebra.types import BIGINT
from dq_application.job.database import Database
from dq_application.job.model import FileWriter

WRITTEN = Column("written", BIGINT)


@dataclass(frozen=True)
class Goal:
    """What one writer wants: rows in hand or, with `files`, on disk."""

    position: int
    relation: Relation
    files: FileWriter | None = None


@dataclass(eq=False)
class Step:
    relation: Relation
    reason: str
    shared: bool = False
    """It does the work of several queries, so its failure need not be the fault of each."""
    database: Database | None = None
    """Where it runs, if not in the engine."""

    @property
    def inputs(self) -> list[str]:
        return [part.name for part in descendants(self.relation) if isinstance(part, Staged)]


class Compute(Step):
    """Brings rows into Python. One that other steps read has exactly one row."""


class Fetch(Step):
    """Streams a database's rows into the engine, in their wire types."""

    @property
    def most_rows(self) -> int | None:
        """An estimate."""
        scan, *joined = (part for part in descendants(self.relation) if isinstance(part, Scan))
        bounds = [None if joined else scan.estimated_rows, getattr(self.relation, "limit", None)]
        return min((bound for bound in bounds if bound is not None), default=None)


class Keep(Step):
    """Holds rows in the engine for several later steps."""


class KeepRepeats(Keep):
    """Of its one column of numbers, none NULL, it holds only those that repeat, each once."""


@dataclass(eq=False)
class Export(Step):
    """Writes files. Other steps read how many rows it wrote, as the column WRITTEN."""

    writer: FileWriter = field(default_factory=lambda: FileWriter(""))


@dataclass
class Plan:
    numbers: Iterator[int]
    steps: dict[str, Step] = field(default_factory=dict)
    results: dict[int, str] = field(default_factory=dict)
    """For each writer's position, the step that answers it."""

    @classmethod
    def for_goals(cls, goals: Sequence[Goal], numbers: Iterator[int]) -> Plan:
        plan = cls(numbers)
        answers: dict[int, str] = {}
        for goal in goals:
            if goal.files:
                rows = wrapped("display", goal.relation) if goal.files.serializer == "csv" else select(goal.relation)
                name = plan.add("result", Export(rows, f"writes the rows to {goal.files.path}", writer=goal.files)).name
            elif not (name := answers.get(id(goal.relation), "")):
                name = answers[id(goal.relation)] = plan.add(
                    "result", Compute(goal.relation, "gives the writer's rows")
                ).name
            plan.results[goal.position] = name
        return plan

    def add(self, stem: str, step: Step) -> Staged:
        name = f"{stem}_{next(self.numbers)}"
        self.steps[name] = step
        return Staged(name, step.relation.outputs)

    def rewrite(self, change: Callable[[Relation], Relation]) -> None:
        for step in list(self.steps.values()):
            step.relation = change(step.relation)

    def writers_served(self) -> dict[str, list[int]]:
        """For each step that is needed, in an order in which they can run."""
        inputs = {name: step.inputs for name, step in self.steps.items()}
        served: dict[str, list[int]] = {}

        def visit(name: str, position: int) -> None:
            if position not in served.get(name, ()):
                for earlier in inputs[name]:
                    visit(earlier, position)
                served.setdefault(name, []).append(position)

        for position, name in self.results.items():
            visit(name, position)
        return served
