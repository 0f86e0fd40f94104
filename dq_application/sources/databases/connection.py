"""One session with a database, whichever driver holds it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from dq_application.algebra.relations import Field
from dq_application.errors import ApplicationError, QueryError, UnavailableError, UnsupportedError, without_values
from dq_application.job.database import Database

CONNECT_SECONDS = 10
LOST_CONNECTION = "08"

# SQLSTATE classes and MySQL numbers for a lost connection, a kill or a timeout. Asking again would not help.
_BREAKDOWNS = (LOST_CONNECTION, "53", "57", "70", "1317", "1927", "1969", "2006", "2013", "3024")


@dataclass(frozen=True)
class Answer:
    columns: list[str]
    rows: list[tuple[Any, ...]]


class Connection(ABC):
    """Commits each statement. Numbers may come back as text."""

    @abstractmethod
    def send(self, sql: str) -> Answer: ...

    @abstractmethod
    def cancel(self) -> None:
        """Called from another thread than the one that waits in `send`."""

    @abstractmethod
    def close(self) -> None: ...

    @property
    def is_encrypted(self) -> bool:
        """Known only where a bulk reader has to match it."""
        return False

    def ask(self, sql: str) -> list[tuple[Any, ...]]:
        return self.send(sql).rows

    def limit_time(self, seconds: float) -> None:  # noqa: B027 (most take their timeout in SQL)
        """For each statement from now on. 0 leaves it as it is."""

    def kill_marked(self, mark: str) -> None:
        """On MySQL, end the other sessions whose query holds `mark`: it goes on with that of a client that is gone."""
        others = f"id <> CONNECTION_ID() AND info LIKE '%{mark}%'"
        for (number,) in self.ask(f"SELECT id FROM information_schema.processlist WHERE {others}"):
            with suppress(QueryError):  # it has just ended
                self.send(f"KILL {int(number)}")

    def quoted(self, name: str) -> str:
        """This and `find_columns` serve a database whose dialect does not know its quotes and catalogue."""
        return '"' + name.replace('"', '""') + '"'

    def find_columns(self, table: str) -> tuple[str, tuple[Field, ...]]:
        """The table's name in SQL, and its fields."""
        raise UnsupportedError("a look-up through this driver")


def query_failure(database: Database, sql: str, message: str, code: str = "") -> ApplicationError:
    kind = UnavailableError if code.startswith(_BREAKDOWNS) else QueryError
    return kind(f"{database}: {without_values(database.redact(message), sql)}")


def login_failure(database: Database, message: str) -> UnavailableError:
    first_line = database.redact(message).strip().partition("\n")[0]
    return UnavailableError(f"cannot connect to {database}: {first_line}")
