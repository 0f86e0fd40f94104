"""Each document on a line, and from Griffin 0.6 on the first records of each set."""

from collections.abc import Iterator
from itertools import islice

from pydantic import Field

from dq_task.griffin.findings import RecordSet
from dq_task.griffin.parts import Part
from dq_task.griffin.sinks.delivery import Delivery, Setting, Sink
from dq_task.printing.scheduler_log import json_without_orders, without_orders
from dq_task.results import exact_json
from dq_task.text import counted, printable, shorten

_WIDTH = 20


class _Config(Part):
    rows: int = Field(default=20, ge=0, le=1_000_000, alias="numRows")
    truncate: bool = True


class ConsoleSink(Sink):
    def __init__(self, setting: Setting) -> None:
        self._setting, self._config = setting, setting.read(_Config)
        self.wants_records = setting.venue.env.names_its_sinks and self._config.rows > 0

    def deliver(self, delivery: Delivery) -> None:
        for document in delivery.documents:
            self._say_json(exact_json(document))
        for records in delivery.records:
            if self.wants_records and records.count:
                part = f", of which the first {self._config.rows:,}" if records.count > self._config.rows else ""
                heading = f"{records.name}: {counted(records.count, 'record')}{part}"
                self._setting.say(without_orders(printable(heading)))
                for line in islice(self._lines(records), self._config.rows):
                    self._say_json(line)

    def _lines(self, records: RecordSet) -> Iterator[str]:
        import pyarrow as pa

        from dq_task.griffin.sinks.json_lines import lines_of

        for batch in records.batches():
            shown = batch.slice(0, self._config.rows)
            for position, column in enumerate(shown.columns):
                if self._config.truncate and column.type in (pa.string(), pa.large_string()):
                    short = [text and shorten(text, _WIDTH) for text in column.to_pylist()]
                    shown = shown.set_column(position, shown.field(position), pa.array(short, column.type))
            yield from lines_of(shown, self._setting.zone).to_pylist()

    def _say_json(self, text: str) -> None:
        """It stays the same JSON, but can steer neither a terminal nor a scheduler."""
        if not text.isprintable():
            text = "".join(each if printable(each) == each else f"\\u{ord(each):04x}" for each in text)
        self._setting.say(json_without_orders(text))


open_sink = ConsoleSink
