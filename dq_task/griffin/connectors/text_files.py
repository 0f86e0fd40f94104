"""Files of text, read in this process a block at a time."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TextIO

import pyarrow as pa

from dq_application.errors import QueryError
from dq_application.sources.files.file_formats import open_unpacked
from dq_application.sources.files.stores import Entry, Store
from dq_application.sources.files.tables import FileTable

VALUE = "value"

_BLOCK_CHARACTERS = 1 << 22
_PACKED = (".bz2", ".xz", ".zst", ".snappy", ".lz4", ".lzo", ".deflate", ".zip")


@contextmanager
def open_text(store: Store, file: Entry, encoding: str = "utf-8") -> Iterator[TextIO]:
    """As in Spark, bytes that are no text become U+FFFD, and a line may end in LF, CR or both."""
    if file.name.lower().endswith(_PACKED):
        raise QueryError(f"{file.url} is packed in a way that dq cannot read; text must be plain or in gzip")
    codec = "utf-8-sig" if encoding == "utf-8" else encoding
    with open_unpacked(store, file) as stream, io.TextIOWrapper(stream, codec, errors="replace") as text:
        yield text


def blocks_of_lines(text: TextIO) -> Iterator[list[str]]:
    while block := text.read(_BLOCK_CHARACTERS) + text.readline():
        yield block.removesuffix("\n").split("\n")


def text_schema(names: Iterable[str]) -> pa.Schema:
    return pa.schema([(name, pa.string()) for name in names])


def files_of(tables: Sequence[FileTable]) -> list[tuple[FileTable, Entry]]:
    return [(table, file) for table in tables for file in table.files]


def partition_keys(tables: Sequence[FileTable]) -> list[str]:
    return list(dict.fromkeys(key for table in tables for key in table.partition_keys))


def batch_of(columns: Sequence[pa.Array], partition: Mapping[str, str | None], schema: pa.Schema) -> pa.RecordBatch:
    """The partition's values fill the columns of `schema` that come after the given ones."""
    keys = schema.names[len(columns) :]
    constants = (pa.repeat(pa.scalar(partition.get(key), pa.string()), len(columns[0])) for key in keys)
    return pa.record_batch([*columns, *constants], schema=schema)


def lines_of(tables: Sequence[FileTable], name: str = VALUE, whole: bool = False) -> pa.RecordBatchReader:
    """A row for each line or, with `whole`, for each file."""
    schema = text_schema([name, *partition_keys(tables)])

    def batches() -> Iterator[pa.RecordBatch]:
        for table, file in files_of(tables):
            with open_text(table.store, file) as text:
                for lines in [[text.read()]] if whole else blocks_of_lines(text):
                    yield batch_of([pa.array(lines, pa.string())], table.partition_of(file), schema)

    return pa.RecordBatchReader.from_batches(schema, batches())
