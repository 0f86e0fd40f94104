"""Has the server end a query that takes too long, and ends it from here where the server cannot."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from threading import Timer
from time import monotonic

from dq_application.dialects.database import DatabaseDialect
from dq_application.errors import QueryError, TimedOutError
from dq_application.job.database import Database
from dq_application.job.limits import limit_name, seconds_in
from dq_application.sources.databases.connection import Connection

# The server's own way of ending a query is the cleaner one, so it goes first.
_GRACE_SECONDS = 2


@dataclass(frozen=True)
class Timeout:
    database: Database
    seconds: float = 0
    """0 for none."""
    statements: tuple[str, ...] = ()
    """A read-only session's, with the timeout among them. None if the server is not to be told."""
    is_the_servers: bool = False
    """It had a shorter one already, which stands."""

    @classmethod
    def agreed(cls, connection: Connection, dialect: DatabaseDialect, seconds: float) -> Timeout:
        """Also sets it on `connection`."""
        variable, database = dialect.timeout_variable, dialect.database
        if not seconds or variable is None:
            return cls(database, seconds)
        with suppress(QueryError):  # an old release, a proxy, or an account that may not set it
            shown = [str(row[variable.column]).rpartition("=")[2] for row in connection.ask(variable.show)]
            own = seconds_in(shown[0] + variable.unit * shown[0][-1:].isdigit()) if shown else None
            if own and own < seconds:
                return cls(database, own, is_the_servers=True)
            if own is not None:
                amount = math.ceil(seconds * (1000 if variable.unit == "ms" else 1))
                assignment = variable.assignment.format(amount)
                connection.send(f"SET {assignment}")
                return cls(database, seconds, tuple(dialect.session_with(assignment)))
        return cls(database, seconds)

    @contextmanager
    def watching(self, stop: Callable[[], None]) -> Iterator[None]:
        """Each driver reports a timeout in its own way, so the clock tells whether a failure was one."""
        if not self.seconds:
            yield
            return
        stopped: list[bool] = []

        def expire() -> None:
            stopped.append(True)
            with suppress(Exception):
                stop()

        timer, start = Timer(self.seconds + _GRACE_SECONDS, expire), monotonic()
        timer.daemon = True
        if not self.is_the_servers:
            timer.start()
        try:
            yield
        except Exception:
            if monotonic() - start < self.seconds:
                raise
            raise self.error() from None
        finally:
            timer.cancel()
        if stopped:  # some drivers end a cancelled query's rows as if they were all
            raise self.error()

    def error(self) -> TimedOutError:
        name = limit_name("statement_timeout")
        cause = f"the server's own timeout, which {name} never lengthens" if self.is_the_servers else name
        return TimedOutError(f"{self.database}: a query was stopped after {self.seconds:g} s by {cause}")
