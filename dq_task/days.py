"""A day or a range of days, as `holidays` and `dq exclude` take them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

MOST_DAYS = 366

_DAY = r"([0-9]{4})(?:[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})|([0-9]{2})([0-9]{2}))"
_BETWEEN = r"\s*(?:\.\.|~|\bto\b|\s-\s)\s*"


@dataclass(frozen=True)
class Days:
    """Both ends belong to it."""

    first: date
    last: date

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    def __str__(self) -> str:
        return f"{self.first}" if self.first == self.last else f"{self.first}..{self.last}"

    def shifted(self, days: int) -> Days:
        return Days(self.first + timedelta(days=days), self.last + timedelta(days=days))


def as_ranges(days: Iterable[date]) -> str:
    """`2024-03-01..2024-03-04, 2024-03-09`."""
    ranges: list[Days] = []
    for day in sorted(set(days)):
        follows = ranges and day - ranges[-1].last == timedelta(days=1)
        ranges.append(Days(ranges.pop().first if follows else day, day))
    return ", ".join(map(str, ranges))


def read_days(written: object) -> Days:
    """Raises ValueError."""
    if isinstance(written, dict) and {str(key).lower() for key in written} == {"from", "to"}:
        ends = [str(written[key]) for key in sorted(written, key=str.lower)]
    else:
        ends = re.split(_BETWEEN, str(written).strip(), maxsplit=1)
    days = Days(_day(ends[0]), _day(ends[-1]))
    if days.last < days.first:
        raise ValueError(f"{days} ends before it starts")
    if (days.last - days.first).days >= MOST_DAYS:  # a mistyped year would leave no baseline, and block nothing
        raise ValueError(f"{days} is longer than {MOST_DAYS} days")
    return days


def _day(text: str) -> date:
    with suppress(ValueError):
        if (found := re.fullmatch(_DAY, text)) and 1900 <= int(found[1]) < 9000:
            return date(*(int(part) for part in found.groups() if part))
    raise ValueError("must be a day or a range of days, such as 2024-05-01 or 2024-10-01..2024-10-07")
