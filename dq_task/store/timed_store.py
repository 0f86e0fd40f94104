"""Keeps the store from holding up a run: it opens while the job runs, and each step has a deadline."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from datetime import datetime
from importlib import import_module
from threading import Event
from typing import TYPE_CHECKING

from dq_application.job.database import Database
from dq_task.background import in_background
from dq_task.check import Check, PastValue
from dq_task.crashes import describe_crash
from dq_task.days import Days
from dq_task.results import RunResult
from dq_task.store.errors import StoreError
from dq_task.verdict.omissions import Omissions

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from dq_task.store.store import Store


DEADLINE_SECONDS = 30

_DRIVERS = {"mysql": "pymysql", "postgresql": "psycopg", "sqlite": "sqlite3"}


class TimedStore:
    """Never raises. After its first fault it does nothing more, and `error` says why."""

    def __init__(
        self, database: Database, head_start: float = 0, kept: Callable[[Database], Store] | None = None
    ) -> None:
        """It opens after `head_start` seconds, or as soon as it is needed. What `kept` gives is left open."""
        self.error: str | None = None
        self._wanted, self._is_kept = True, bool(kept)
        # The job may need this driver too, and two threads that import one package can deadlock.
        import_module(_DRIVERS[database.kind])
        self._is_needed = Event()

        def open_later() -> Store:
            self._is_needed.wait(head_start)
            return (kept or _open)(database)

        self._opening = in_background(open_later)

    def __enter__(self) -> TimedStore:
        return self

    def __exit__(self, *_: object) -> None:
        self._wanted = False
        self._is_needed.set()
        if not self._is_kept:
            self._opening.add_done_callback(_close)

    def open_now(self) -> None:
        self._is_needed.set()

    def omissions(self, checks: Sequence[Check], holidays: Sequence[Days]) -> Omissions:
        def read(connection: Connection) -> Omissions:
            from dq_task.store.exclusions import read_omissions

            return read_omissions(connection, holidays)

        is_needed = any(check.reads_history or check.earlier_time for check in checks)
        return (self.transact(read) if is_needed else None) or Omissions(holidays)

    def history(
        self, checks: Sequence[Check], time: datetime, omissions: Omissions
    ) -> Sequence[Sequence[PastValue] | None]:
        """None stands for history that could not be read."""
        if not any(check.reads_history for check in checks):
            return [()] * len(checks)
        return self._in_time(lambda store: store.history(checks, time, omissions)) or [None] * len(checks)

    def record(self, run: RunResult) -> None:
        self._in_time(lambda store: store.record(run, still_wanted=lambda: self._wanted))

    def transact[T](self, step: Callable[[Connection], T], seconds: float | None = None) -> T | None:
        return self._in_time(lambda store: store.transact(step), seconds)

    def _in_time[T](self, step: Callable[[Store], T], seconds: float | None = None) -> T | None:
        seconds = seconds or DEADLINE_SECONDS
        if self.error:
            return None
        self._is_needed.set()
        future = in_background(lambda: step(self._opening.result()))
        if not wait([future], timeout=seconds).done:
            self._wanted = False
            self.error = f"no answer in {seconds} seconds"
        elif fault := future.exception():
            self.error = str(fault) if isinstance(fault, StoreError) else describe_crash(fault)
        return None if self.error else future.result()


def _open(database: Database) -> Store:
    from dq_task.store.store import Store

    return Store(database)


def _close(opening: Future[Store]) -> None:
    if not opening.exception():
        opening.result().close()
