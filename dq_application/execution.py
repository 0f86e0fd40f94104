"""Runs one plan. The databases all start at once, and the engine takes each step as its inputs arrive."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Union

from dq_application.algebra.building import rebuilt, select, wrapped
from dq_application.algebra.relations import Relation, Row, Scan, Select, Staged, descendants
from dq_application.algebra.wire import decoder
from dq_application.engines.base import Engine
from dq_application.errors import ApplicationError, TimedOutError
from dq_application.job.database import Database
from dq_application.job.report import MOST_ROWS, Statement, Waiting
from dq_application.planner.constraints import is_empty, no_rows, settled_if_empty
from dq_application.planner.steps import Compute, Export, Fetch, Keep, KeepRepeats, Plan, Step
from dq_application.sources.databases.source import Source

Values = Sequence[tuple[Any, ...]]

_ROWS_READ_AT_ONCE = 50_000


@dataclass(frozen=True)
class Fault:
    error: ApplicationError
    shared: bool
    """The step that failed also did the work of other queries."""


Outcome = Union[Values, Fault]


class Execution:
    def __init__(self, plan: Plan, engine: Engine, source_of: Callable[[Database], Source]) -> None:
        self._plan, self._engine, self._source_of = plan, engine, source_of
        self._served = plan.writers_served()
        self._steps = {name: plan.steps[name] for name in self._served}
        self._sql = {name: self._sql_of(step) for name, step in self._steps.items() if self._reads_data(step)}
        self._outcomes: dict[str, Outcome] = {}
        self._empty: set[str] = set()

    @property
    def statements(self) -> list[Statement]:
        """Those that read data, the databases' first."""
        steps = sorted(((name, self._steps[name]) for name in self._sql), key=lambda pair: pair[1].database is None)
        return [
            Statement(
                str(step.database or self._engine.dialect.name),
                self._sql[name],
                step.reason,
                tuple(sorted(self._served[name])),
            )
            for name, step in steps
        ]

    def run(self, progress: Callable[[str], None]) -> dict[int, Outcome]:
        """For each writer's position: its rows or, for files, the one row that says how many were written."""
        databases = {step.database for step in self._steps.values() if step.database}
        pools = {database: ThreadPoolExecutor(self._source_of(database).limits.connections) for database in databases}
        try:
            started = self._start(pools)
            if any(map(_is_slow_fetch, self._steps.values())):
                with suppress(ApplicationError):  # the first query will meet it too
                    self._engine.warm_up()
            for name, step in self._steps.items():
                if name in self._sql:
                    done = len(self._sql.keys() & self._outcomes)
                    place = step.database or self._engine.dialect.name
                    progress(Waiting(f"query {done + 1} of {len(self._sql)}, in {place}"))
                self._outcomes[name] = self._outcome(name, step, started.get(name))
        finally:
            for pool in pools.values():
                pool.shutdown(wait=False, cancel_futures=True)
        return {position: self._outcomes[name] for position, name in self._plan.results.items()}

    def attach_all(self) -> None:
        """Make the fetches visible, in an engine that reads them only when they are needed."""
        for name, step in self._steps.items():
            if isinstance(step, Fetch) and step.database:
                self._engine.fetch(name, step, self._source_of(step.database), self._sql[name], readers=1)()

    def _start(self, pools: dict[Database, ThreadPoolExecutor]) -> dict[str, Future[Any]]:
        readers = Counter(name for step in self._steps.values() for name in step.inputs)
        started: dict[str, Future[Any]] = {}
        for name, step in sorted(self._steps.items(), key=lambda pair: not isinstance(pair[1], Fetch)):
            if step.database is None:
                continue
            source, pool, sql = self._source_of(step.database), pools[step.database], self._sql[name]
            if isinstance(step, Fetch):
                started[name] = pool.submit(self._engine.fetch, name, step, source, sql, readers[name])
            else:
                started[name] = pool.submit(source.ask, sql)
        return started

    def _outcome(self, name: str, step: Step, started: Future[Any] | None) -> Outcome:
        inputs = [self._outcomes[earlier] for earlier in step.inputs]
        for outcome in inputs:
            if isinstance(outcome, Fault):
                return outcome
        try:
            if started is None:
                return self._in_engine(name, step, self._with_known_rows(step.relation))
            if isinstance(step, Fetch):
                if started.result()() == 0:
                    self._empty.add(name)
                return []
            return _decoded(step.relation, started.result())
        except ApplicationError as error:
            # An engine may read a fetch only now.
            if isinstance(error, TimedOutError):  # and would read it again for the next step
                fetches = (earlier for earlier in step.inputs if isinstance(self._steps[earlier], Fetch))
                self._outcomes |= dict.fromkeys(fetches, Fault(error, shared=True))
            return Fault(error, self._does_shared_work(step))

    def _does_shared_work(self, step: Step) -> bool:
        """Fetched and kept rows may be worked out only as they are read."""
        inputs = (self._steps[name] for name in step.inputs)
        return step.shared or any(self._does_shared_work(rows) for rows in inputs if isinstance(rows, (Fetch, Keep)))

    def _in_engine(self, name: str, step: Step, relation: Relation) -> Values:
        dialect = self._engine.dialect
        if isinstance(step, Export):
            is_skipped = step.writer.omit_empty and is_empty(relation)
            return [(0 if is_skipped else self._engine.export(dialect.query(relation), step.writer),)]
        if isinstance(step, Keep):
            if is_empty(relation) or self._keep(name, step, relation) == 0:
                self._empty.add(name)
            return []
        if isinstance(relation, Row):
            return [relation.values]
        return _decoded(
            relation, self._engine.ask(dialect.query(select(wrapped("encode", relation), limit=MOST_ROWS + 1)))
        )

    def _keep(self, name: str, step: Keep, relation: Relation) -> int | None:
        sql = self._engine.dialect.query(relation)
        if isinstance(step, KeepRepeats):
            return self._engine.keep_repeats(name, sql, relation.outputs[0].name)
        is_cheap = isinstance(relation, Select) and isinstance(relation.source, Staged) and not relation.where
        return self._engine.keep(name, sql, is_cheap)

    def _with_known_rows(self, relation: Relation) -> Relation:
        if isinstance(relation, Staged) and isinstance(self._steps[relation.name], (Compute, Export)):
            outcome = self._outcomes[relation.name]
            assert not isinstance(outcome, Fault)
            return Row(relation.outputs, outcome[0])
        if isinstance(relation, Staged) and relation.name in self._empty:
            return no_rows(relation.outputs)
        return settled_if_empty(rebuilt(relation, self._with_known_rows))

    def _reads_data(self, step: Step) -> bool:
        reads_rows = any(isinstance(self._steps[name], (Fetch, Keep)) for name in step.inputs)
        return reads_rows or any(isinstance(part, Scan) for part in descendants(step.relation))

    def _sql_of(self, step: Step) -> str:
        if step.database is None:
            return self._engine.dialect.query(step.relation)
        relation = wrapped("encode", step.relation) if isinstance(step, Compute) else step.relation
        return self._source_of(step.database).dialect.query(relation)


def _is_slow_fetch(step: Step) -> bool:
    """A quick one is waited for, since it may find no rows, and leave the engine with nothing to do."""
    return isinstance(step, Fetch) and (step.most_rows is None or step.most_rows > _ROWS_READ_AT_ONCE)


def _decoded(relation: Relation, rows: Values) -> Values:
    decoders = [decoder(column.type) for column in relation.outputs]
    return [tuple(None if value is None else decode(value) for decode, value in zip(decoders, row)) for row in rows]
