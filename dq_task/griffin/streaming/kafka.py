"""Reads given ranges of offsets. It joins no group and commits nothing: the stream's state has the offsets."""

import logging
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic

import pyarrow as pa

from dq_task.errors import InputError
from dq_task.griffin.findings import RunError
from dq_task.griffin.parts import wrong
from dq_task.griffin.streaming.kafka_settings import KafkaSettings

try:
    from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition
except ImportError:
    raise InputError("a stream needs Kafka's client: pip install 'dq-task[kafka]'") from None

logger = logging.getLogger("dq_task")

PATIENCE_SECONDS = 20.0
_POLL_SECONDS = 0.1
_FIRST_PIECE, _MOST_IN_A_PIECE, _PIECE_BYTES = 1000, 50_000, 16 << 20
_SAY_LITTLE = (KafkaError._TIMED_OUT, KafkaError._TRANSPORT, KafkaError._ALL_BROKERS_DOWN, KafkaError._TIMED_OUT_QUEUE)
"""Any other error is its own cause, and must not give way to a connection that closed long before."""


@dataclass(frozen=True)
class Piece:
    messages: list[Message]
    values: pa.Array
    """Their bytes."""


class Kafka:
    """A partition is called `topic:number`."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings, self._piece_size, self._last_fault = settings, _FIRST_PIECE, ""
        self.cluster = ""
        """Its id, once `extents` has asked. The oldest brokers have none."""
        try:
            self._consumer = Consumer(settings.client | {"error_cb": self._note, "log_level": 0})
        except KafkaException as error:
            raise wrong(settings.place, f"Kafka's client refuses it: {self._hidden(error.args[0].str())}") from None

    def close(self) -> None:
        self._consumer.close()

    def extents(self) -> dict[str, range]:
        """The offsets that each partition holds now."""
        extents = {}
        for topic in self._settings.topics:
            with self._asking(topic):
                metadata = self._consumer.list_topics(topic, timeout=PATIENCE_SECONDS)
                found, self.cluster = metadata.topics[topic], metadata.cluster_id or ""
                if found.error:
                    raise KafkaException(found.error)
                for number in found.partitions:
                    marks = self._consumer.get_watermark_offsets(TopicPartition(topic, number), PATIENCE_SECONDS)
                    extents[f"{topic}:{number}"] = range(*marks)
        return extents

    def read(self, offsets: dict[str, int], ends: Mapping[str, int], exactly: bool) -> Generator[Piece]:
        """It moves `offsets` on. Unless `exactly`, a topic's partitions are read together, and may pass their ends."""
        for topic in self._settings.topics:
            named = ((key.rpartition(":"), end) for key, end in ends.items() if offsets[key] < end)
            wanted = {int(number): end for (name, _, number), end in named if name == topic}
            for group in [{number: end} for number, end in wanted.items()] if exactly else filter(None, [wanted]):
                places = {number: offsets[f"{topic}:{number}"] for number in group}
                with self._asking(topic):
                    self._consumer.assign([TopicPartition(topic, *place) for place in places.items()])
                    try:
                        yield from self._pieces(places, group)
                    finally:
                        self._consumer.unassign()
                offsets |= {f"{topic}:{number}": offset for number, offset in places.items()}

    def _pieces(self, places: dict[int, int], ends: Mapping[int, int]) -> Iterator[Piece]:
        """Only a step towards the ends counts as an answer, or a busy partition would hide one that is down."""

        def left() -> int:
            return sum(max(0, end - places[number]) for number, end in ends.items())

        waited = 0.0
        while before := left():
            asked = monotonic()
            messages = _advance(places, self._consumer.consume(min(before, self._piece_size), _POLL_SECONDS))
            waited = waited + monotonic() - asked if left() == before else 0
            if waited > PATIENCE_SECONDS:
                raise KafkaException(KafkaError(KafkaError._TIMED_OUT))
            if messages:
                values = pa.array(list(map(Message.value, messages)), pa.large_binary())
                self._piece_size = min(_MOST_IN_A_PIECE, 1 + _PIECE_BYTES * len(values) // values.nbytes)
                yield Piece(messages, values)

    @contextmanager
    def _asking(self, topic: str) -> Iterator[None]:
        try:
            yield
        except KafkaException as error:
            self._consumer.poll(0)  # lets `_note` hear why
            fault, heard, self._last_fault = error.args[0], self._last_fault, ""
            cause = heard if heard and fault.code() in _SAY_LITTLE else fault.str()
            raise RunError(f"cannot read the Kafka topic {topic}: {self._hidden(cause)}") from None

    def _note(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self._last_fault = error.str()

    def _hidden(self, words: str) -> str:
        for key, value in self._settings.client.items():
            if value and key.endswith(("password", "secret", ".pem", ".config")):
                words = words.replace(value, "***")
        return words


def _advance(places: dict[int, int], events: list[Message]) -> list[Message]:
    """The messages among `events`. No Python code runs for each of them, unless there is a notice too."""
    notices = list(filter(Message.error, events))
    for notice in notices:
        if (error := notice.error()) and error.code() != KafkaError._PARTITION_EOF:
            raise KafkaException(error)
    messages = [event for event in events if not event.error()] if notices else events
    latest = messages if len(places) > 1 else messages[-1:]
    for event in (*dict(zip(map(Message.partition, latest), latest, strict=True)).values(), *notices):
        # An end-of-partition notice has the next offset, which lies beyond the marks of any transaction.
        number, offset = event.partition(), event.offset()
        if number in places and offset is not None:
            places[number] = max(places[number], offset + (not event.error()))
    return messages
