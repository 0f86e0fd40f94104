"""Records on their way to a store: JSON lines in local files of so many lines each."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from dq_task.griffin.definition import TMST
from dq_task.griffin.sinks.json_lines import lines_of


@dataclass
class Pile:
    stem: Path
    most_lines: int
    lines_per_file: int
    count: int = 0
    files: list[Path] = field(default_factory=list)

    @property
    def is_full(self) -> bool:
        return self.count >= self.most_lines

    def add(self, batch: pa.RecordBatch, zone: str) -> None:
        lines = lines_of(batch.slice(0, min(len(batch), self.most_lines - self.count)), zone)
        while len(lines):
            if not (taken := self.count % self.lines_per_file):
                self.files.append(self.stem.with_suffix(f".{len(self.files)}"))
            fitting, lines = lines[: self.lines_per_file - taken], lines[self.lines_per_file - taken :]
            with self.files[-1].open("ab") as file:
                file.write(pc.binary_join(pa.ListArray.from_arrays([0, len(fitting)], fitting), "\n")[0].as_buffer())
                file.write(b"\n")
            self.count += len(fitting)


def by_time(batch: pa.RecordBatch, otherwise: int) -> Iterator[tuple[int, pa.RecordBatch]]:
    if TMST not in batch.schema.names:
        yield otherwise, batch
        return
    times = batch.column(batch.schema.names.index(TMST)).cast(pa.int64()).fill_null(otherwise)
    for tmst in times.unique().to_pylist():
        yield tmst, batch.filter(pc.equal(times, tmst))
