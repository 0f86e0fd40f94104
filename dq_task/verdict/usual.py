"""`expected: usual`: which earlier runs a value is compared with, and the band that they give."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from statistics import median_low

from dq_task.check import PastValue
from dq_task.verdict.forecast import forecast

WEEKS = 10
LEAST_RUNS, LEAST_ON_WEEKDAY = 8, 3

_DAY_SECONDS = 86400
_LARGEST = 1e80
"""Beyond it, a float's arithmetic could overflow."""
_ANY_LENGTH = Context(prec=1000)


@dataclass(frozen=True)
class Band:
    low: Decimal
    middle: Decimal
    high: Decimal
    runs: int

    def nearest(self, actual: Decimal, side: str) -> Decimal:
        """The value nearest to `actual` that is not unusual, where `side` is the one that is watched."""
        is_low, is_high = actual < self.low and side != "above", actual > self.high and side != "below"
        return self.low if is_low else self.high if is_high else actual


@dataclass(frozen=True)
class TooFewRuns:
    runs: int
    on_weekday: int


def usual_band(
    time: datetime, history: Sequence[PastValue], width: float = 1, step: float | None = None
) -> Band | TooFewRuns:
    """`history` is one series, in the order recorded. `step` is what one row adds; by default 1 among whole numbers."""
    chosen = comparable(tuple(past.time for past in history), time.replace(tzinfo=None))
    points = [(day, value) for day, index in chosen if abs(value := float(history[index].value)) < _LARGEST]
    on_weekday = sum(day % 7 == 0 for day, _ in points)
    if len(points) < LEAST_RUNS or on_weekday < LEAST_ON_WEEKDAY:
        return TooFewRuns(len(points), on_weekday)
    if step is None:
        step = 1 if all(value.is_integer() for _, value in points) else 0
    found = forecast(points, step, width)
    # Two digits of the width, and no float's dust.
    unit = Decimal(1).scaleb(min(math.floor(math.log10(found.high - found.low or 10)) - 1, 0))
    low, middle, high = (
        Decimal(f"{round(number, 9 - unit.adjusted()):.14g}").quantize(unit, rounding, _ANY_LENGTH) + 0
        for number, rounding in ((found.low, ROUND_FLOOR), (found.middle, ROUND_HALF_UP), (found.high, ROUND_CEILING))
    )
    return Band(low, middle, high, found.runs)


@lru_cache(maxsize=64)  # a check's groups mostly have the same times
def comparable(times: tuple[datetime, ...], now: datetime) -> list[tuple[int, int]]:
    """For each earlier day, oldest first: its distance from today, and the position of its run nearest this hour.

    Of equal times the last counts, so that a rerun supersedes.
    """
    days: dict[int, dict[int, int]] = {}
    for position, then in enumerate(times):
        if -7 * WEEKS <= (day := then.toordinal() - now.toordinal()) < 0:
            days.setdefault(day, {})[int((then - now).total_seconds()) - day * _DAY_SECONDS] = position
    if not days:
        return []
    # Where it runs many times a day, a run of another hour is no stand-in for a missing one.
    runs_a_day = median_low(len(days[day]) for day in sorted(days)[-7:])
    leeway = _DAY_SECONDS if runs_a_day == 1 else _DAY_SECONDS / 2 / runs_a_day
    nearest = {day: min(offsets, key=abs) for day, offsets in sorted(days.items())}
    return [(day, days[day][offset]) for day, offset in nearest.items() if abs(offset) <= leeway]
