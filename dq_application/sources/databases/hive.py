"""A session with HiveServer2, through PyHive."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from threading import Event, Lock
from typing import Any

from dq_application.dialects.hive_catalogue import describe_table
from dq_application.errors import UnavailableError
from dq_application.job.database import Database
from dq_application.sources.databases.connection import CONNECT_SECONDS, LOST_CONNECTION, Answer, login_failure
from dq_application.sources.databases.dead_links import hang_up, keep_alive
from dq_application.sources.databases.drivers import DriverConnection
from dq_application.sources.databases.hive_login import hive_login
from dq_application.sources.databases.partition_filters import require_partition_filters

LOGIN_SECONDS = 6 * CONNECT_SECONDS
"""Opening a session may wait for the metastore."""

_BATCH_ROWS = 10_000
# The server itself holds a poll for some seconds, unless it is set not to.
_POLL_SECONDS = 0.05


class _StatementError(Exception):
    """The server took the statement, and it failed there."""


class HiveConnection(DriverConnection):
    def __init__(self, database: Database, read_only: bool) -> None:
        self._stopped = Event()
        self._wire = Lock()
        """Thrift's client serves one thread at a time."""
        self._partition_columns = cache(lambda table: describe_table(self.ask, table).partition_columns)
        super().__init__(database, read_only)
        self._cursor = self.native.cursor(arraysize=_BATCH_ROWS)

    def open(self, read_only: bool) -> Any:
        if not read_only:
            raise login_failure(self.database, "HiveServer2 is only read; write results to another database")
        login = hive_login(self.database)
        from pyhive import hive
        from thrift.transport.TSocket import TSocket

        socket = TSocket(self.database.host, self.database.port, socket_keepalive=True)
        transport = self._transport(socket, login.sasl)
        # Thrift, SASL and Kerberos raise errors of many unrelated classes.
        self.errors = Exception
        logging.getLogger("thrift").addHandler(logging.NullHandler())  # it logs what it then raises
        socket.setTimeout(LOGIN_SECONDS * 1000)
        native = hive.connect(
            thrift_transport=transport,
            username=login.user,
            database=(self.database.name or "default").replace("`", "``"),
            configuration=login.configuration,
        )
        socket.setTimeout(None)
        keep_alive(socket.handle)
        self._socket = socket
        return native

    def explained(self, error: Exception) -> tuple[str, str]:
        status = getattr(error.args[0], "status", None) if error.args else None
        if status is None and not isinstance(error, (_StatementError, UnicodeError)):
            message = str(error) or type(error).__name__
            if not hasattr(self, "native") and re.search("read 0 bytes|timeout|unexpected exception", message):
                message += "; does `auth` in the URL match the server's hive.server2.authentication?"
            return message, LOST_CONNECTION
        # Hive gives SQLSTATE 08 to any job that fails, so its code says nothing. It also quotes the row at fault.
        message = re.split(r" while processing (?:row|writable)", (status and status.errorMessage) or str(error))[0]
        return re.sub(r"^(?:[\w.]+Exception: |Error running query: |\[[\w.]+\] )+", "", message), ""

    def send(self, sql: str) -> Answer:
        rows = [row for batch in self.batches(sql) for row in batch]
        with self._talking(sql):
            return Answer([column[0] for column in self._cursor.description or ()], rows)

    def batches(self, sql: str) -> Iterator[list[tuple[Any, ...]]]:
        if self.database.is_on("require_partition_filter") and sql.startswith("SELECT"):
            require_partition_filters(self.database, sql, self._partition_columns)
        with self._talking(sql):
            self._cursor.execute(sql, async_=True)
        while not self._has_finished(sql):
            self._stopped.wait(_POLL_SECONDS)
        while rows := self._next_rows(sql):
            yield rows

    def cancel(self) -> None:
        """Through the same connection, since behind a load balancer another may reach another server."""
        self._stopped.set()
        if self._wire.acquire(timeout=CONNECT_SECONDS):
            try:
                self._socket.setTimeout(CONNECT_SECONDS * 1000)
                self._cursor.cancel()
            finally:
                self._wire.release()
        else:
            hang_up(lambda: self._socket.handle.fileno())

    def close(self) -> None:
        """The server also ends the statement that the session is running."""
        with self._wire, suppress(Exception):
            self._socket.setTimeout(CONNECT_SECONDS * 1000)
            self.native.close()
        self._socket.close()

    def _transport(self, socket: Any, sasl: dict[str, str]) -> Any:
        """PyHive's own has no timeout, and takes the address for the host in the server's principal."""
        from pyhive import hive
        from thrift.transport.TTransport import TBufferedTransport
        from thrift_sasl import TSaslClientTransport

        if not sasl:
            return TBufferedTransport(socket)
        if sasl["sasl_auth"] == "GSSAPI" and not (find_spec("kerberos") or find_spec("sasl")):
            raise login_failure(self.database, "Kerberos needs a GSSAPI library: pip install kerberos")
        return TSaslClientTransport(lambda: hive.get_installed_sasl(**sasl), sasl["sasl_auth"], socket)

    def _has_finished(self, sql: str) -> bool:
        from TCLIService.ttypes import TOperationState as State

        with self._talking(sql):
            status = self._cursor.poll(get_progress_update=False)
            if status.operationState in (State.INITIALIZED_STATE, State.PENDING_STATE, State.RUNNING_STATE):
                return False
            if status.operationState == State.ERROR_STATE:
                raise _StatementError(status.errorMessage or "the statement failed")
            if status.operationState != State.FINISHED_STATE:
                raise InterruptedError("the server stopped the statement")
            return True

    def _next_rows(self, sql: str) -> list[tuple[Any, ...]]:
        with self._talking(sql):
            return list(self._cursor.fetchmany(_BATCH_ROWS)) if self._cursor.description else []

    @contextmanager
    def _talking(self, sql: str) -> Iterator[None]:
        if self._stopped.is_set():
            raise UnavailableError("the job was stopped")
        with self._wire, self._failures(sql):
            yield
