"""Bounds and stops the queries that Spark's executors send, on connections that we do not hold."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from contextlib import closing, suppress
from uuid import uuid4

from dq_application.errors import TimedOutError
from dq_application.job.database import Database
from dq_application.job.limits import limit_name
from dq_application.sources.databases.connection import Connection
from dq_application.sources.databases.source import Source

_TIMED_OUT = re.compile(
    r"max_statement_time exceeded|statement execution time exceeded|statement timeout|query (has )?timed? ?out"
    r"|exceeded (maximum )?time limit|reached its timeout|Timeout exceeded|ORA-01013",
    re.IGNORECASE,
)


class ExecutorQueries:
    def __init__(self) -> None:
        self.mark = f"dq {uuid4().hex}"
        self._sources: dict[Database, Source] = {}

    def options_for(self, source: Source) -> dict[str, str]:
        self._sources[source.database] = source
        statements, timeout = source.session, source.timeout
        is_timed = bool(timeout.statements) or timeout.is_the_servers
        if source.database.kind == "postgresql":  # it shows only the start of a query, which may lack the mark
            statements = [*statements, f"SET application_name = '{self.mark}'"]
        elif len(statements) > 1:  # the other drivers take one statement
            statements, is_timed = source.dialect.session(read_only=True), False
        options = {"sessionInitStatement": "; ".join(statements)} if statements else {}
        return options | ({} if is_timed else {"queryTimeout": str(math.ceil(timeout.seconds))})

    def timeout_in(self, message: str) -> TimedOutError | None:
        if not self._sources or not _TIMED_OUT.search(message):
            return None
        source, *others = self._sources.values()
        if others or not source.timeout.seconds:
            return TimedOutError(
                f"a query was stopped by {limit_name('statement_timeout')} or the server's own timeout"
            )
        return source.timeout.error()

    def stop(self, connect: Callable[[Database, bool], Connection]) -> None:
        """Cancelling a Spark job does not reach a task that is waiting for its first row."""
        for source in self._sources.values():
            if source.database.kind in ("mysql", "postgresql"):
                with suppress(Exception), closing(connect(source.database, True)) as connection:
                    self._stop_on(connection, source.database.kind)

    def _stop_on(self, connection: Connection, kind: str) -> None:
        if kind == "postgresql":
            connection.send(
                f"SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE application_name = '{self.mark}'"
            )
        else:
            connection.kill_marked(f"/* {self.mark} */")
