"""Sorts two samples of a column into the same few buckets, and says how far apart they are."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import NamedTuple

RARE = "(rare values)"

_MOST_RANGES = 10
_FEWEST_ROWS = 10
"""Of a value that gets a bucket to itself, and of a range."""
_OWN_BUCKET_SHARE = 0.01
_OWN_RANGE_SHARE = 0.1
_LEAST_SHARE = 0.0001
"""Stands for none, whose logarithm is infinite."""
_ONE_IN_10_000 = 3.72
"""In standard deviations."""


class Slice(NamedTuple):
    least: float
    most: float
    rows: int


class Cut(NamedTuple):
    """Just before a number, or just after it."""

    number: float
    is_after: bool


@dataclass(frozen=True)
class Sample:
    """Rows that are neither among its `values` nor in its `slices` hold rare values."""

    rows: int
    values: Counter[str | None]
    slices: Sequence[Slice]

    @classmethod
    def pooled(cls, samples: Sequence[Sample]) -> Sample:
        values: Counter[str | None] = Counter()
        for sample in samples:
            values.update(sample.values)
        return cls(sum(each.rows for each in samples), values, [part for each in samples for part in each.slices])

    @property
    def numbers(self) -> int:
        return sum(part.rows for part in self.slices)

    def common_values(self) -> Iterator[str | None]:
        fewest = max(_FEWEST_ROWS, _OWN_BUCKET_SHARE * self.rows)
        return (value for value, rows in self.values.items() if rows >= fewest or value is None)

    def rows_between(self, cuts: Sequence[Cut]) -> list[float]:
        below = (sum(_rows_before(cut, part) for part in self.slices) for cut in cuts)
        return [end - start for start, end in pairwise([0, *below, self.numbers])]


@dataclass(frozen=True)
class Bucket:
    label: str | None
    now: float
    usual: float
    """Like `now`, a count of rows. A slice that a cut runs through is shared out."""
    index: float
    """Its part of the population stability index."""


@dataclass(frozen=True)
class Shift:
    buckets: Sequence[Bucket]
    chance: float
    """An index that samples of these sizes from one population exceed about once in 10,000 times."""

    @property
    def index(self) -> float:
        return sum(bucket.index for bucket in self.buckets)

    @property
    def beyond_chance(self) -> float:
        return max(self.index - self.chance, 0)

    def moved(self) -> list[Bucket]:
        """The buckets that account for the index, the greatest part first."""
        least = self.index / len(self.buckets) / 2
        return sorted((bucket for bucket in self.buckets if bucket.index > least), key=lambda bucket: -bucket.index)


def shift_between(now: Sample, usual: Sample) -> Shift:
    cuts = _cuts(usual, ranges=min(max(min(now.numbers, usual.numbers) // _FEWEST_ROWS, 2), _MOST_RANGES))
    values = list(dict.fromkeys([*usual.common_values(), *now.common_values()]))

    def sizes(sample: Sample) -> list[float]:
        common = [sample.values[value] for value in values]
        return [*sample.rows_between(cuts), *common, sample.rows - sample.numbers - sum(common)]

    labels = [*(_range(*ends) for ends in pairwise([None, *cuts, None])), *values, RARE]
    filled = [row for row in zip(labels, sizes(now), sizes(usual), strict=True) if row[1] or row[2]]

    def share(rows: float, sample: Sample) -> float:
        return max((rows + 0.5) / (sample.rows + 0.5 * len(filled)), _LEAST_SHARE)

    buckets = []
    for label, rows, usual_rows in filled:
        ours, theirs = share(rows, now), share(usual_rows, usual)
        buckets.append(Bucket(label, rows, usual_rows, (ours - theirs) * math.log(ours / theirs)))
    return Shift(buckets, (1 / now.rows + 1 / usual.rows) * _chi_squared_bound(len(buckets) - 1))


def _cuts(usual: Sample, ranges: int) -> list[Cut]:
    """Into ranges of about as many rows each. A very common number is a range by itself."""
    slices, total = sorted(usual.slices, key=lambda part: part.most), usual.numbers
    passed = (rows * ranges // total for rows in accumulate(part.rows for part in slices))
    steps = zip(slices, pairwise([0, *passed]), strict=True)
    cuts = {Cut(part.most, True) for part, (before, after) in steps if before < min(after, ranges - 1)}
    points: Counter[float] = Counter()
    for part in slices:
        points[part.least] += part.rows * (part.least == part.most)
    common = (number for number, rows in points.items() if rows >= max(_FEWEST_ROWS, _OWN_RANGE_SHARE * total))
    return sorted(cuts | {Cut(number, is_after) for number in common for is_after in (False, True)})


def _rows_before(cut: Cut, part: Slice) -> float:
    if part.least == part.most:
        return part.rows * (Cut(part.least, True) <= cut)
    # Halves, since the span of two doubles may be more than a double.
    return part.rows * min(max((cut.number / 2 - part.least / 2) / (part.most / 2 - part.least / 2), 0), 1)


def _range(start: Cut | None, end: Cut | None) -> str:
    if start and end and start.number == end.number:
        return f"{start.number:.12g}"
    above = start and f"{'>' if start.is_after else '>='} {start.number:.12g}"
    below = end and f"{'<=' if end.is_after else '<'} {end.number:.12g}"
    return " and ".join(filter(None, [above, below])) or "(numbers)"


def _chi_squared_bound(freedom: int) -> float:
    """By Wilson and Hilferty's approximation."""
    if not freedom:
        return 0
    variance = 2 / (9 * freedom)
    return freedom * (1 - variance + _ONE_IN_10_000 * math.sqrt(variance)) ** 3
