"""One job on one engine: bind its writers, plan them together, and run the plan."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import datetime, timezone
from itertools import count

from dq_application.algebra.building import select, wrapped
from dq_application.algebra.expressions import Expression
from dq_application.algebra.relations import Row, Scan, descendants
from dq_application.algebra.wire import decoder
from dq_application.binder.coercion import Context
from dq_application.binder.job import JobBinder
from dq_application.binder.outputs import as_written, column_list
from dq_application.binder.partitions import WantedPartitions
from dq_application.binder.scope import View
from dq_application.dialects.database import DatabaseDialect
from dq_application.engines.base import Engine
from dq_application.errors import ApplicationError, InvalidJobError, QueryError, TimedOutError, UnsupportedError
from dq_application.execution import Execution, Fault, Outcome
from dq_application.job.database import Database
from dq_application.job.limits import Limits
from dq_application.job.locations import Location
from dq_application.job.model import (
    BUSINESS_TIME_SETTING,
    FileReader,
    FileWriter,
    JdbcReader,
    Job,
    Reader,
    ReportWriter,
    TableWriter,
)
from dq_application.job.report import MOST_ROWS, Failure, Files, Output, Rows, Statement
from dq_application.planner import make_plan
from dq_application.planner.placement import fetch_only
from dq_application.planner.steps import Goal, Plan
from dq_application.sources.databases.source import Source
from dq_application.writers.folders import with_free_folder
from dq_application.writers.tables import Insertion, check_destination, insert_all


class Session:
    def __init__(self, job: Job, engine: Engine, progress: Callable[[str], None]) -> None:
        self.job, self.engine, self._progress = job, engine, progress
        self.statements: list[Statement] = []
        self.errors: dict[int, ApplicationError] = {}
        """For the writers that have failed, by position."""
        self._goals: dict[int, Goal] = {}
        self._names: dict[int, tuple[str, ...]] = {}
        self._column_lists: dict[int, Output] = {}
        self._sources: dict[tuple[Database, bool], Source] = {}
        self._as_written: dict[Scan, list[Statement]] = {}
        self._numbers = count(1)
        self._now = datetime.now(timezone.utc)
        self._context = Context(engine.dialect.zone, self._now, self._evaluate, job.functions)
        self._time = _business_time(job, self._now, engine)

    def bind(self) -> None:
        binder = JobBinder(self.job, self, self._context)
        possible: dict[int, View] = {}
        for position, writer in enumerate(self.job.writers):
            try:
                files = with_free_folder(writer, self.engine.is_taken) if isinstance(writer, FileWriter) else None
                if files:
                    self.engine.check_writer(files)
                view = binder.input_of(position)
                if isinstance(writer, ReportWriter) and writer.columns_only:
                    self._column_lists[position] = column_list(view)
                    continue
                view = as_written(view, writer) if isinstance(writer, FileWriter) else view
                if id(view) not in possible:
                    self.engine.dialect.query(view.relation)  # raises for what this engine cannot do
                    possible[id(view)] = view
            except ApplicationError as error:
                self.errors[position] = error
                continue
            self._names[position] = view.names
            if files or not isinstance(writer, FileWriter):
                self._goals[position] = Goal(position, view.relation, files)
        for scan, statements in self._as_written.items():
            served = tuple(goal.position for goal in self._goals.values() if scan in descendants(goal.relation))
            self.statements += [replace(statement, writers=served) for statement in statements]

    def explain(self) -> list[Output | None]:
        self.statements += self._execution(list(self._goals.values())).statements
        return [self._failure(position) for position in range(len(self.job.writers))]

    def run(self, deliver_tables: bool) -> list[Output | None]:
        outputs = dict(self._column_lists)
        if not deliver_tables and not self.errors:
            self._reach_destinations()
        # A job that runs alone stands or falls as a whole.
        goals = list(self._goals.values()) if deliver_tables or not self.errors else []
        for position, outcome in self._outcomes(goals).items():
            files = self._goals[position].files
            if isinstance(outcome, Fault):
                # Its SQL is sound, and Spark is more lenient with data.
                outcome.error.spark_may_succeed = not isinstance(outcome.error, TimedOutError)
                self.errors[position] = outcome.error
            elif files:
                ((written,),) = outcome
                outputs[position] = Files(files.path if written or not files.omit_empty else None, written)
            else:
                rows, notes = tuple(outcome[:MOST_ROWS]), self._notes_on(self._goals[position])
                outputs[position] = Rows(self._names[position], rows, len(outcome) > MOST_ROWS, notes)
        if not deliver_tables and not self.errors:
            self._insert(outputs)
        if not deliver_tables and self.errors:
            outputs = {position: output for position, output in outputs.items() if not self._take_back(position)}
        return [self._failure(position) or outputs.get(position) for position in range(len(self.job.writers))]

    def close(self) -> None:
        for source in self._sources.values():
            source.close()
        self.engine.close()

    def describe(self, reader: Reader) -> Scan:
        if isinstance(reader, JdbcReader):
            self._progress(f"looking at {reader.table or 'a query'} in {reader.database}")
            try:
                return self._source(reader.database).describe(reader)
            except QueryError as error:
                # DolphinScheduler 3.2 asks for `database.table`, which most databases take for a schema's table.
                error.spark_may_succeed = reader.database.kind != "mysql"
                raise
        if isinstance(reader, FileReader):
            self._progress(f"looking at {reader.path}")
            wanted = WantedPartitions(self.job, reader, self._context, self.engine.dialect, self.engine.ask)
            return self.engine.describe_files(reader, wanted)
        return self.engine.describe_hive(reader)

    def run_as_written(self, sql: str, views: Mapping[str, View], cause: UnsupportedError) -> Scan:
        if not self.engine.runs_any_sql:
            raise cause
        plan = Plan.for_goals(
            [Goal(number, view.relation) for number, view in enumerate(views.values())], self._numbers
        )
        fetch_only(plan, self._dialect)
        execution = Execution(plan, self.engine, self._source)
        execution.attach_all()
        queries = (self.engine.dialect.query(plan.steps[name].relation) for name in plan.results.values())
        scan = self.engine.run_as_written(
            sql, {name: (query, view.names) for (name, view), query in zip(views.items(), queries)}
        )
        self._as_written[scan] = [
            *(statement for statement in execution.statements if statement.place != self.engine.dialect.name),
            Statement(self.engine.dialect.name, sql, f"runs as written, as {scan.sql}, because it has {cause}", ()),
        ]
        return scan

    def _outcomes(self, goals: Sequence[Goal]) -> dict[int, Outcome]:
        """Where a shared step fails on the data, halve its writers until those at fault stand alone."""
        execution = self._execution(goals)
        self.statements += execution.statements
        outcomes = execution.run(self._progress)
        suspects = [goal for goal in goals if _may_be_innocent(outcomes[goal.position])]
        middle = (len(suspects) + 1) // 2
        for half in filter(None, (suspects[:middle], suspects[middle:])) if len(goals) > 1 else ():
            outcomes.update(self._outcomes(half))
        return outcomes

    def _notes_on(self, goal: Goal) -> tuple[str, ...]:
        if all(isinstance(reader, JdbcReader) for reader in self.job.readers):
            return ()
        from dq_application.sources.files.csv_notes import notes_on

        return notes_on(goal.relation)

    def _execution(self, goals: Sequence[Goal]) -> Execution:
        plan = make_plan(goals, self._dialect, self._numbers, self.engine.uses_bitmaps)
        return Execution(plan, self.engine, self._source)

    def _reach_destinations(self) -> None:
        """Before any work is done. The connection is not kept, since it might not outlast a long query."""
        writers = {position: each for position, each in enumerate(self.job.writers) if isinstance(each, TableWriter)}
        for database in dict.fromkeys(writer.database for writer in writers.values()):
            try:
                self._make_room(database)
                with closing(Source(database, self.engine.connect, self._time, read_only=False)) as source:
                    check_destination(source)
            except ApplicationError as error:
                self.errors |= {position: error for position, each in writers.items() if each.database == database}

    def _take_back(self, position: int) -> bool:
        """Remove a writer's folder, if it can hold nothing but this run's rows. Says whether it is gone."""
        files = self._goals[position].files if position in self._goals else None
        if files is None or files.save_mode in ("append", "overwrite"):
            return False
        try:
            self.engine.store(files.path).remove(Location.of(files.path).url)
        except OSError:
            return False
        return True

    def _insert(self, outputs: Mapping[int, Output]) -> None:
        moved: dict[str, str] = {}
        insertions: dict[Database, dict[int, Insertion]] = {}
        for position, goal in self._goals.items():
            writer, rows = self.job.writers[position], outputs[position]
            if isinstance(writer, FileWriter) and goal.files and goal.files.path != writer.path:
                suffix = goal.files.path[len(writer.path.rstrip("/")) :]
                moved |= {path: path.rstrip("/") + suffix for path in (writer.path, writer.path.rpartition("://")[2])}
            if isinstance(writer, TableWriter) and isinstance(rows, Rows):
                insertion = Insertion(writer, rows, [column.type for column in goal.relation.outputs])
                insertions.setdefault(writer.database, {})[position] = insertion
                try:
                    insertion.check()
                except QueryError as error:
                    self.errors[position] = error
        for database, own in insertions.items():
            try:
                if not self.errors:
                    self._make_room(database)
                    insert_all(self._source(database, read_only=False), list(own.values()), moved)
            except ApplicationError as error:
                error.spark_may_succeed = False  # some rows may be in
                self.errors.update(dict.fromkeys(own, error))

    def _failure(self, position: int) -> Failure | None:
        error = self.errors.get(position)
        if isinstance(error, UnsupportedError):
            return Failure(f"the {self.engine.name} engine cannot run {error}; it needs Spark", error.spark_may_succeed)
        return Failure(str(error), error.spark_may_succeed) if error else None

    def _source(self, database: Database, read_only: bool = True) -> Source:
        if (database, read_only) not in self._sources:
            limits = Limits.of(self.job.settings, database)
            self._sources[database, read_only] = Source(database, self.engine.connect, self._time, read_only, limits)
        return self._sources[database, read_only]

    def _make_room(self, database: Database) -> None:
        """A writer's connection counts with those of the readers."""
        if source := self._sources.get((database, True)):
            source.close_idle(keep=source.limits.connections - 1)

    def _dialect(self, database: Database) -> DatabaseDialect:
        return self._source(database).dialect

    def _evaluate(self, constant: Expression) -> object:
        ((value,),) = self.engine.ask(self.engine.dialect.query(wrapped("encode", select(Row(), [("v", constant)]))))
        return None if value is None else decoder(constant.type)(value)


def _may_be_innocent(outcome: Outcome) -> bool:
    return isinstance(outcome, Fault) and outcome.shared and isinstance(outcome.error, (QueryError, UnsupportedError))


def _business_time(job: Job, now: datetime, engine: Engine) -> datetime:
    written, zone = job.settings.get(BUSINESS_TIME_SETTING), engine.dialect.zone
    try:
        time = datetime.fromisoformat(written) if written else now
    except ValueError:
        raise InvalidJobError(f"{BUSINESS_TIME_SETTING} should look like 2024-03-14T09:30:00") from None
    return time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)
