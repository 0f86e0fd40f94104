"""A database in use: its dialect, and the few connections that a job may hold to it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from importlib import import_module
from threading import Lock, Semaphore
from time import monotonic, sleep
from typing import Any

from dq_application.algebra.relations import Field, Scan
from dq_application.algebra.types import INT, TEXT
from dq_application.dialects.database import DatabaseDialect, name_parts
from dq_application.dialects.generic import GenericDialect
from dq_application.errors import QueryError, UnavailableError
from dq_application.job.database import Database
from dq_application.job.limits import Limits
from dq_application.job.model import JdbcReader, breach_of
from dq_application.job.shards import is_sharded, shard_names, without_ranges
from dq_application.sources.databases.connection import Connection
from dq_application.sources.databases.timeouts import Timeout
from dq_application.sources.shards import as_one
from dq_application.sql.parsing import bare

_STOPPED = "the job was stopped"
_ROUNDS_OF_STOPPING, _SECONDS_BETWEEN_ROUNDS = 5, 0.1
# Servers, proxies and firewalls drop a connection that is left idle, some after a minute.
_LONGEST_IDLE_SECONDS = 25


class Source:
    def __init__(
        self,
        database: Database,
        connect: Callable[[Database, bool], Connection],
        time: datetime,
        read_only: bool = True,
        limits: Limits | None = None,
    ) -> None:
        self.database, self._connect, self._time, self._read_only = database, connect, time, read_only
        self.limits = limits or Limits()
        self.timeout = Timeout(database)
        """Settled at the first login. A writer's session has none."""
        self.is_encrypted = False
        """As its first login was."""
        self._turns, self._busy = Semaphore(self.limits.connections), 0
        self._idle: list[tuple[Connection, float]] = []
        """Each with the time since which it has been."""
        self._stoppers: list[Callable[[], None]] = []
        self._lock = Lock()
        self._outage: UnavailableError | None = None
        self._is_closed = False

    @cached_property
    def dialect(self) -> DatabaseDialect:
        module, _, name = self.database.traits.dialect.partition(".")
        named = getattr(import_module(f"dq_application.dialects.{module}"), name)
        connection = self._log_in()
        dialect: DatabaseDialect = named.for_server(connection.ask)(self.database, self._time, connection.ask)
        if isinstance(dialect, GenericDialect):
            dialect.quoted, dialect.find_columns = connection.quoted, self._find_columns
        self._idle.append((self._prepared(connection, dialect), monotonic()))
        self.is_encrypted = connection.is_encrypted
        if self._read_only:
            self.timeout = Timeout.agreed(connection, dialect, self.limits.statement_timeout)
            connection.limit_time(self.timeout.seconds)
        return dialect

    @property
    def session(self) -> list[str]:
        return self._session_in(self.dialect)

    def describe(self, reader: JdbcReader) -> Scan:
        sharded = self._sharded(reader) if is_sharded(reader.table) else None
        return sharded if sharded and not reader.sql else self._with_breaches(self._stored(reader), reader)

    def _sharded(self, reader: JdbcReader) -> Scan:
        shards = [self._stored(replace(reader, table=name, sql="")) for name in shard_names(reader.table)]
        whole = self._with_breaches(as_one(reader.table, shards), reader)
        name = name_parts(without_ranges(reader.table))[-1]
        called = (replace(whole, sql=self.dialect.shard_called(shard.sql, name)) for shard in shards)
        return replace(whole, shards=tuple(called))

    def _with_breaches(self, scan: Scan, reader: JdbcReader) -> Scan:
        breaches = (
            Field(name, INT, nullable=False, computed=f"({breach_of(bare(condition, self.database.kind))})")
            for name, condition in reader.conditions
        )
        return replace(scan, fields=(*scan.fields, *breaches))

    def _stored(self, reader: JdbcReader) -> Scan:
        kind = self.database.kind
        if not reader.sql:
            return self.dialect.describe(self.ask, reader.table, bare(reader.where, kind))
        query = f"({bare(reader.sql, kind)}) q"
        with self.connection() as connection:
            names = connection.send(self.dialect.limited(f"SELECT * FROM {query}", 0)).columns
        if len(set(names)) < len(names):
            raise QueryError("the query gives two columns of the same name")
        if self.dialect.lists_query_columns:
            query += f" ({', '.join(map(self.dialect.identifier, names))})"
        as_text = self.dialect.any_as_text or self.dialect.encodings[TEXT.kind]
        fields = tuple(Field(name, TEXT, as_text) for name in names)
        return Scan("the query", query, fields, self.database, bare(reader.where, kind), estimated_rows=1)

    def ask(self, sql: str) -> list[tuple[Any, ...]]:
        with self.connection() as connection:
            return connection.ask(sql)

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        dialect = self.dialect
        with self._turn():
            connection = self._take_idle() or self._prepared(self._log_in(), dialect)
            try:
                with self.stopping_with(connection.cancel):
                    yield connection
            except BaseException:
                # It may be in the middle of a result or a transaction.
                connection.close()
                raise
            self._idle.append((connection, monotonic()))

    @contextmanager
    def room_for_reader(self) -> Iterator[None]:
        """For a bulk reader, which opens a connection of its own."""
        with self._turn():
            if self._outage:
                raise self._outage
            self.close_idle(keep=self.limits.connections - self._busy)
            yield

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._turns:
            with self._lock:
                self._busy += 1
            try:
                yield
            finally:
                with self._lock:
                    self._busy -= 1

    @contextmanager
    def stopping_with(self, stop: Callable[[], None]) -> Iterator[None]:
        """Have `close` call `stop` while this block runs. So does the timeout."""
        self._stoppers.append(stop)
        try:
            if self._is_closed:  # while this thread was logging in
                raise UnavailableError(_STOPPED)
            with self.timeout.watching(stop):
                yield
        finally:
            self._stoppers.remove(stop)

    def close(self) -> None:
        """Also stops the queries that are still running."""
        self._is_closed, self._outage = True, UnavailableError(_STOPPED)
        # A cancel does nothing to a query that is only about to be sent.
        for _ in range(_ROUNDS_OF_STOPPING):
            for stop in list(self._stoppers):
                with suppress(Exception):
                    stop()
            if not self._stoppers:
                break
            sleep(_SECONDS_BETWEEN_ROUNDS)
        self.close_idle()

    def close_idle(self, keep: int = 0) -> None:
        with self._lock:
            while len(self._idle) > keep:
                self._idle.pop(0)[0].close()

    def _take_idle(self) -> Connection | None:
        with self._lock:
            while self._idle:
                connection, since = self._idle.pop()
                if monotonic() - since < _LONGEST_IDLE_SECONDS:
                    return connection
                connection.close()
        return None

    def _find_columns(self, table: str) -> tuple[str, tuple[Field, ...]]:
        with self.connection() as connection:
            return connection.find_columns(table)

    def _log_in(self) -> Connection:
        if self._outage:
            raise self._outage
        try:
            return self._connect(self.database, self._read_only)
        except UnavailableError as error:
            self._outage = error
        if self.database.password_as_written and "password" in str(self._outage).lower():
            with suppress(UnavailableError):
                as_written = replace(self.database, password=self.database.password_as_written)
                connection = self._connect(as_written, self._read_only)
                self.database, self._outage = as_written, None
                return connection
        assert self._outage
        raise self._outage

    def _prepared(self, connection: Connection, dialect: DatabaseDialect) -> Connection:
        for statement in self._session_in(dialect):
            connection.send(statement)
        connection.limit_time(self.timeout.seconds)
        return connection

    def _session_in(self, dialect: DatabaseDialect) -> list[str]:
        return list(self.timeout.statements) or dialect.session(self._read_only)
