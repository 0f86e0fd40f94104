"""Lays out one check's trend for drawing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from itertools import groupby

from dq_task.store.trends import Point
from dq_task.verdict.numbers import spell

WIDTH, HEIGHT = 640, 150
_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 16, 10, 24
_UNITS = ((10**12, "T"), (10**9, "B"), (10**6, "M"), (10**4, "k"))


@dataclass(frozen=True)
class Chart:
    """Lines and bands are SVG lists of points. A gap in the values splits them."""

    actual: list[str]
    expected: list[str]
    bands: list[str]
    dots: list[tuple[float, float, Point]]
    levels: list[tuple[float, str]]
    days: list[tuple[float, str]]
    width: int
    height: int
    left: int = _LEFT


def lay_out(points: Sequence[Point], width: int = WIDTH, height: int = HEIGHT) -> Chart:
    values = [value for point in points for value in (point.actual, point.expected, *point.band) if value is not None]
    levels = _levels(min(values, default=Decimal(0)), max(values, default=Decimal(1)))
    first, last = points[0].time, points[-1].time

    def x(time: datetime) -> float:
        share = (time - first) / (last - first) if last > first else 0.5
        return round(_LEFT + 8 + share * (width - _LEFT - _RIGHT - 16), 1)

    def y(value: Decimal | None, otherwise: Decimal = levels[0]) -> float:
        share = float(((otherwise if value is None else value) - levels[0]) / (levels[-1] - levels[0]))
        return round(height - _BOTTOM - share * (height - _TOP - _BOTTOM), 1)

    def lines(name: str) -> list[str]:
        stretches = groupby(points, lambda point: getattr(point, name) is not None)
        return [" ".join(f"{x(p.time)},{y(getattr(p, name))}" for p in some) for known, some in stretches if known]

    def band(some: list[Point]) -> str:
        upper = (f"{x(point.time)},{y(point.band[1], levels[-1])}" for point in some)
        return " ".join([*upper, *(f"{x(point.time)},{y(point.band[0])}" for point in reversed(some))])

    banded = groupby(points, lambda point: point.band != (None, None))
    form = "%m-%d" if (last - first).days > 1 else "%m-%d %H:%M"
    marked = dict.fromkeys(points[round(share * (len(points) - 1))].time for share in (0, 0.5, 1))
    return Chart(
        actual=lines("actual"),
        expected=lines("expected"),
        bands=[band(list(some)) for has_band, some in banded if has_band],
        dots=[(x(point.time), y(point.actual), point) for point in points],
        levels=[(y(level), _brief(level)) for level in levels],
        days=[(x(time), f"{time:{form}}") for time in marked if time in (first, last) or 160 < x(time) < width - 110],
        width=width,
        height=height,
    )


def _levels(low: Decimal, high: Decimal) -> list[Decimal]:
    """A few round numbers that take in both."""
    if low == high:
        low, high = min(low, Decimal(0)), max(high, Decimal(0)) or Decimal(1 if low == 0 else 0)
    rough = (high - low) / 3
    step = next(size for size in (Decimal(f"{n}e{rough.adjusted()}") for n in (1, 2, 5, 10)) if size >= rough)
    step = max(step, Decimal(1)) if low == int(low) and high == int(high) else step
    return [step * number for number in range(math.floor(low / step), math.ceil(high / step) + 1)]


def _brief(level: Decimal) -> str:
    size, unit = next((pair for pair in _UNITS if abs(level) >= pair[0]), (1, ""))
    return spell(level / (1000 if unit == "k" else size)) + unit
