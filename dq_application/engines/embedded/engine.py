"""DuckDB in this process. It starts only if some query needs it."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from dq_application.algebra.relations import Scan
from dq_application.dialects.duckdb import PYTHON_FUNCTION, DuckDbDialect
from dq_application.engines.base import Engine, no_room, using_scratch, zone_name, zone_of
from dq_application.engines.embedded.export import check_writer, export
from dq_application.engines.embedded.instances import Instance, take_spare
from dq_application.errors import ApplicationError, QueryError, UnavailableError, without_values
from dq_application.job.database import Database
from dq_application.job.limits import Limits
from dq_application.job.locations import Location
from dq_application.job.model import FileReader, FileWriter, JdbcReader, Job
from dq_application.planner.steps import Fetch
from dq_application.sources.databases import drivers
from dq_application.sources.databases.connection import Connection
from dq_application.sources.databases.source import Source
from dq_application.sources.files.stores import Store, store_for
from dq_application.sources.files.tables import FileTable

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

    from dq_application.engines.embedded.budget import Budget
    from dq_application.engines.embedded.callback import Callback
    from dq_application.engines.embedded.files import DuckDbFiles

T = TypeVar("T")

_NO_ROOM = "No space left on device|Disk quota exceeded|File too large"


class EmbeddedEngine(Engine):
    name = "embedded"

    def __init__(self, job: Job) -> None:
        self.dialect = DuckDbDialect(zone_of(job.settings))
        self._job, self._limits = job, Limits.of(job.settings)
        self._budget: Budget | None = None
        self._callback: Callback | None = None
        self._instance: Instance | None = None
        self._stores: dict[str, Store] = {}

    def connect(self, database: Database, read_only: bool) -> Connection:
        return drivers.connect(database, read_only)

    def store(self, url: str) -> Store:
        origin = Location.of(url).origin
        if origin not in self._stores:
            self._stores[origin] = store_for(url, self._job.settings)
        return self._stores[origin]

    def scan_of(self, table: FileTable, file_format: str, options: Mapping[str, str]) -> Scan:
        return self._files.describe(table, file_format, options)

    def fetch(self, name: str, step: Fetch, source: Source, sql: str, readers: int) -> Callable[[], int | None]:
        from dq_application.sources.databases.spool import spool

        path = self.scratch / f"{name}.arrow"
        with self.budget.readers, using_scratch():
            lists = spool(source, sql, step.relation.outputs, step.most_rows, path)

        def attach_lists() -> None:
            dialect = self.dialect
            columns = (
                f"UNNEST(FROM_JSON({dialect.text(values)}, '[\"{dialect.type_name(column.type)}\"]')) AS {column.name}"
                for values, column in zip(lists, step.relation.outputs)
            )
            self._duckdb.execute(f"CREATE TEMPORARY TABLE {name} AS SELECT {', '.join(columns)}")

        def attach_file() -> None:
            from dq_application.sources.databases.arrow_file import ArrowFile

            self._duckdb.register(name, ArrowFile(path))

        if lists and lists[0] == "[]":
            return lambda: 0
        return attach_lists if lists else attach_file

    def warm_up(self) -> None:
        self.ask("SELECT 1")

    def keep(self, name: str, sql: str, is_cheap: bool) -> None:
        self.ask(f"CREATE TEMPORARY {'VIEW' if is_cheap else 'TABLE'} {name} AS {sql}")

    def keep_repeats(self, name: str, sql: str, column: str) -> int | None:
        from dq_application.engines.embedded.repeats import BYTES_FOR_A_NUMBER, repeated

        ((count,),) = self.ask(f"SELECT COUNT(*) FROM ({sql})")
        if count * BYTES_FOR_A_NUMBER > self.budget.duckdb // 2:
            neighbours = f"SELECT {column}, LAG({column}) OVER (ORDER BY {column}) AS previous FROM ({sql})"
            self.keep(name, f"SELECT DISTINCT {column} FROM ({neighbours}) WHERE {column} = previous", is_cheap=False)
            return None
        repeats = repeated(self._run(sql, lambda query: self._duckdb.sql(query).fetchnumpy())[column])
        self._duckdb.register(name, {column: repeats})
        return len(repeats)

    def ask(self, sql: str) -> list[tuple[Any, ...]]:
        return self._run(sql, lambda query: self._duckdb.execute(query).fetchall())

    def _run(self, sql: str, fetch: Callable[[str], T]) -> T:
        import duckdb

        from dq_application.engines.embedded.files import csv_complaint

        if PYTHON_FUNCTION in sql and self._callback is None:
            from dq_application.engines.embedded.callback import Callback

            self._callback = Callback(self._duckdb, self.dialect.zone, self._job.functions)
        try:
            return fetch(self._files.on_tidy_copies(sql))
        except duckdb.OutOfMemoryException as error:
            is_disk = "max_temp_directory_size" in str(error)
            raise (UnavailableError(no_room("it is full")) if is_disk else self.budget.shortage()) from None
        except duckdb.Error as error:
            if isinstance(error, duckdb.IOException) and (cause := re.search(_NO_ROOM, str(error))):
                raise UnavailableError(no_room(cause[0])) from None
            if csv_complaint(str(error)) and self._files.tidy(sql):
                return self._run(sql, fetch)
            raise (self._callback and self._callback.take_fault()) or self._failure(str(error), sql) from None
        except RuntimeError as error:
            raise error.__cause__ or error from None  # DuckDB wraps a KeyboardInterrupt

    def check_writer(self, writer: FileWriter) -> None:
        check_writer(writer)

    def export(self, sql: str, writer: FileWriter) -> int:
        return export(self, sql, writer)

    def close(self) -> None:
        if "_duckdb" in vars(self):
            self._duckdb.close()
        if self._instance:
            self._instance.release(is_unchanged=self._callback is None)
        super().close()

    def new_scratch(self) -> Path:
        if not self._folders_read():
            self._instance = take_spare(self.budget, self.spill_folder())
        return self._instance.scratch if self._instance else super().new_scratch()

    def spill_folder(self) -> str:
        from dq_application.engines.embedded.machine import spill_folder

        folder = Path(self._limits.spill or spill_folder()).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        return str(folder)

    @property
    def budget(self) -> Budget:
        from dq_application.engines.embedded.budget import Budget

        with self._scratch_lock:  # fetches ask from their own threads
            reads_databases = any(isinstance(reader, JdbcReader) for reader in self._job.readers)
            self._budget = self._budget or Budget.of(self._limits, reads_databases)
            return self._budget

    @cached_property
    def _files(self) -> DuckDbFiles:
        from dq_application.engines.embedded.files import DuckDbFiles

        return DuckDbFiles(self)

    @cached_property
    def _duckdb(self) -> DuckDBPyConnection:
        scratch = self.scratch  # which may bring a spare instance with it
        self._instance = self._instance or Instance.start(scratch, self._folders_read(), self.budget, self.dialect)
        connection = self._instance.database.cursor()
        zone = self.dialect.text(zone_name(self.dialect.zone))
        connection.execute(f"SET TimeZone = {zone}; SET enable_progress_bar = false")
        return connection

    def _folders_read(self) -> set[Path]:
        locations = [Location.of(reader.path) for reader in self._job.readers if isinstance(reader, FileReader)]
        paths = [location.url for location in locations if location.is_local]
        return {Path(re.split(r"[*?\[]", path)[0] + "_").parent for path in paths}

    def _failure(self, message: str, sql: str) -> ApplicationError:
        from dq_application.engines.embedded.files import csv_complaint
        from dq_application.engines.embedded.json_lines import json_complaint

        own = self.dialect.own_complaint(message) or csv_complaint(message) or json_complaint(message)
        return QueryError(self._files.with_original_names(own or f"DuckDB: {without_values(message, sql)}"))
