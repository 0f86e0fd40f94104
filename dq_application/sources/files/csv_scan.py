"""The table that an engine's reading of CSV files stands for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from dq_application.algebra.relations import Field, Scan
from dq_application.algebra.types import TEXT
from dq_application.dialects.base import Dialect
from dq_application.sources.files.csv_layout import CsvLayout
from dq_application.sources.files.file_formats import open_unpacked

_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True, eq=False)
class CsvScan(Scan):
    notes: tuple[str, ...] = ()
    """What was left out, or decided for the user."""


def csv_scan(
    layout: CsvLayout,
    rows: str,
    dialect: Dialect,
    ask: Callable[[str], Sequence[Any]],
    needs_counting: Callable[[CsvLayout], bool],
) -> Scan:
    """`rows` reads the files. A spreadsheet's empty rows are counted and left out, but a lone column may be NULL.

    Counting takes a scan, so `needs_counting` first looks for them in some cheaper way.
    """
    table, notes = layout.table, layout.notes
    stored = list(map(dialect.identifier, _stored(layout)))
    if not layout.has_empty_text:
        values = [*(f"NULLIF({name}, '') AS {name}" for name in stored), *map(dialect.identifier, table.partition_keys)]
        rows = f"(SELECT {', '.join(values)} FROM {rows})"
    if len(layout.columns) > 1 and needs_counting(layout):
        any_value = f"COALESCE({', '.join(stored)})"
        ((count,),) = ask(f"SELECT COUNT(*) FROM {rows} WHERE {any_value} IS NULL")
        if count and not layout.keeps_empty_rows:
            rows = f"(SELECT * FROM {rows} WHERE {any_value} IS NOT NULL)"
            notes += (
                f"In {table.label}, {count:,} {'row' if count == 1 else 'rows'} with no value at all "
                f"{'is' if count == 1 else 'are'} left out. The datasource's `empty_rows: keep` checks such rows too.",
            )
    # Folders are chosen by a partition's plain text, so its rows must be too.
    types = {name: replace(TEXT, spelling=spelling) for name, spelling in zip(layout.columns, layout.spellings)}
    types |= dict.fromkeys(table.partition_keys, TEXT)
    return CsvScan(table.label, rows, tuple(Field(name, type_) for name, type_ in types.items()), notes=notes)


def has_odd_line(layout: CsvLayout) -> bool:
    """In tidy files: a line that starts like an empty row, or one that is not UTF-8.

    DuckDB notices the latter only in the columns that a query reads, and counting reads them all.
    """
    line_end = "\r" if layout.has_bare_returns else "\n"
    empty_values = {"", "" if layout.has_empty_text else '""'}
    marks = [(line_end + layout.separator.join([empty] * len(layout.columns))).encode() for empty in empty_values]
    longest = max(map(len, marks))
    for file in layout.table.files:
        with open_unpacked(layout.table.store, file) as stream:
            end = b""
            while block := stream.read(_BLOCK_BYTES) + stream.readline(_BLOCK_BYTES):
                if any(mark in block or mark in end + block[:longest] for mark in marks) or not _is_utf_8(block):
                    return True
                end = block[-longest:]
    return False


def _is_utf_8(block: bytes) -> bool:
    try:
        return block.isascii() or bool(block.decode())
    except UnicodeError:
        return False


def _stored(layout: CsvLayout) -> list[str]:
    return [name for name in layout.columns if not layout.table.is_partition_key(name)] or list(layout.columns)
