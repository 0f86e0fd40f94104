"""Connections through Python's own drivers, for the embedded engine."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from dq_application.errors import ApplicationError, UnavailableError
from dq_application.job.database import Database
from dq_application.sources.databases.connection import (
    CONNECT_SECONDS,
    LOST_CONNECTION,
    Answer,
    Connection,
    login_failure,
    query_failure,
)
from dq_application.sources.databases.dead_links import after_cancel, hang_up, keep_alive
from dq_application.sources.databases.logins import libpq_arguments, pymysql_arguments

_BATCH_ROWS = 20_000
_SQLITE_LOCK_SECONDS = 30


class DriverConnection(Connection):
    errors: type[Exception] | tuple[type[Exception], ...] = ()

    def __init__(self, database: Database, read_only: bool) -> None:
        self.database = database
        try:
            self.native = self.open(read_only)
        except ApplicationError:
            raise
        except self.errors as error:
            raise login_failure(database, self.explained(error)[0]) from None

    @abstractmethod
    def open(self, read_only: bool) -> Any:
        """Also sets `errors`, since a driver is imported only when it is needed."""

    def explained(self, error: Exception) -> tuple[str, str]:
        """Its message and its code."""
        return str(error), ""

    def send(self, sql: str) -> Answer:
        with self._failures(sql), self.executed(sql) as cursor:
            columns = [column[0] for column in cursor.description or ()]
            return Answer(columns, list(map(tuple, cursor.fetchall())) if columns else [])

    def batches(self, sql: str) -> Iterator[list[tuple[Any, ...]]]:
        with self._failures(sql), self.executed(sql, streaming=True) as cursor:
            while rows := cursor.fetchmany(_BATCH_ROWS):
                yield rows

    @contextmanager
    def executed(self, sql: str, streaming: bool = False) -> Iterator[Any]:
        cursor = self.streaming_cursor() if streaming else self.native.cursor()
        cursor.execute(sql)
        yield cursor

    def streaming_cursor(self) -> Any:
        return self.native.cursor()

    def close(self) -> None:
        with suppress(Exception):
            self.native.close()

    @contextmanager
    def _failures(self, sql: str) -> Iterator[None]:
        try:
            yield
        except self.errors as error:
            raise query_failure(self.database, sql, *self.explained(error)) from None


class MySqlConnection(DriverConnection):
    def open(self, read_only: bool) -> Any:
        import pymysql

        from dq_application.sources.databases.pymysql_login import QuickLogin

        self.errors = pymysql.Error
        arguments = pymysql_arguments(self.database)
        # The read timeout covers a server that accepts the connection and then says nothing.
        native = QuickLogin(**arguments, autocommit=True, connect_timeout=CONNECT_SECONDS, read_timeout=CONNECT_SECONDS)
        native._read_timeout = None  # type: ignore[attr-defined]
        keep_alive(native._sock)  # type: ignore[attr-defined]
        return native

    @property
    def is_encrypted(self) -> bool:
        return hasattr(self.native._sock, "cipher")

    def explained(self, error: Exception) -> tuple[str, str]:
        return str(error.args[-1]), str(error.args[0])

    def streaming_cursor(self) -> Any:
        from pymysql.cursors import SSCursor

        return self.native.cursor(SSCursor)

    def cancel(self) -> None:
        after_cancel(lambda: hang_up(lambda: self.native._sock.fileno()))
        other = MySqlConnection(self.database, read_only=True)
        other.send(f"KILL {self.native.thread_id()}")
        other.close()


class PostgresConnection(DriverConnection):
    def open(self, read_only: bool) -> Any:
        import psycopg

        self.errors = psycopg.Error
        arguments = libpq_arguments(self.database)
        return psycopg.connect(**arguments, autocommit=True, connect_timeout=CONNECT_SECONDS, prepare_threshold=None)

    def explained(self, error: Exception) -> tuple[str, str]:
        return str(error), getattr(error, "sqlstate", None) or LOST_CONNECTION

    def batches(self, sql: str) -> Iterator[list[tuple[Any, ...]]]:
        self.send(f"BEGIN; DECLARE dq_rows NO SCROLL CURSOR FOR {sql}")
        while rows := self.ask(f"FETCH {_BATCH_ROWS} FROM dq_rows"):
            yield rows
        self.send("COMMIT")

    def cancel(self) -> None:
        after_cancel(lambda: hang_up(self.native.fileno))
        self.native.cancel_safe(timeout=CONNECT_SECONDS)


class SqliteConnection(DriverConnection):
    def open(self, read_only: bool) -> Any:
        import sqlite3

        self.errors = sqlite3.Error
        uri = f"{Path(self.database.name).absolute().as_uri()}?mode={'ro' if read_only else 'rwc'}"
        native = sqlite3.connect(
            uri, uri=True, timeout=_SQLITE_LOCK_SECONDS, isolation_level=None, check_same_thread=False
        )
        native.text_factory = lambda text: text.decode(errors="backslashreplace")  # SQLite stores any bytes as text
        return native

    def cancel(self) -> None:
        self.native.interrupt()


def connect(database: Database, read_only: bool) -> Connection:
    module, _, name = database.traits.connection.partition(".")
    try:
        connection: Connection = getattr(import_module(f"{__package__}.{module}"), name)(database, read_only)
    except ModuleNotFoundError:
        if not database.traits.extra:
            raise
        raise UnavailableError(f"{database} needs a driver: pip install 'dq-task[{database.traits.extra}]'") from None
    return connection
