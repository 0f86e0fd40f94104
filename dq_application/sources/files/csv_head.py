"""Finds the separator and the header in the first lines of a CSV file."""

from __future__ import annotations

import csv
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import zip_longest

from dq_application.algebra.relations import distinct_names

_SEPARATORS = ",;\t|"
_LIKE_A_VALUE = re.compile(r"^\s*[-+$¥€£]?\.?\d|@")

Rows = list[list[str]]


@dataclass(frozen=True)
class Head:
    separator: str
    columns: tuple[str, ...]
    lines_above: int
    rows: Rows
    """The first of those below the header."""
    has_title: bool
    """Text above the header was judged to be no part of the table."""
    is_in_doubt: bool
    """What stands above may be the real header."""
    is_spaced: bool
    """Every separator has a space after it."""
    quotes_all: bool
    """Such a file has no way to tell NULL from empty text."""
    has_bare_returns: bool = False

    @property
    def has_units(self) -> bool:
        """The first row has no digit, and has words only on top of numbers."""
        first, *below = self.rows or [[]]
        columns = [_filled(values) for cell, *values in zip_longest(first, *below, fillvalue="") if cell.strip()]
        is_above_numbers = all(values and all(map(_LIKE_A_VALUE.match, values)) for values in columns)
        return len(first) > 1 and is_above_numbers and not any(map(_LIKE_A_VALUE.search, first))


def find_head(lines: list[str], separator: str, header_line: int, expects_tabs: bool) -> Head | None:
    """`separator` and `header_line` may be unknown. None if the lines hold nothing."""
    if expects_tabs and not separator:
        head = find_head(lines, "\t", header_line, expects_tabs=False)
        if not head or len(head.columns) > 1 or not any(other in head.columns[0] for other in _SEPARATORS):
            return head
    lines = list(lines)
    if hint := re.fullmatch(r'"?sep=(.)"?\s*', lines[0] if lines else ""):
        separator, lines[0] = hint[1], "\n"
    lines[: max(header_line - 1, 0)] = ["\n"] * (header_line - 1)
    heads = (_under(candidate, lines, seeks_title=not header_line) for candidate in separator or _SEPARATORS)
    best = max(filter(None, heads), key=_fit, default=None)
    return best and replace(best, has_bare_returns=lines[best.lines_above].endswith("\r"))


def _fit(head: Head) -> tuple[bool, float, int]:
    width = len(head.columns)
    return width > 1, (sum(len(cells) == width for cells in head.rows) + 1) / (len(head.rows) + 1), width


def _under(separator: str, lines: list[str], seeks_title: bool) -> Head | None:
    """The header that `separator` would give."""
    reader, starts, rows, start = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " "), [], [], 0
    with suppress(csv.Error):  # a very long value: the rows so far must do
        for cells in reader:
            if _filled(cells):
                starts.append(start)
                rows.append(cells)
            start = reader.line_num
    if not rows:
        return None
    position = _title_rows(rows) if seeks_title else 0
    header, *below = rows[position:]
    is_sure = not position or starts[position] > starts[position - 1] + 1 or _stands_out(header, below)
    names = distinct_names(name.strip() or f"_c{number}" for number, name in enumerate(header))
    outline = re.sub(r'(?:"[^"]*")+', '"', "".join(lines[starts[position] :]))
    is_spaced = len(header) > 1 and _is_spaced(outline, separator)
    all_quoted = separator.join('"' * len(header))
    quotes_all = len(header) > 1 and bool(below) and {*outline.splitlines()} - {""} == {all_quoted}
    return Head(separator, tuple(names), starts[position], below, position > 0, not is_sure, is_spaced, quotes_all)


def _title_rows(rows: Rows) -> int:
    """A title fills few cells, or is narrower than the table. A spreadsheet pads it with separators."""
    widths = Counter(map(len, rows))
    width = max(widths, key=lambda width: (widths[width] if width > 1 else widths[width] / 4, width))
    fullest = max(len(_filled(cells[:width])) for cells in rows)
    position = next((at for at, cells in enumerate(rows) if len(cells) >= width and _may_be_header(cells, fullest)), 0)
    is_titled = all(len(_filled(cells)) <= max(2, width // 2) for cells in rows[:position])
    return position if is_titled and not all(map(_LIKE_A_VALUE.search, _filled(rows[position]))) else 0


def _may_be_header(cells: list[str], fullest: int) -> bool:
    """Not a detail such as `Exported, 2024-03-01`, nor a row of a few group names."""
    names = _filled(cells)
    is_detail = len(names) == 2 < fullest and _LIKE_A_VALUE.search(names[1])
    return len(names) >= min(2, len(cells)) and 2 * len(names) > fullest and not is_detail


def _stands_out(header: list[str], below: Rows) -> bool:
    """Some column has a word on top of numbers, dates or addresses."""
    columns = ((name, _filled(values)) for name, *values in zip_longest(header, *below, fillvalue=""))
    return any(
        values and name.strip() and not _LIKE_A_VALUE.search(name) and _LIKE_A_VALUE.search(values[0])
        for name, values in columns
    )


def _is_spaced(outline: str, separator: str) -> bool:
    """In `outline`, one quote stands for each quoted value."""
    sep = re.escape(separator)
    return separator in ",;|" and f"{separator} " in outline and not re.search(rf'{sep}[^\s"{sep}]', outline)


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell.strip()]
