"""What a sink is given, and what it must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from dq_application.job.model import TIME_ZONE_SETTING
from dq_task.errors import Place
from dq_task.griffin.documents import Document
from dq_task.griffin.findings import RecordSet
from dq_task.griffin.parts import Part, read_part
from dq_task.griffin.venue import Venue


@dataclass(frozen=True)
class Delivery:
    tmst: int
    """Of the run. In a stream, each document and each record has its own."""
    documents: Sequence[Document]
    records: Sequence[RecordSet]
    is_streaming: bool = False
    settled: Collection[tuple[str, int]] = ()
    """In a stream: each `RecordSet.owner` and time whose earlier result stands. Its records must stay as they are."""


@dataclass(frozen=True)
class Setting:
    """What a sink is made from."""

    job_name: str
    venue: Venue
    say: Callable[[str], None]
    config: dict[str, Any]
    place: Place

    @property
    def zone(self) -> str:
        """In which the job tells times. Arrow knows Java's `GMT+8` only as `+08:00`."""
        from dq_application.algebra.casts import offset_text, parse_zone

        name = self.venue.spark_options.conf.get(TIME_ZONE_SETTING) or self.venue.config.timezone.key
        offset = parse_zone(name).utcoffset(None)
        return name if offset is None else offset_text(offset)

    def read[T: Part](self, kind: type[T]) -> T:
        return read_part(kind, self.config, self.place)


class Sink(ABC):
    """Its faults are RunErrors, or a store's own."""

    wants_records = False

    @abstractmethod
    def deliver(self, delivery: Delivery) -> None: ...

    def finish(self) -> None:  # noqa: B027 (most have nothing left to do)
        """Every sink has had the delivery."""
