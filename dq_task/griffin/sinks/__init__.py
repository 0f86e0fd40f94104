"""One module for each type of sink."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from dq_task.griffin.definition import Definition
from dq_task.griffin.documents import Document
from dq_task.griffin.findings import RecordSet
from dq_task.griffin.venue import Venue


@dataclass(frozen=True)
class Delivery:
    tmst: int
    """Of the run. In a stream, each document and each record has its own."""
    documents: Sequence[Document]
    records: Sequence[RecordSet]
    is_streaming: bool = False


class Sinks:
    want_records = False

    def deliver(self, delivery: Delivery) -> None:
        """To each, though another fails. Raises RunError. To deliver the same again does no harm."""


def open_sinks(definition: Definition, venue: Venue, say: Callable[[str], None]) -> Sinks:
    """Those that the definition chooses. It connects to nothing, and raises InputError."""
    return Sinks()
