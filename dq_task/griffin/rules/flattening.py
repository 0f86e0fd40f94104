"""How the rows of a result become entries of a metric document."""

import re
from collections.abc import Collection, Iterable
from typing import Any

from dq_application.job.model import MASK
from dq_task.griffin.definition import TMST
from dq_task.griffin.findings import RunError

Row = dict[str, Any]
_PLAIN_CALL = re.compile(r"^([A-Z_]+)\((DISTINCT )?(?:`?\w+`?\.)?`?(\w+|\*)`?\)$")


def masked(rows: list[Row], sensitive: Collection[str]) -> list[Row]:
    """NULL stays NULL, as in records."""
    return [row | {key: MASK for key in row if key.lower() in sensitive and row[key] is not None} for row in rows]


def flattened(rows: list[Row], name: str, way: str) -> dict[str, Any]:
    first = rows[0] if rows else {}
    if way == "map":
        return {name: first}
    if way in ("array", "list") or (way != "entries" and len(rows) > 1):
        return {name: rows}
    return first


def named_as_by_spark(_: int, rows: list[Row]) -> list[Row]:
    """A query's plain call without an alias is `count(1)` or `max(age)` in a series that Griffin began."""

    def spelled(call: re.Match[str]) -> str:
        return f"{call[1].lower()}({call[2] or ''}{call[3].replace('*', '1')})"

    return [{_PLAIN_CALL.sub(spelled, key): value for key, value in row.items()} for row in rows]


def rows_by_time(rows: Iterable[Row], default: int) -> dict[int, list[Row]]:
    """A stream's rows, less their internal columns."""
    times: dict[int, list[Row]] = {}
    for row in rows:
        if not isinstance(time := row.get(TMST, default), int):
            raise RunError(f"a metric's {TMST} must be a whole number, and never NULL")
        times.setdefault(time, []).append({key: value for key, value in row.items() if not key.startswith("__")})
    return times
