"""How the CSV files of a table are laid out, so that both engines read them alike."""

from __future__ import annotations

import codecs
import io
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import TextIO

from dq_application.algebra.spellings import Spelling
from dq_application.errors import QueryError
from dq_application.sources.files.csv_head import Head, find_head
from dq_application.sources.files.csv_records import records, without_leading_spaces
from dq_application.sources.files.file_formats import format_by_name, open_unpacked
from dq_application.sources.files.stores import Entry, Store
from dq_application.sources.files.table_options import TableOptions
from dq_application.sources.files.tables import FileTable
from dq_application.sources.files.totals import ends_in_totals

UTF_8 = "utf-8-sig"
MOST_COLUMNS = 4_096
"""DuckDB holds 2,048 rows of every column at each step of a query, outside its limit on memory."""
LONGEST_ROW = 16_000_000
_SAMPLE_LINES = 200
_SAMPLE_ROWS = 1000


@dataclass(frozen=True)
class CsvLayout:
    table: FileTable
    separator: str
    columns: tuple[str, ...]
    spellings: tuple[Spelling, ...] = field(repr=False)
    keeps_empty_rows: bool
    has_empty_text: bool
    """Otherwise `""` is NULL too."""
    notes: tuple[str, ...]
    """What was decided for the user."""
    encoding: str = UTF_8
    lines_above: tuple[tuple[Entry, int], ...] = ()
    """For the files whose header is not their first line."""
    has_bare_returns: bool = False
    """Lines end in CR alone."""
    is_spaced: bool = False
    """Spaces before a value belong to the separator."""

    @property
    def is_tidy(self) -> bool:
        return not (self.lines_above or self.is_spaced or self.encoding != UTF_8)

    def records(self, file: Entry) -> Iterator[str]:
        """From the header on. A line of spaces is an empty one, unless it is a lone column's value."""
        with _open_text(self.table.store, file, self.encoding) as text:
            lines = islice(text, dict(self.lines_above).get(file, 0), None)
            for record in records(lines, self.separator, self.is_spaced):
                if self.is_spaced:
                    record = without_leading_spaces(record, self.separator)
                yield record if len(self.columns) == 1 or record.strip(" \t") else ""

    def tidied(self, folder: Path) -> CsvLayout:
        """Local copies in UTF-8, with the header first and one kind of line end."""

        def write(file: Entry, copy: Path) -> None:
            with copy.open("w", encoding="utf-8", newline="") as target:
                target.writelines(f"{record}\n" for record in self.records(file))

        # An engine would try to unpack a copy that is still named .gz.
        ending = ".csv" if any(file.name.lower().endswith(".gz") for file in self.table.files) else ""
        copies = self.table.copied(folder, write, ending)
        return replace(self, table=copies, encoding=UTF_8, lines_above=(), has_bare_returns=False, is_spaced=False)


def csv_layout(table: FileTable, written: Mapping[str, str]) -> CsvLayout:
    """Reads only the first lines of each file, and the last."""
    options = TableOptions.of(written)
    encoding = _encoding(options.encoding or UTF_8)
    heads: dict[Entry, Head] = {}
    sample: list[list[str]] = []
    for file in table.files:
        if head := _head(table.store, file, encoding, options):
            sample += head.rows[: _SAMPLE_ROWS - len(sample)]
            heads[file] = replace(head, rows=[]) if heads else head
    if not heads:
        raise QueryError(f"{table.files[0].url} is empty: it has no header")
    (first_file, first), *others = heads.items()
    if len(first.columns) > MOST_COLUMNS:
        raise QueryError(f"{first_file.url} has more than the limit of {MOST_COLUMNS:,} columns")
    for file, head in others:
        if head.separator != first.separator or [*map(str.lower, head.columns)] != [*map(str.lower, first.columns)]:
            raise QueryError(f"{file.url} and {first_file.url} differ in their header or separator")
    is_spaced = all(head.is_spaced for head in heads.values())
    quotes_all = not options.quoted_empty and all(head.quotes_all for head in heads.values())
    return CsvLayout(
        replace(table, files=tuple(heads)),
        first.separator,
        first.columns,
        tuple(
            Spelling(name, _values(sample, position), options.date_order, options.decimal_mark)
            for position, name in enumerate(first.columns)
        ),
        options.empty_rows == "keep",
        not quotes_all and options.quoted_empty != "missing",
        tuple(_notes(table, heads, encoding, is_spaced, quotes_all)),
        encoding,
        tuple((file, head.lines_above) for file, head in heads.items() if head.lines_above),
        any(head.has_bare_returns for head in heads.values()),
        is_spaced,
    )


def not_text(file: str, encoding: str) -> str:
    name = encoding.removesuffix("-sig").upper()
    return f"{file} is not text in {name}; give the datasource its `encoding`, such as gbk or utf-16"


def _values(rows: list[list[str]], position: int) -> list[str]:
    return [cells[position] for cells in rows if position < len(cells) and cells[position]]


def _notes(
    table: FileTable, heads: Mapping[Entry, Head], encoding: str, is_spaced: bool, quotes_all: bool
) -> Iterator[str]:
    for file, head in islice(((file, head) for file, head in heads.items() if head.has_title), 1):
        yield (
            f"In {file.name}, line {head.lines_above + 1} is taken for the header, and what is above it for a title. "
            "The datasource's `header_line` settles this."
        )
    if is_spaced:
        yield f"In {table.label}, every separator has a space after it, so spaces before values are left out."
    if quotes_all:
        yield f'In {table.label}, every value is quoted, so "" is NULL. The datasource\'s `quoted_empty` settles this.'
    file, head = next(iter(heads.items()))
    if head.has_units:
        yield f"The first row of {file.name} looks like units. It is checked like any other, unless a filter omits it."
    totalled = (file for file in heads if ends_in_totals(table.store, file, encoding, head.separator))
    for file in islice(totalled, 1) if len(head.columns) > 1 else ():
        yield f"The last row of {file.name} looks like totals. It is checked like any other, unless a filter omits it."


def _encoding(written: str) -> str:
    try:
        name = codecs.lookup(written).name
    except LookupError:
        raise QueryError(f"{written} is not a known `encoding`") from None
    return UTF_8 if name == "utf-8" else name


@contextmanager
def _open_text(store: Store, file: Entry, encoding: str) -> Iterator[TextIO]:
    try:
        with open_unpacked(store, file) as stream, io.TextIOWrapper(stream, encoding, newline="") as text:
            yield text
    except UnicodeError:
        raise QueryError(not_text(file.url, encoding)) from None


def _head(store: Store, file: Entry, encoding: str, options: TableOptions) -> Head | None:
    with _open_text(store, file, encoding) as text:
        lines: list[str] = []
        # A small .gz file may unpack to one endless line.
        while len(lines) < _SAMPLE_LINES and (line := text.readline(LONGEST_ROW + 1)):
            lines.append(line)
            if len(line) > LONGEST_ROW:
                raise QueryError(f"in {file.url}, line {len(lines)} is too long: the limit is {LONGEST_ROW:,} bytes")
    if number := next((number for number, line in enumerate(lines, 1) if "\0" in line), 0):
        raise QueryError(f"line {number} has a NUL character, so {not_text(file.url, encoding)}")
    head = find_head(lines, options.sep, options.header_line, expects_tabs=format_by_name(file) == "tsv")
    if head and head.is_in_doubt:
        raise QueryError(
            f"in {file.url}, line {head.lines_above + 1} may be the header under a title, or the first row; "
            "give the datasource its `header_line`"
        )
    return head
