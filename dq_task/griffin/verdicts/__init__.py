"""Puts metric documents into our store, and judges those that a definition's `checks` name."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from dq_task.areas import Area
from dq_task.caller import caller
from dq_task.crashes import describe_crash
from dq_task.errors import InputError
from dq_task.griffin.definition import Definition
from dq_task.griffin.documents import Document
from dq_task.griffin.findings import Findings, RunError
from dq_task.griffin.venue import Venue
from dq_task.griffin.verdicts.areas import OUTSIDE, STREAMED, areas_read
from dq_task.results import RunResult
from dq_task.store.errors import StoreError
from dq_task.store.timed_store import TimedStore

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from dq_task.griffin.verdicts.judging import Judge

_HEAD_START_SECONDS = 0.2
"""For the job to send its queries, which loading the store's libraries would hold up."""


class _UnrecordedError(RunError):
    """Whoever watches the checks has been told."""


class Ledger:
    def __init__(self, definition: Definition, venue: Venue) -> None:
        """Raises InputError for a wrong check. The store opens while the job runs."""
        self._definition, self._config = definition, venue.config
        self.wants_records = bool(definition.checks)
        self._judge: Judge | None = None
        if definition.checks:
            from dq_task.griffin.verdicts import judging

            self._judge = judging.Judge(definition, venue)
        self._config.make_home(self._config.store.name)
        self._store = TimedStore(self._config.store, _HEAD_START_SECONDS)

    def __enter__(self) -> Ledger:
        return self

    def __exit__(self, *_: object) -> None:
        self._store.__exit__()

    @contextmanager
    def noting_failure(self, tmst: int) -> Iterator[None]:
        """A run that fails is an error of each of its checks, on record and in an alert."""
        try:
            yield
        except Exception as error:
            if self._judge and not isinstance(error, InputError | _UnrecordedError):
                store = self._working_store()
                complaint = str(error) if isinstance(error, RunError | StoreError) else describe_crash(error)
                self._judge.failure(tmst, complaint, store.transact(self._last_areas) or frozenset({OUTSIDE}), store)
            raise

    def record(self, documents: Sequence[Document], findings: Findings) -> RunResult | None:
        """Raises RunError if the store fails. A document takes the place of one with its name and time.

        Of a stream's several times, it gives the last of the gravest.
        """
        store, areas = self._working_store(), areas_read(findings, self._config)
        areas |= {STREAMED} if self._definition.is_streaming else set()
        documents = store.transact(partial(self._put, documents, areas)) or documents
        runs = self._judge.verdicts(documents, findings, areas, store) if self._judge else []
        if store.error:
            raise _UnrecordedError(f"the metrics could not be recorded in {self._config.store}: {store.error}")
        return max(reversed(runs), key=lambda run: run.exit_status, default=None)

    def last_streamed(self) -> int:
        """The latest `tmst` that a stream of this name has recorded, or 0."""
        from dq_task.store.metrics import read_origins

        store = self._working_store()
        if (origins := store.transact(partial(read_origins, name=self._definition.name))) is None:
            raise RunError(f"cannot read {self._config.store}: {store.error}")
        return max((origin.last_tmst for origin in origins if STREAMED in origin.areas), default=0)

    def _working_store(self) -> TimedStore:
        """A stream outlives an outage."""
        if self._store.error:
            self._store.__exit__()
            self._store = TimedStore(self._config.store)
        return self._store

    def _put(self, documents: Sequence[Document], areas: frozenset[Area], connection: Connection) -> Sequence[Document]:
        from dq_task.store.metrics import TooLargeError, put_documents, revised

        try:
            if self._definition.is_streaming:
                documents = [revised(connection, document, areas) for document in documents]
            put_documents(connection, documents, areas)
        except TooLargeError as error:
            raise StoreError(str(error)) from None
        return documents

    def _last_areas(self, connection: Connection) -> frozenset[Area]:
        """A run that failed is for those who may see the one before it."""
        from dq_task.store.metrics import read_origins

        own = (each for each in read_origins(connection, self._definition.name) if each.caller == caller())
        return next((origin.areas for origin in own), frozenset())
