"""Reads one sheet of a workbook. openpyxl tells a cell's format, and is pure Python, so it can travel to a cluster."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Iterator
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils import get_column_letter
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser

from dq_application.errors import ApplicationError, QueryError, nearest
from dq_application.sources.files.stores import Entry, Store
from dq_application.sources.files.xlsx_cells import CellTexts

MOST_UNPACKED_BYTES = 256 << 20
"""Of a workbook's parts, and again of a sheet's rows as text."""
_LAST_ROW = 1 << 20

Cells = dict[int, dict[int, str]]
"""Those that show something, by row and column, both from 1."""


def read_sheet(store: Store, file: Entry, name: str, decimal_mark: str) -> Cells:
    with store.open(file) as stream:
        content = io.BytesIO(stream.read(MOST_UNPACKED_BYTES + 1))
    try:
        # No part gives more than the size that it declares.
        if file.size > MOST_UNPACKED_BYTES or _unpacked_bytes(content) > MOST_UNPACKED_BYTES:
            raise too_large(file)
        workbook = load_workbook(content, read_only=True, keep_links=False)
        return _cells(file, _chosen(file, workbook.worksheets, name), CellTexts(workbook, decimal_mark))
    except ApplicationError:
        raise
    except Exception:  # openpyxl has no errors of its own, and those that escape it may quote a cell
        fault = "is not an xlsx workbook, is damaged, or has a password" if file.size else "is empty"
        raise QueryError(f"{file.url} {fault}") from None


def too_large(file: Entry) -> QueryError:
    return QueryError(f"{file.url} unpacks to more than {MOST_UNPACKED_BYTES >> 20} MB; save the sheet as CSV")


def _unpacked_bytes(content: io.BytesIO) -> int:
    return sum(part.file_size for part in zipfile.ZipFile(content).infolist())


def _chosen(file: Entry, sheets: list[Any], name: str) -> Any:
    if name:
        for sheet in sheets:
            if sheet.title.strip().lower() == name.strip().lower():
                return sheet
        raise QueryError(f"{file.url} has no sheet {name}.{nearest(name, (sheet.title for sheet in sheets))}")
    shown = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    filled = [sheet for sheet in shown if len(shown) == 1 or any(_Parser(sheet).filled_cells())]
    if len(filled) > 1:
        raise QueryError(
            f"{file.url} has the sheets {', '.join(sheet.title for sheet in filled)}; "
            f"give the datasource its `sheet`, or name the table as {file.name}#{filled[0].title}"
        )
    return (filled or sheets)[0]


def _cells(file: Entry, sheet: Any, texts: CellTexts) -> Cells:
    parser, room = _Parser(sheet), MOST_UNPACKED_BYTES
    cells: Cells = {}
    for cell in parser.filled_cells():
        if cell["data_type"] == "f":
            raise QueryError(
                f"in {file.url}, the formula in {get_column_letter(cell['column'])}{cell['row']} has no saved result; "
                "open the workbook in a spreadsheet program and save it again"
            )
        cells.setdefault(cell["row"], {})[cell["column"]] = texts.text(cell["value"], cell["style_id"] or 0)
    # What is merged down a column is seen in each of its rows. What is merged along a row, like a title, is seen once.
    for merged in parser.merged_cells.mergeCell if parser.merged_cells else ():
        if text := cells.get(merged.min_row, {}).get(merged.min_col):
            room -= (merged.max_row - merged.min_row) * 256
            if room < 0 or merged.max_row > _LAST_ROW:
                raise too_large(file)
            for row in range(merged.min_row + 1, merged.max_row + 1):
                cells.setdefault(row, {})[merged.min_col] = text
    return cells


class _Parser(WorkSheetParser):  # type: ignore[misc]
    """openpyxl's own rows trust a sheet's declared size, and show neither merged cells nor a missing result."""

    def __init__(self, sheet: Any) -> None:
        super().__init__(sheet._get_source(), sheet._shared_strings, data_only=True)

    def filled_cells(self) -> Iterator[dict[str, Any]]:
        for _, row in self.parse():
            yield from (cell for cell in row if cell["value"] not in (None, "") or cell["data_type"] == "f")

    def parse_cell(self, element: Any) -> dict[str, Any]:
        cell: dict[str, Any] = super().parse_cell(element)
        if cell["value"] is None and element.find(FORMULA_TAG) is not None:
            is_empty_text = cell["data_type"] == "str" and element.find(VALUE_TAG) is not None
            cell["data_type"] = "s" if is_empty_text else "f"
        return cell
