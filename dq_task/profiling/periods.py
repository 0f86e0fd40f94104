"""How partitions spell their hour, day or month, and the placeholders that spell the one before the business time."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum


class Unit(StrEnum):
    HOUR = "hour"
    DAY = "day"
    MONTH = "month"

    def after(self, start: datetime) -> datetime:
        if self is Unit.MONTH:
            return (start + timedelta(days=31)).replace(day=1)
        return start + timedelta(hours=1 if self is Unit.HOUR else 24)


@dataclass(frozen=True)
class Spelling:
    format: str
    """Python's."""
    placeholder: str
    unit: Unit = Unit.DAY

    @property
    def pattern(self) -> str:
        """Java's."""
        letters = {"%Y": "yyyy", "%m": "MM", "%d": "dd", "%H": "HH"}
        return re.sub("%.|0+", lambda found: letters.get(found[0], f"'{found[0]}'"), self.format)

    def start(self, text: str) -> datetime | None:
        try:
            start = datetime.strptime(text, self.format)
        except ValueError:
            return None
        return start if start.year >= 1970 and start.strftime(self.format) == text else None


ISO_DAY = Spelling("%Y-%m-%d", "$[yyyy-MM-dd-1]")

_SPELLINGS = (
    ISO_DAY,
    *(Spelling(f"%Y{mark}%m{mark}%d", f"$[yyyy{mark}MM{mark}dd-1]") for mark in ("", "/", "_", ".")),
    Spelling("%Y-%m-%d 00:00:00", "$[yyyy-MM-dd-1] 00:00:00"),
    Spelling("%Y%m%d000000", "$[yyyyMMdd-1]000000"),
    Spelling("%Y%m%d%H", "$[yyyyMMddHH-1/24]", Unit.HOUR),
    *(Spelling(f"%Y-%m-%d{mark}%H", f"$[yyyy-MM-dd{mark}HH-1/24]", Unit.HOUR) for mark in ("-", " ")),
    *(Spelling(f"%Y{mark}%m", f"$[add_months(yyyy{mark}MM,-1)]", Unit.MONTH) for mark in ("", "-")),
)


def spelling_of(values: Collection[str]) -> Spelling | None:
    """The one that most of the values have. A stray, such as `dt=unknown`, does not count against it."""
    sample = sorted(values, reverse=True)[:500]
    counts = {spelling: sum(spelling.start(value) is not None for value in sample) for spelling in _SPELLINGS}
    best = max(counts, key=counts.__getitem__)
    return best if 2 * counts[best] >= len(sample) > 0 else None
