"""DolphinScheduler obeys a task's log: one phrase sets an output, and another names a YARN application to kill."""

import re
from decimal import Decimal
from typing import TYPE_CHECKING
from urllib.parse import quote

if TYPE_CHECKING:
    from dq_task.results import RunResult

_ORDER = re.compile(r"(?<=[$#]\{setValue)(?=\()|(?<=application)(?=_\d+_\d)")


def without_orders(text: str) -> str:
    return _ORDER.sub(r"\\", text)


def json_without_orders(text: str) -> str:
    """The same JSON value, with the character after the break written as an escape."""
    return re.sub(f"(?:{_ORDER.pattern}).", lambda found: f"\\u{ord(found[0]):04x}", text)


def markup_without_orders(text: str) -> str:
    """The same XML or HTML, likewise."""
    return re.sub(f"(?:{_ORDER.pattern}).", lambda found: f"&#{ord(found[0])};", text)


def output_lines(run: RunResult, prefix: str) -> str:
    """Those of the worst check. 3.1 reads one only at the start of a line, and only up to its first `)`."""
    check = max(run.checks, key=lambda check: check.severity)
    values = {
        "outcome": check.outcome.value,
        "actual": _number(check.actual),
        "expected": _number(check.expected),
        "error_rows": re.sub(r"[)$\r\n]", lambda found: quote(found[0]), check.error_rows or ""),
        "error_row_count": check.error_row_count,
    }
    return "\n".join(f"${{setValue({prefix}_{name}={value})}}" for name, value in values.items())


def _number(value: Decimal | None) -> str:
    return "null" if value is None else f"{value:f}"
