"""Foresees a daily series' next value, and how far from it a healthy one may lie.

Values are taken as logarithms, so that weekdays, growth and noise are all proportions. Medians give a first shape of
the week, which incidents cannot bend. A level and a trend then follow the series day by day, stepping over its
outliers, and the errors that they made on the way give the width.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

NEW_LEVEL_RUNS = 7
"""So many outliers in a row, on one side, are no longer an incident."""

_SIGMAS = 3.3
_LEAST_WIDTH = 0.02
_OUTLIER_SIGMAS = 3.0
_LEAST_OUTLIER = 0.1
_LEVEL_GAIN, _TREND_GAIN = 0.15, 0.005
_UNLIKE = 8
"""A weekday that is so many times larger or smaller has a noise of its own, and is left out."""
_SMALL_COUNT = 10
"""Added to counts, whose noise near zero is no proportion of them."""
_SIGMA_PER_MEDIAN_STEP = 1.048
"""Of normal noise: 1 / (0.6745 * sqrt(2))."""

Point = tuple[int, float]
"""A day, counted from the one to foresee and so negative, and its value."""


@dataclass(frozen=True)
class Forecast:
    low: float
    middle: float
    high: float
    runs: int
    """Those that it was learnt from."""


def forecast(points: Sequence[Point], step: float, width: float) -> Forecast:
    """`points` are oldest first, and some are on this weekday. `step` is what one more row adds to a count, or 0."""
    is_signed = any(value < 0 for _, value in points)
    sizes = {weekday: median(values) for weekday, values in _by_weekday([(d, abs(v)) for d, v in points]).items()}
    # A shift far beyond the values makes the logarithm a straight line, as values on both sides of zero need.
    shift = 1000 * (max(sizes.values()) or 1) if is_signed else _SMALL_COUNT * step + sizes[0] / 100 or 1
    alike = {weekday for weekday, size in sizes.items() if 1 / _UNLIKE < (size + shift) / (sizes[0] + shift) < _UNLIKE}
    logs = [(day, math.log1p(max(value / shift, -0.5))) for day, value in points if day % 7 in alike]

    slope = _slope(logs)
    effects = _weekday_effects([(day, value - slope * day) for day, value in logs])
    plain = [(day, value - effects[day % 7]) for day, value in logs]
    noise = _SIGMA_PER_MEDIAN_STEP * median(
        abs(b - a - slope * (then - day)) for (day, a), (then, b) in pairwise(plain)
    )
    noise *= math.sqrt(len(logs) / max(len(logs) - 2 * len(alike), len(logs) / 4))  # the medians took some of it
    gate = max(_OUTLIER_SIGMAS * noise, (_LEAST_OUTLIER * sizes[0] + 4 * step) / (sizes[0] + shift))

    for weekday, errors in _by_weekday(_follow(plain, slope, gate)[1]).items():
        effects[weekday] += sum(errors) / len(errors)
    level, misses = _follow([(day, value - effects[day % 7]) for day, value in logs], slope, gate)
    middle = level + effects[0]

    variance = _variance(misses, gate)
    if step and not is_signed:
        variance = _for_counts(variance, [sizes[day % 7] for day, _ in misses], sizes[0], step, shift)
    reach = math.sqrt(variance * _staleness(logs)) * _sigmas(len(misses) - len(alike))
    low, centre, high = (shift * math.expm1(min(middle + side * reach * width, 500)) for side in (-1, 0, 1))
    least, slack = _LEAST_WIDTH * abs(centre) * width, step * width / 2 if variance > 1e-20 else 0
    ends = min(low - slack, centre - least), centre, max(high + slack, centre + least)
    low, centre, high = ends if is_signed else (max(end, 0) for end in ends)
    has_stopped = not any(value for _, value in points[-NEW_LEVEL_RUNS:])
    return Forecast(min(low, 0) if has_stopped else low, centre, high, len(logs))


def _by_weekday(points: Sequence[Point]) -> dict[int, list[float]]:
    values: dict[int, list[float]] = {}
    for day, value in points:
        values.setdefault(day % 7, []).append(value)
    return values


def _slope(points: Sequence[Point]) -> float:
    """By whole weeks, in which weekdays cancel. A new level spoils only the few that span it."""
    by_day = dict(points)
    rises = [(value - by_day[day - 7]) / 7 for day, value in points if day - 7 in by_day]
    return median(rises) if len(rises) >= 5 else 0


def _weekday_effects(points: Sequence[Point]) -> dict[int, float]:
    """Median polish of a table of weeks by weekdays."""
    effects = {weekday: median(values) for weekday, values in _by_weekday(points).items()}
    weeks: dict[int, list[float]] = {}
    for day, value in points:
        weeks.setdefault(day // 7, []).append(value - effects[day % 7])
    if len(effects) < 3:
        return effects
    levels = {week: median(values) for week, values in weeks.items()}
    levelled = _by_weekday([(day, value - levels[day // 7]) for day, value in points])
    return {weekday: median(values) for weekday, values in levelled.items()}


def _follow(points: Sequence[Point], slope: float, gate: float) -> tuple[float, list[Point]]:
    """Holt's smoothing. Gives the level on day 0, and the errors on the days that were no outliers."""
    now = points[0][0]
    level = median(value - slope * (day - now) for day, value in points[: 2 * NEW_LEVEL_RUNS - 1])
    misses: list[Point] = []
    streak: list[float] = []
    jump = 0.0
    for day, value in points:
        level += slope * (day - now)
        error, gap, now = value - level, day - now, day
        if abs(error) <= gate:
            misses.append((day, error))
            level += _LEVEL_GAIN * error
            slope += _TREND_GAIN * error / (gap or 1)
            streak = []
        elif abs(error + jump) <= gate and streak and abs(streak[-1] + jump) <= gate:
            level, jump, streak = level - jump, 0, []  # a long incident is over
        else:
            streak = [*streak, error] if streak and streak[-1] * error > 0 else [error]
            if len(streak) == NEW_LEVEL_RUNS:
                jump, streak = median(streak), []
                level += jump
    return level - slope * now, misses


def _variance(misses: Sequence[Point], gate: float) -> float:
    """The shape of the week was fitted to these days and not to the next, which will miss by more."""
    weekdays = _by_weekday(misses)
    if len(misses) <= len(weekdays):
        return (gate / _OUTLIER_SIGMAS) ** 2
    squares = sum(error * error for _, error in misses) / (len(misses) - len(weekdays))
    return squares * (1 + 1 / max(len(weekdays.get(0, ())), 1))


def _for_counts(variance: float, sizes: Sequence[float], size: float, step: float, shift: float) -> float:
    """Chance moves a quiet weekday's count by a greater part than a busy one's."""
    chance = {each: step * (each + step) / (each + shift) ** 2 for each in {size, *sizes}}
    usual = sum(chance[each] for each in sizes) / len(sizes) if sizes else chance[size]
    return variance + min(variance / usual, 1) * (chance[size] - usual)


def _staleness(points: Sequence[Point]) -> float:
    """After a gap, the level may have moved unseen."""
    usual_gap = max(later - day for (day, _), (later, _) in pairwise(points[-8:]))
    return 1 + max(-points[-1][0] - min(usual_gap, 7), 0) / 14


def _sigmas(freedom: int) -> float:
    """Student's t, nearly: a short history gives a wider band."""
    return _SIGMAS * (1 + (_SIGMAS**2 + 1) / (4 * max(freedom, 1)))
