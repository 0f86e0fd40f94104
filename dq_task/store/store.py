"""The store as its callers see it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime

from sqlalchemy import Connection, select
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from dq_application.job.database import Database
from dq_task.check import Check, PastValue
from dq_task.configuration.config import Config
from dq_task.results import RunResult
from dq_task.store.connection import open_engine
from dq_task.store.errors import StoreError
from dq_task.store.history import read_history
from dq_task.store.records import write_run
from dq_task.store.schema import ensure_schema
from dq_task.store.tables import runs
from dq_task.verdict.omissions import Omissions


class Store:
    """Opening it brings its tables up to date. Every fault is a StoreError."""

    def __init__(self, database: Database) -> None:
        self._database = database
        with self._explaining_faults():
            self._engine = open_engine(database)
            try:
                with self._engine.connect() as connection:
                    ensure_schema(connection)
            except BaseException:
                self.close()
                raise

    def history(
        self, checks: Sequence[Check], time: datetime, omissions: Omissions | None = None
    ) -> list[list[PastValue]]:
        """For each check, the past values that its baseline may need."""
        with self._explaining_faults(), self._engine.connect() as connection:
            return read_history(connection, checks, time, omissions or Omissions())

    def record(self, run: RunResult, still_wanted: Callable[[], bool] = lambda: True) -> None:
        """All of the run or none of it. `still_wanted` is asked last, for a caller that may have stopped waiting."""
        with self._explaining_faults(), self._engine.connect() as connection:
            write_run(connection, run)
            if still_wanted():
                self._commit(connection, run.id)

    def transact[T](self, step: Callable[[Connection], T]) -> T:
        with self._explaining_faults(), self._engine.begin() as connection:
            return step(connection)

    def close(self) -> None:
        self._engine.dispose()

    def _commit(self, connection: Connection, run_id: str) -> None:
        """If the link breaks now, it may be only the answer that is lost."""
        try:
            connection.commit()
        except DBAPIError as error:
            query = select(runs.c.id).where(runs.c.id == run_id)
            if not (error.connection_invalidated and self.transact(lambda again: again.scalar(query))):
                raise

    @contextmanager
    def _explaining_faults(self) -> Iterator[None]:
        try:
            yield
        except (SQLAlchemyError, OSError) as error:
            raise StoreError(drivers_words(error, self._database)) from None


def opened_store(config: Config) -> closing[Store]:
    config.make_home(config.store.name)
    return closing(Store(config.store))


def drivers_words(error: Exception, database: Database) -> str:
    """One line, without secrets, and without the SQL and parameters that SQLAlchemy adds."""
    cause = getattr(error, "orig", None) or error
    words = cause.args[-1] if cause.args and not isinstance(cause, OSError) else cause
    return database.redact(str(words)).partition("\n")[0] or type(cause).__name__
