"""The rows that windows still need, as Parquet files that are never changed once the state names them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile, ParquetWriter, read_schema

from dq_application.job.locations import Location
from dq_application.job.model import FileReader
from dq_application.sources.files.stores import store_for, trying_to
from dq_task.griffin.definition import TMST
from dq_task.griffin.draft import Draft
from dq_task.griffin.streaming.schemas import conformed, merged, packed, settled, type_of, unpacked
from dq_task.griffin.streaming.state import Chunk, State, StateFolder, readable, sync

_SMALL_ROWS, _MERGED_AT_ONCE = 20_000, 16


class Cache:
    def __init__(self, folder: StateFolder, state: State, name: str) -> None:
        self._folder, self._state, self._name = folder, state, name

    @property
    def chunks(self) -> list[Chunk]:
        return self._state.chunks.setdefault(self._name, [])

    @property
    def row_type(self) -> pa.StructType:
        """Without `__tmst`."""
        return unpacked(self._state.row_schemas.get(self._name))

    def add(self, batches: Iterable[pa.RecordBatch], tmst: int) -> None:
        for batch in batches:
            self._add(batch, pa.repeat(pa.scalar(tmst, pa.int64()), len(batch)))

    def within(self, after: int, until: int) -> list[Chunk]:
        return [chunk for chunk in self.chunks if chunk.last > after and chunk.first <= until]

    def replace(self, until: int, batches: Iterable[pa.RecordBatch]) -> None:
        """Rows that lack a `__tmst` are given `until`."""
        self.chunks[:] = [chunk for chunk in self.chunks if chunk.first > until]
        for batch in batches:
            times = batch[TMST].cast(pa.int64()) if TMST in batch.schema.names else pa.nulls(len(batch), pa.int64())
            self._add(batch, times.fill_null(until))

    def purge(self, until: int) -> None:
        self.chunks[:] = [chunk for chunk in self.chunks if chunk.last > until]

    def compact(self, until: int) -> None:
        """A day of micro-batches would else be tens of thousands of files for each window to open."""
        small = sorted((each for each in self.chunks if each.last <= until and each.rows < _SMALL_ROWS), key=_last)
        if len(small) >= _MERGED_AT_ONCE:
            schema, gone = with_tmst(self.row_type), set(small)
            rows = (conformed(batch, schema) for chunk in small for batch in _batches(self.path_of(chunk)))
            file = write(self._folder, schema, _gathered(rows))
            sync(file)
            whole = Chunk(file.name, min(each.first for each in small), small[-1].last, sum(c.rows for c in small))
            self.chunks[:] = [whole, *(chunk for chunk in self.chunks if chunk not in gone)]

    def path_of(self, chunk: Chunk) -> Path:
        return self._folder.cache / chunk.file

    def _add(self, rows: pa.RecordBatch, times: pa.Array) -> None:
        if not len(rows):
            return
        rows = rows.select([number for number, name in enumerate(rows.schema.names) if name.lower() != TMST])
        row_type = merged(self.row_type, type_of(rows))
        self._state.row_schemas[self._name] = packed(row_type)
        schema, span = with_tmst(row_type), pc.min_max(times).as_py()
        file = write(self._folder, schema, [conformed(rows.append_column(TMST, times), schema)])
        sync(file)
        self.chunks.append(Chunk(file.name, span["min"], span["max"], len(rows)))


def with_tmst(row_type: pa.StructType) -> pa.Schema:
    return pa.schema([*settled(row_type), pa.field(TMST, pa.int64())])


def write(folder: StateFolder, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> Path:
    with ParquetWriter(file := folder.new_path(), schema, use_dictionary=[TMST], write_statistics=[TMST]) as writer:
        for batch in batches:
            writer.write_batch(batch)
    return file


def view_of(draft: Draft, name: str, folder: StateFolder, files: Sequence[Path], schema: pa.Schema) -> str:
    """They are linked into the run's scratch folder, which a cluster can reach too, or else copied there."""
    url = f"{draft.venue.scratch}/{os.urandom(8).hex()}/source-{readable(name)}"  # errors call the table by its folder
    with trying_to("write", url):
        store = store_for(url, draft.venue.storage)
        for number, file in enumerate(files or [write(folder, schema, [])]):
            if read_schema(file).equals(schema):
                (copy := folder.new_path()).hardlink_to(file)
            else:
                copy = write(folder, schema, (conformed(batch, schema) for batch in _batches(file)))
            store.move_in(copy, f"{Location.of(url).url}/part-{number}.parquet")
    return draft.read("messages", FileReader("", url, "parquet"))


def _batches(file: Path) -> Iterator[pa.RecordBatch]:
    with ParquetFile(file) as rows:
        yield from rows.iter_batches()


def _gathered(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    held: list[pa.RecordBatch] = []
    for batch in batches:
        held.append(batch)
        if sum(map(len, held)) >= _SMALL_ROWS:
            yield pa.concat_batches(held)
            held = []
    if held:
        yield pa.concat_batches(held)


def _last(chunk: Chunk) -> int:
    return chunk.last
