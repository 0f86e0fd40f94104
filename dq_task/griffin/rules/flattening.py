"""How the rows of a result become entries of a metric document."""

from collections.abc import Collection, Iterable
from typing import Any

from dq_application.job.model import MASK
from dq_task.griffin.definition import TMST
from dq_task.griffin.findings import RunError

Row = dict[str, Any]


def flattened(rows: list[Row], name: str, way: str, sensitive: Collection[str]) -> dict[str, Any]:
    hidden = {column.lower() for column in sensitive}
    rows = [{key: MASK if key.lower() in hidden else value for key, value in row.items()} for row in rows]
    first = rows[0] if rows else {}
    if way == "map":
        return {name: first}
    if way in ("array", "list") or (way != "entries" and len(rows) > 1):
        return {name: rows}
    return first


def rows_by_time(rows: Iterable[Row], default: int) -> dict[int, list[Row]]:
    """A stream's rows, less their internal columns."""
    times: dict[int, list[Row]] = {}
    for row in rows:
        if not isinstance(time := row.get(TMST, default), int):
            raise RunError(f"a metric's {TMST} must be a whole number, and never NULL")
        times.setdefault(time, []).append({key: value for key, value in row.items() if not key.startswith("__")})
    return times
