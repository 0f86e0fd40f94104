"""The user's Spark. Only counts and a writer's few rows ever reach the driver."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from typing import Any, TypeVar
from uuid import uuid4

from dq_application.algebra import types
from dq_application.algebra.relations import Field, Scan, distinct_names
from dq_application.dialects.spark import SparkDialect
from dq_application.engines.base import Engine, zone_name, zone_of
from dq_application.engines.spark.csv_files import finds_separators, read_csv, read_sheet_copies
from dq_application.engines.spark.errors import is_from_spark, raise_if_interrupted, root_message
from dq_application.engines.spark.executor_queries import ExecutorQueries
from dq_application.engines.spark.export import rows_by_task, write_files
from dq_application.engines.spark.files import read_typed
from dq_application.engines.spark.jdbc import read_jdbc
from dq_application.engines.spark.metastore import without_acid_tables
from dq_application.engines.spark.session import new_session
from dq_application.engines.spark.store import HadoopStore, follow_hadoop_settings
from dq_application.errors import QueryError, UnavailableError, without_values
from dq_application.job.database import Database
from dq_application.job.limits import Limits
from dq_application.job.locations import Location
from dq_application.job.model import TIME_ZONE_SETTING, FileWriter, HiveReader, JdbcReader, Job
from dq_application.job.shards import ALL_SHARDS, is_sharded, shard_names
from dq_application.planner.steps import Fetch
from dq_application.sources.databases.connection import Connection
from dq_application.sources.databases.source import Source
from dq_application.sources.files.csv_layout import csv_layout
from dq_application.sources.files.csv_scan import csv_scan, has_odd_line
from dq_application.sources.files.stores import LocalStore, Store, trying_to
from dq_application.sources.files.tables import FileTable
from dq_application.sources.shards import as_one

T = TypeVar("T")

_FEWEST_HASH_TABLES = 64  # small ones stay in the processor's cache


class SparkEngine(Engine):
    name = "spark"
    runs_any_sql = uses_bitmaps = True

    def __init__(self, job: Job, jars: Sequence[str]) -> None:
        zone_of(job.settings)  # refuse a wrong one before the long start
        Limits.of(job.settings)
        self._session = new_session(
            job.name, job.settings, any(isinstance(reader, HiveReader) for reader in job.readers)
        )
        from dq_application.sources.databases.jdbc import JdbcDrivers

        zone = zone_of({TIME_ZONE_SETTING: self._session.conf.get(TIME_ZONE_SETTING)})
        self.dialect = SparkDialect(zone)
        self._session.conf.set(TIME_ZONE_SETTING, zone_name(self.dialect.zone))
        if job.functions:
            from dq_application.engines.spark.own_functions import register

            register(self._session, job.functions, zone)
        self._jvm, self._drivers = self._session._jvm, JdbcDrivers(self._session, jars)
        self._jvm.java.lang.Thread.currentThread().setContextClassLoader(self._drivers.loader)
        self._options = {
            reader.database: dict(reader.options) for reader in job.readers if isinstance(reader, JdbcReader)
        }
        self._databases = list(self._options)
        self._queries, self._was_cut_short = ExecutorQueries(), False
        self._settings = job.settings
        self._stores: dict[str, Store] = {"file://": LocalStore()}
        self._cached: list[Any] = []
        self._numbers = count(1)
        self._group = f"dq-{uuid4().hex}"
        self._session.sparkContext.setJobGroup(self._group, job.name, interruptOnCancel=True)

    def connect(self, database: Database, read_only: bool) -> Connection:
        from dq_application.sources.databases.jdbc import JdbcConnection

        if database.kind == "hive":  # Spark's JDBC source would give each column's name for its values
            raise UnavailableError(
                f"Spark cannot read {database} through HiveServer2: use a HIVE reader, or the embedded engine"
            )
        return JdbcConnection(self._drivers, self._jvm, database, read_only)

    def store(self, url: str) -> Store:
        origin = Location.of(url).origin
        if origin not in self._stores:
            follow_hadoop_settings(self._session, self._settings)
            with trying_to("reach", origin):
                self._stores[origin] = HadoopStore(self._session, origin)
        return self._stores[origin]

    def scan_of(self, table: FileTable, file_format: str, options: Mapping[str, str]) -> Scan:
        with self._failures(" ".join(file.url for file in table.files)):
            if file_format == "xlsx":
                from dq_application.sources.files.xlsx_copies import sheet_layout

                layout = sheet_layout(table, options, self.new_folder())
                frame, needs_counting = read_sheet_copies(self._session, layout), has_odd_line
            elif file_format == "csv":
                layout = csv_layout(table, options)
                frame, needs_counting = read_csv(self._session, layout), partial(finds_separators, self._session)
            else:
                return self._scan(table.label, read_typed(self._session, table, file_format))
            return csv_scan(layout, self._scan(table.label, frame).sql, self.dialect, self.ask, needs_counting)

    def describe_hive(self, reader: HiveReader) -> Scan:
        name = ".".join(map(self.dialect.identifier, (reader.database, reader.table)))
        label = f"{reader.database}.{reader.table}"
        if is_sharded(label):
            return self._hive_shards(label, reader.sql)
        with self._failures(f"{name} {reader.sql}"):
            if reader.sql:
                self._session.sql(f"USE {self.dialect.identifier(reader.database)}")
            frame = self._session.sql(reader.sql or f"SELECT * FROM {name}")
            return self._scan(label, without_acid_tables(frame))

    def _hive_shards(self, label: str, sql: str) -> Scan:
        # The metastore ignores letter case. The first database serves any name in a list that has none.
        names = [name.split(".", 1) for name in shard_names(label.lower())]
        shards = [self.describe_hive(HiveReader("", *[names[0][0], *name][-2:])) for name in names]
        as_one(label, shards)
        with self._failures(sql):
            frames = [self._session.table(shard.sql) for shard in shards]
            while len(frames) > 1:  # in pairs, since a plan as deep as their number would overflow Java's stack
                frames = [*frames[2:], frames[0].union(frames[1])]
            frames[0].createOrReplaceTempView(ALL_SHARDS)
            if sql:
                self._session.sql(f"USE {self.dialect.identifier(names[0][0])}")
            return self._scan(label, without_acid_tables(self._session.sql(sql)) if sql else frames[0])

    def run_as_written(self, sql: str, views: Mapping[str, tuple[str, Sequence[str]]]) -> Scan:
        with self._failures(sql):
            frames = {name: self._session.sql(query).toDF(*columns) for name, (query, columns) in views.items()}
            for name, frame in frames.items():
                frame.createOrReplaceTempView(self.dialect.identifier(name))
            return self._scan("the query", without_acid_tables(self._session.sql(sql)))

    def fetch(self, name: str, step: Fetch, source: Source, sql: str, readers: int) -> Callable[[], None]:
        def attach() -> None:
            with self._failures(sql):
                own = self._options.get(step.database, {})  # type: ignore[arg-type]
                frame = read_jdbc(self._session, self._drivers, source, step, own, self._queries)
                (self._persisted(frame) if readers > 1 else frame).createOrReplaceTempView(name)

        return attach

    def keep(self, name: str, sql: str, is_cheap: bool) -> int:
        frame, rows = self._run(sql, self._held)
        frame.createOrReplaceTempView(name)
        return rows

    def keep_repeats(self, name: str, sql: str, column: str) -> int:
        """Nearly all differ, so grouping them before the shuffle, as Spark would, is work lost."""
        usual = self._session.conf.get("spark.sql.shuffle.partitions")
        partitions = max(int(usual) if usual.isdecimal() else 0, _FEWEST_HASH_TABLES)
        shuffled = f"SELECT /*+ REPARTITION({partitions}, {column}) */ * FROM ({sql})"
        return self.keep(name, f"SELECT {column} FROM ({shuffled}) GROUP BY 1 HAVING COUNT(*) > 1", is_cheap=False)

    def ask(self, sql: str) -> list[tuple[Any, ...]]:
        return self._run(sql, lambda frame: list(map(tuple, frame.collect())))

    def export(self, sql: str, writer: FileWriter) -> int:
        frame, rows = self._run(sql, lambda frame: (frame, rows_by_task(self._persisted(frame))))
        if rows or not writer.omit_empty:
            with self._failures(writer.path):
                write_files(frame, rows, writer, self.store(writer.path), self.new_folder())
        return sum(rows.values())

    def close(self) -> None:
        with suppress(Exception):  # after a signal the JVM may be gone
            self._session.sparkContext._jsc.sc().cancelJobGroup(self._group)
        if self._was_cut_short:  # before the rest, for which a signal may leave no time
            self._queries.stop(self.connect)
        with suppress(Exception):
            self._session.sparkContext._jsc.clearJobGroup()
            for frame in self._cached:
                frame.unpersist()
        super().close()

    def _run(self, sql: str, action: Callable[[Any], T]) -> T:
        with self._failures(sql):
            frame = self._session.sql(sql)
            try:
                return action(frame)
            except Exception as error:
                if "Invalid bit-packed run" not in str(error):
                    raise
            # Some releases' fast reader refuses the padded pages that DuckDB writes.
            self._session.conf.set("spark.sql.parquet.enableVectorizedReader", "false")
            frame.unpersist()
            return action(self._session.sql(sql))

    def _held(self, frame: Any) -> tuple[Any, int]:
        return frame, int(self._persisted(frame).count())

    def _persisted(self, frame: Any) -> Any:
        self._cached.append(frame)
        return frame.persist()

    def _scan(self, label: str, frame: Any) -> Scan:
        name, columns = f"table_{next(self._numbers)}", distinct_names(frame.columns)
        frame.toDF(*columns).createOrReplaceTempView(name)
        return Scan(label, name, tuple(map(_field, columns, frame.schema.fields)))

    @contextmanager
    def _failures(self, sql: str) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._was_cut_short = True
            raise_if_interrupted(error)
            if not isinstance(error, Exception) or not is_from_spark(error):
                raise
            if fault := re.search(r"FunctionError: (the function .+)", str(error)):
                raise QueryError(fault[1]) from None
            message = root_message(error)
            if timeout := self._queries.timeout_in(message):
                raise timeout from None
            for database in self._databases:
                message = database.redact(message)
            raise QueryError(self.dialect.own_complaint(message) or f"Spark: {without_values(message, sql)}") from None


def _field(name: str, stored: Any) -> Field:
    declared = stored.metadata.get("__CHAR_VARCHAR_TYPE_STRING", stored.dataType.simpleString())
    if declared.startswith(("array", "map", "struct")):
        return Field(name, types.NESTED)
    if declared.startswith(("char", "varchar")):
        return Field(name, types.TEXT, "RTRIM({})" if declared.startswith("char") else "{}", declared=declared)
    if declared.startswith("timestamp"):
        return (
            Field(name, types.INSTANT)
            if declared == "timestamp"
            else Field(name, types.TIMESTAMP, "CAST({} AS TIMESTAMP)")
        )
    try:
        return Field(name, types.Type.named(declared))
    except ValueError:
        return Field(name, types.TEXT, "CAST({} AS STRING)")
