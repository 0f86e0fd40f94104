"""A profile as a table, with a line for each column, that fits the screen."""

import shutil
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal

from click import style
from rich.cells import cell_len, set_cell_size

from dq_application.job.model import MASK
from dq_task.printing.scheduler_log import without_orders
from dq_task.profiling.model import ColumnProfile, Kind, Profile
from dq_task.text import counted, one_line, printable

_HEADER = ("column", "type", "nulls", "empty", "distinct", "range", "length")
_COUNTS = ("nulls", "empty", "distinct")
_GAP = "  "
_WIDEST_NAME, _WIDEST_END, _WIDEST_VALUE = 40, 14, 24
_ROOM_FOR_VALUES = 36


def profile_text(profile: Profile, top: int) -> str:
    lines = [f"{style(one_line(f'{profile.table} in {profile.datasource}'), bold=True)}: {_scope(profile)}", ""]
    cells = [_cells(each, profile.rows) for each in profile.columns]
    columns = [_padded(title, own) for title, *own in zip(_HEADER, *cells, strict=True) if any(own)]
    header, *rows = map(_GAP.join, zip(*columns, strict=True))
    width = shutil.get_terminal_size((140, 0)).columns
    values = [_commonest(each, profile.commonest_among, top) for each in profile.columns]
    room = width - cell_len(header) - len(_GAP)
    if room >= _ROOM_FOR_VALUES and any(values):
        lines.append(style(f"{header}{_GAP}commonest", dim=True))
        lines += [f"{row}{_GAP}{_fitted(own, room)}".rstrip() for row, own in zip(rows, values, strict=True)]
    else:
        lines += [style(header.rstrip(), dim=True), *map(str.rstrip, rows)]
        names = columns[0][1:]
        room = width - cell_len(names[0]) - len(_GAP)
        listed = [f"{name}{_GAP}{_fitted(own, room)}" for name, own in zip(names, values, strict=True) if own]
        lines += ["", style("commonest", dim=True), *listed] if listed else []
    notes = [style(one_line(note), dim=True) for note in _notes(profile)]
    return without_orders("\n".join([*lines, *([""] if notes else []), *notes]))


def _scope(profile: Profile) -> str:
    rows, columns = counted(profile.rows, "row"), counted(len(profile.columns), "column")
    if not profile.filter:
        return f"{columns}, all {rows}" if profile.rows > 1 else f"{columns}, {rows}"
    return (
        f"{columns}, {rows} {'in the newest partition,' if profile.partition else 'where'} {one_line(profile.filter)}"
    )


def _notes(profile: Profile) -> list[str]:
    notes = list(profile.notes)
    notes += [
        f"{each.name} has {counted(each.not_finite, 'value')} of NaN or infinity, which its range leaves out."
        for each in profile.columns
        if each.not_finite
    ]
    if profile.commonest_among < profile.rows:
        notes.append(f"The commonest values are those of the first {profile.commonest_among:,} rows.")
    if profile.partition:
        notes.append("For other rows, give --filter or --all-rows.")
    return notes


def _cells(each: ColumnProfile, rows: int) -> tuple[str, ...]:
    stored = {"string": "text"}.get(each.type, each.type)
    return (
        _cut(printable(each.name), _WIDEST_NAME),
        f"{each.kind.value} as {stored}" if each.is_recognised else stored,
        _count(each.nulls, rows),
        _count(each.empties, rows) if each.type == "string" else "",
        "" if each.distinct is None else f"{each.distinct:,}",
        _span(*(_end(value, each) for value in (each.min, each.max))) if each.min is not None else "",
        _span(str(each.min_length), str(each.max_length)) if each.max_length else "",
    )


def _span(low: str, high: str) -> str:
    return low if low == high else f"{low} to {high}"


def _count(number: int, rows: int) -> str:
    return f"{number:,} ({_percent(number, rows)})" if number else "0"


def _percent(number: int, rows: int) -> str:
    """Only all is 100%, and only none is 0%."""
    share = 100 * number / rows
    return "<1%" if share < 1 else ">99%" if 99 < share < 100 else f"{share:.0f}%"


def _end(value: object, each: ColumnProfile) -> str:
    if each.sensitive:
        return MASK
    if isinstance(value, float):
        return f"{value:.{7 if each.type == 'float' else 15}g}"
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    if isinstance(value, Decimal | bool):
        return str(value).lower()
    return _value(str(value), _WIDEST_END) if each.kind is Kind.TEXT else str(value)


def _value(text: str, width: int) -> str:
    shown = _cut(printable(text), width)
    return f'"{shown}"' if text != text.strip() or not text or ", " in text else shown


def _commonest(each: ColumnProfile, rows: int, top: int) -> list[str]:
    if not top or each.is_unique or each.sensitive:
        words = ["all different"] * each.is_unique + ([each.shape.name] if each.shape else [])
        return [*words, *["sensitive"] * each.sensitive] if top else []
    common = [(value, size) for value, size in each.commonest[:top] if size > 1 or each.distinct == 1]
    return [f"{_value(value, _WIDEST_VALUE)} ({_percent(size, rows)})" for value, size in common]


def _fitted(entries: Sequence[str], room: int) -> str:
    kept = next((n for n in range(len(entries), 1, -1) if cell_len(", ".join(entries[:n])) <= room), 1)
    return ", ".join(entries[:kept])


def _cut(text: str, width: int) -> str:
    return text if cell_len(text) <= width else f"{set_cell_size(text, width - 1).rstrip()}…"


def _padded(title: str, cells: Sequence[str]) -> list[str]:
    width = max(map(cell_len, (title, *cells)))
    return [cell.rjust(width) if title in _COUNTS else set_cell_size(cell, width) for cell in (title, *cells)]
