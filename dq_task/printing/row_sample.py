"""The first few error rows of a check, as a table that fits the screen."""

import re
from collections.abc import Mapping

from click import style
from rich.cells import cell_len, set_cell_size

from dq_task.error_rows import first_rows
from dq_task.printing.scheduler_log import without_orders
from dq_task.printing.view import View
from dq_task.results import CheckResult
from dq_task.text import counted

_WIDEST_CELL = 36
_GAP = "  "


def row_sample(check: CheckResult, view: View, indent: str, storage: Mapping[str, str]) -> list[str]:
    rows = first_rows(check.error_rows or "", view.rows, storage)
    if not rows:
        return []
    columns = [list(map(without_orders, column)) for column in zip(*rows, strict=False)]
    shown = _columns_that_fit(columns, check.check.wording.many, view.width - len(indent))
    header, *lines = (_GAP.join(cells).rstrip() for cells in zip(*map(_padded, shown), strict=True))
    left_out = {"more row": check.error_row_count - len(lines), "more column": len(columns) - len(shown)}
    if rest := " and ".join(counted(number, noun) for noun, number in left_out.items() if number > 0):
        lines.append(style(f"… {rest}", dim=True))
    return [indent + line for line in (style(header, dim=True), *lines)]


def _width(column: list[str]) -> int:
    return min(_WIDEST_CELL, max(map(cell_len, column)))


def _padded(column: list[str]) -> list[str]:
    width = _width(column)
    return [
        set_cell_size(cell, width) if cell_len(cell) <= width else set_cell_size(cell, width - 1) + "…"
        for cell in column
    ]


def _columns_that_fit(columns: list[list[str]], wording: str, room: int) -> list[list[str]]:
    """The first column, which is usually the key, and those that the check is about always stay."""
    words = set(re.findall(r"\w+", wording.lower()))
    kept = {0} | {position for position, column in enumerate(columns) if column[0].lower() in words}
    room -= sum(_width(columns[position]) + len(_GAP) for position in kept)
    for position, column in enumerate(columns):
        if position not in kept and _width(column) <= room:
            kept.add(position)
            room -= _width(column) + len(_GAP)
    return [columns[position] for position in sorted(kept)]
