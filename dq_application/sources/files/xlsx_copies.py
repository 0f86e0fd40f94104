"""Copies sheets to CSV, so that titles, empty rows and spellings are read in one way for both."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path

from dq_application.errors import QueryError
from dq_application.sources.files.csv_layout import CsvLayout, csv_layout
from dq_application.sources.files.stores import Entry
from dq_application.sources.files.table_options import TableOptions
from dq_application.sources.files.tables import FileTable
from dq_application.sources.files.xlsx_sheets import MOST_UNPACKED_BYTES, Cells, read_sheet, too_large


def sheet_layout(table: FileTable, written: Mapping[str, str], folder: Path) -> CsvLayout:
    options = TableOptions.of(written)

    def write(file: Entry, copy: Path) -> None:
        cells, room = read_sheet(table.store, file, options.sheet, options.decimal_mark), MOST_UNPACKED_BYTES
        with copy.open("wb") as target:
            for line in _lines(cells, options.header_line):
                if (room := room - target.write(line.encode())) < 0:
                    raise too_large(file)

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # of what would be lost if the workbook were saved
        copies = table.copied(folder, write)
    try:
        return csv_layout(copies, {**written, "sep": ",", "encoding": "utf-8", "quoted_empty": "text"})
    except QueryError as error:
        raise QueryError(str(error).replace(copies.base, table.base)) from None


def _lines(cells: Cells, header_line: int) -> Iterator[str]:
    """One for each row down to the last that shows something, less the columns that show nothing."""
    first = max(header_line, 1)
    columns = sorted({column for number, row in cells.items() if number >= first for column in row})
    empty = f"{',' * (len(columns) - 1)}\n"
    for number in range(1, max(cells, default=0) + 1):
        row = cells.get(number) if number >= first else None
        yield f"{','.join(_quoted(row[column]) if column in row else '' for column in columns)}\n" if row else empty


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
