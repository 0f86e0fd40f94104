"""Puts metric documents into our store, and judges those that a definition's `checks` name."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from dq_task.griffin.definition import Definition
from dq_task.griffin.documents import Document
from dq_task.griffin.findings import Findings
from dq_task.griffin.venue import Venue

if TYPE_CHECKING:
    from dq_task.results import RunResult


class Ledger:
    wants_records = False

    def __init__(self, definition: Definition, venue: Venue) -> None:
        """Raises InputError for a wrong check. The store opens while the job runs."""

    def __enter__(self) -> Ledger:
        return self

    def __exit__(self, *_: object) -> None:
        pass

    @contextmanager
    def noting_failure(self, tmst: int) -> Iterator[None]:
        """A run that fails is an error of each of its checks, on record and in an alert."""
        yield

    def record(self, documents: Sequence[Document], findings: Findings) -> RunResult | None:
        """Raises RunError if the store fails. A document takes the place of one with its name and time."""
        return None
