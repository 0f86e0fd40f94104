"""The times at which a connector's `#pattern#`s are filled, and what they become."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from dq_task.griffin.parts import read_milliseconds
from dq_task.placeholders.date_formatting import format_time
from dq_task.server.measures.job_form import Range
from dq_task.server.measures.secrets import is_secret
from dq_task.server.values import moment, stamp

MOST_SAMPLES = 2000

_PATTERN = re.compile(r"\\#|#((?:\\#|[^#])*+)#")


def sample_times(fired_at: datetime, span: Range, unit: int, zone: ZoneInfo) -> list[datetime]:
    """`unit` is in milliseconds. Raises ValueError."""
    length, unit = read_milliseconds(span.length), abs(unit)
    count = max(abs(length) // unit, 1) if unit else 1
    if count > MOST_SAMPLES:
        raise ValueError(f"its segment has {count:,} samples, and the limit is {MOST_SAMPLES:,}: take a longer unit")
    start = moment(stamp(fired_at)) + timedelta(milliseconds=read_milliseconds(span.begin) + min(length, 0))
    return [(start + timedelta(milliseconds=unit * number)).astimezone(zone) for number in range(count)]


def filled(value: Any, times: Sequence[datetime], key: str = "") -> Any:
    """Results that differ are joined by commas, or in a list become items. Raises ValueError."""
    if isinstance(value, dict):
        return {name: filled(item, times, name) for name, item in value.items()}
    if isinstance(value, list):
        return [each for item in value for each in _results(item, times, key)]
    return ",".join(_results(value, times, key)) if isinstance(value, str) else value


def patterned_size(value: Any, key: str = "") -> int:
    """The length of all its texts that have a pattern."""
    if isinstance(value, dict):
        return sum(patterned_size(item, name) for name, item in value.items())
    if isinstance(value, list):
        return sum(patterned_size(item, key) for item in value)
    if not isinstance(value, str) or is_secret(key, value):
        return 0
    return len(value) if any(match[1] is not None for match in _PATTERN.finditer(value)) else 0


def _results(value: Any, times: Sequence[datetime], key: str) -> list[Any]:
    if not isinstance(value, str):
        return [filled(value, times, key)]
    if is_secret(key, value):  # it may hold any character, and a complaint would quote it
        return [value]
    return list(dict.fromkeys(_at(value, time) for time in (times if patterned_size(value, key) else times[:1])))


def _at(text: str, time: datetime) -> str:
    def formatted(match: re.Match[str]) -> str:
        if match[1] is None:
            return "#"
        # Java's Y is the year that the week belongs to, which nobody means.
        pattern = re.sub(r"('[^']*')|Y", lambda piece: piece[1] or "y", match[1])
        try:
            return "#".join(format_time(part, time) for part in pattern.split("\\#"))
        except ValueError as error:
            raise ValueError(f"{match[0][:60]}: {error}. For a plain #, write \\#") from None

    return _PATTERN.sub(formatted, text)
