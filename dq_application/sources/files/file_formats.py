"""Tells a table's format from the names of its files, or else from the first one's content."""

from __future__ import annotations

import gzip
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

from dq_application.errors import QueryError
from dq_application.sources.files.stores import Entry, Store, trying_to

_TEXT_ENDINGS = {".csv": "csv", ".tsv": "tsv", ".jsonl": "json", ".ndjson": "json", ".json": "json"}
_ENDINGS = {
    **{f".{name}": name for name in ("parquet", "orc", "avro", "xlsx")},
    ".xlsm": "xlsx",
    **_TEXT_ENDINGS,
    **{f"{ending}.gz": name for ending, name in _TEXT_ENDINGS.items()},
}
_OTHER_ENDINGS = (".xls", ".xlsb", ".ods", ".db", ".zip", ".bz2", ".xz", ".zst", ".snappy", ".lz4", ".lzo", ".deflate")
_BINARY_STARTS = {"parquet": rb"PAR1", "avro": rb"Obj\x01", "orc": rb"(?s)ORC.*[\x00-\x08]", "xlsx": rb"PK\x03\x04"}
_JSON_START = rb'(\xef\xbb\xbf)?\s*\{\s*["}]'


def without_ending(name: str) -> str:
    return next((name[: -len(ending)] for ending in _ENDINGS if name.lower().endswith(ending)), name)


def format_by_name(file: Entry) -> str:
    """Nothing for an unknown ending. TSV is told apart from CSV."""
    return _ENDINGS.get(file.name[len(without_ending(file.name)) :].lower(), "")


def format_by_names(table: str, files: Sequence[Entry]) -> str:
    formats = set(filter(None, map(format_by_name, files)))
    if len(formats) > 1:
        raise QueryError(f"the table {table} mixes {' and '.join(sorted(formats))} files; choose some with a glob")
    return formats.pop().replace("tsv", "csv") if formats else ""


def format_of(table: str, files: Sequence[Entry], store: Store) -> str:
    if named := format_by_names(table, files):
        return named
    file = next((file for file in files if file.size), files[0])
    with open_unpacked(store, file) as stream:
        start = stream.read(256)
    for name, pattern in _BINARY_STARTS.items():
        if re.match(pattern, start):
            return name
    if file.name.lower().removesuffix(".gz").endswith(_OTHER_ENDINGS):
        raise QueryError(f"{file.name} is not a Parquet, ORC, Avro, xlsx, CSV or JSON Lines file, plain or in gzip")
    return "json" if re.match(_JSON_START, start) else "csv"


@contextmanager
def open_unpacked(store: Store, file: Entry) -> Iterator[IO[bytes]]:
    with trying_to("read", file.url), store.open(file) as stream:
        is_packed = file.name.lower().endswith(".gz")
        yield io.BufferedReader(gzip.GzipFile(fileobj=stream, mode="rb")) if is_packed else stream
