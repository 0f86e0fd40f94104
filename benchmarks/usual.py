"""How well `expected: usual` and the 7-day average find planted drops: `python -m benchmarks.usual`.

The band's constants were chosen on `--tuning`, which has other seeds and other families of series.
"""

import argparse
import itertools
import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from decimal import Decimal

from dq_task.check import PastValue
from dq_task.fail_when import Comparison
from dq_task.verdict.baselines import baseline
from dq_task.verdict.usual import Band, usual_band

DAYS, FIRST_JUDGED = 140, 28
DROP = 0.3
USUAL_THRESHOLD = 20
NOISE_LEVELS = (0.01, 0.03, 0.05, 0.06, 0.07, 0.08, 0.10)

Noise = Callable[[random.Random], Iterator[float]]
"""Its standard deviation is 1."""


def _independent(draw: Callable[[random.Random], float]) -> Noise:
    return lambda chance: (draw(chance) for _ in itertools.count())


def _lingering(memory: float) -> Noise:
    def noise(chance: random.Random) -> Iterator[float]:
        value = chance.gauss(0, 1)
        while True:
            yield (value := memory * value + math.sqrt(1 - memory**2) * chance.gauss(0, 1))

    return noise


def _student(freedom: int) -> Noise:
    return _independent(
        lambda chance: chance.gauss(0, 1) * math.sqrt((freedom - 2) / chance.gammavariate(freedom / 2, 2))
    )


@dataclass(frozen=True)
class Families:
    first_seed: int
    weeks: Sequence[Sequence[float]]
    trends: Sequence[Callable[[int], float]]
    noises: dict[str, Noise]


TUNING = Families(
    0,
    weeks=((1, 1, 1, 1, 1, 0.7, 0.7), (0.9, 1, 1, 1, 1.1, 1.3, 1.2)),
    trends=(lambda day: 1, lambda day: 1.004**day, lambda day: 1 - day / 500),
    noises={
        "normal": _independent(lambda chance: chance.gauss(0, 1)),
        "Laplace": _independent(lambda chance: (chance.expovariate(1) - chance.expovariate(1)) / math.sqrt(2)),
        "lingering": _lingering(0.3),
    },
)
REPORTED = Families(
    1_000_000,
    weeks=((1,) * 7, (1, 1.05, 1.05, 1, 0.9, 0.35, 0.3), (0.8, 0.8, 0.85, 0.9, 1.2, 1.7, 1.5), (2, 1, 1, 1, 1, 1, 0.6)),
    trends=(
        lambda day: 1,
        lambda day: 1 + day / 100,
        lambda day: 0.996**day,
        lambda day: 1 + 0.15 * math.sin(day / 29),
    ),
    noises={
        "normal": _independent(lambda chance: chance.gauss(0, 1)),
        "heavy tails": _student(5),
        "skewed": _independent(lambda chance: (chance.gammavariate(8, 1) - 8) / math.sqrt(8)),
        "lingering": _lingering(0.6),
    },
)


@dataclass(frozen=True)
class Day:
    is_drop: bool
    is_unusual: bool
    deviation: float
    """From the 7-day average, in percent and with its sign."""


@dataclass(frozen=True)
class Score:
    caught: float
    false_alarms: float

    def __str__(self) -> str:
        return f"{self.caught:.1%} / {self.false_alarms:.2%}"


def judged_days(families: Families, level: float, seeds: int, kind: str | None = None) -> list[Day]:
    noises = [noise for name, noise in families.noises.items() if kind in (None, name)]
    cases = itertools.product(families.weeks, families.trends, noises, range(seeds))
    return [
        day
        for seed, (week, trend, noise, _) in enumerate(cases, families.first_seed)
        for day in _judged(_series(random.Random(seed), week, trend, noise, level))
    ]


def score(days: Sequence[Day], fails: Callable[[Day], bool]) -> Score:
    drops, healthy = ([fails(day) for day in days if day.is_drop is kind] for kind in (True, False))
    return Score(sum(drops) / len(drops), sum(healthy) / len(healthy))


def average_at(days: Sequence[Day], threshold: int, only_drops: bool = False) -> Score:
    return score(days, lambda day: (-day.deviation if only_drops else abs(day.deviation)) > threshold)


def _series(
    chance: random.Random, week: Sequence[float], trend: Callable[[int], float], noise: Noise, level: float
) -> Iterator[tuple[float, PastValue]]:
    """Each day's value, and the factor of its incident. One starts on 4% of days and lasts up to three."""
    size, start = 10 ** chance.uniform(3, 7), datetime(2024, 1, 1, 2) + timedelta(days=chance.randrange(7))
    incident: list[float] = []
    for day, error in zip(range(DAYS), noise(chance), strict=False):
        factor, time = incident.pop() if incident else 1, start + timedelta(days=day)
        if factor == 1 and chance.random() < 0.04:
            incident = [chance.choice((1 - DROP,) * 5 + (0, 0.5, 2))] * chance.choice((1, 1, 1, 2, 3))
        if chance.random() > 0.02:  # else it did not run
            value = size * week[time.weekday()] * trend(day) * max(1 + level * error, 0) * factor
            yield factor, PastValue(time, Decimal(round(value)))


def _judged(series: Iterator[tuple[float, PastValue]]) -> Iterator[Day]:
    """Every day stays in the history, incidents too, and neither method is told which they were."""
    history: list[PastValue] = []
    for factor, today in series:
        if len(history) >= FIRST_JUDGED and factor in (1, 1 - DROP):
            band, average = (
                usual_band(today.time, history),
                baseline(Comparison.LAST_7_DAYS_AVG, today.time, history[-7:]),
            )
            is_unusual = isinstance(band, Band) and not band.low <= today.value <= band.high
            deviation = 100 * (float(today.value) / float(average.value) - 1) if average and average.value else 0
            yield Day(factor != 1, is_unusual, deviation)
        history.append(today)


def _row(label: str, days: Sequence[Day]) -> str:
    scores = {
        (limit, only_drops): average_at(days, limit, only_drops)
        for limit in range(2, 100, 2)
        for only_drops in (False, True)
    }
    best = max(scores.values(), key=lambda each: each.caught - each.false_alarms)
    cells = (label, score(days, lambda day: day.is_unusual), scores[USUAL_THRESHOLD, False], best)
    return "| " + " | ".join(map(str, cells)) + " |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="use the families that the constants were chosen on")
    parser.add_argument("--seeds", type=int, default=6, help="series for each weekday shape, trend and kind of noise")
    options = parser.parse_args()
    families = TUNING if options.tuning else REPORTED
    print(f"| Noise | `usual` | Average, `deviation > {USUAL_THRESHOLD}%` | Average, at its best |\n|---|---|---|---|")
    for level in NOISE_LEVELS:
        days = judged_days(families, level, options.seeds)
        print(_row(f"{level:.0%}", days), flush=True)
    for kind in families.noises:
        print(_row(f"5%, {kind}", judged_days(families, 0.05, options.seeds, kind)), flush=True)
    print(_row("5%, no weekday pattern", judged_days(replace(families, weeks=families.weeks[:1]), 0.05, options.seeds)))
    drops = sum(day.is_drop for day in days)
    print(
        f"Drops caught / false alarms. Each level of noise has {drops:,} drops and {len(days) - drops:,} healthy days."
    )


if __name__ == "__main__":
    main()
