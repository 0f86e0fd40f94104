import math
import random
from datetime import datetime, timedelta
from decimal import Decimal

import pytest

from benchmarks import usual as benchmark
from dq_task.check import PastValue
from dq_task.verdict.usual import Band, TooFewRuns, usual_band

MONDAY = datetime(2024, 1, 1, 2)
WEEK = (1, 1, 1, 1, 1, 0.5, 0.4)


def daily(values):
    """From a Monday. None is a day without a run."""
    return [
        PastValue(MONDAY + timedelta(day), Decimal(str(each))) for day, each in enumerate(values) if each is not None
    ]


def next_band(values, **options):
    return usual_band(MONDAY + timedelta(len(values)), daily(values), **options)


def unusual_days(values):
    history = daily(values)
    bands = ((today, usual_band(today.time, history[max(n - 70, 0) : n])) for n, today in enumerate(history))
    return [
        (today.time - MONDAY).days
        for today, band in bands
        if isinstance(band, Band) and not band.low <= today.value <= band.high
    ]


def shop(days, factor):
    chance = random.Random(1)
    return [round(5000 * 1.003**day * WEEK[day % 7] * factor(day) * chance.uniform(0.96, 1.04)) for day in range(days)]


def test_it_catches_planted_drops_with_few_false_alarms_unlike_the_average():
    days = benchmark.judged_days(benchmark.REPORTED, level=0.04, seeds=1)

    band, average = benchmark.score(days, lambda day: day.is_unusual), benchmark.average_at(days, 20)

    assert band.caught >= 0.95 > average.caught
    assert band.false_alarms < 0.01 < average.false_alarms


@pytest.mark.parametrize(
    "value, low, high",
    [
        ("1000", "980", "1020"),
        ("1", "0.98", "1.02"),
        ("0", "0", "0"),
        ("-7", "-7.14", "-6.86"),
        ("0.25", "0.245", "0.255"),
    ],
)
def test_a_constant_series_gets_the_narrowest_band(value, low, high):
    assert next_band([value] * 21) == Band(Decimal(low), Decimal(value), Decimal(high), 21)


def test_the_width_is_a_multiple():
    assert next_band([1000] * 21, width=2.5) == Band(950, 1000, 1050, 21)


@pytest.mark.parametrize(
    "values, found",
    [
        ([], (0, 0)),
        ([5] * 20, (20, 2)),
        ([5, *[None] * 6] * 7, (7, 7)),
        ([5] * 30 + [None] * 70, (0, 0)),
        (["1e99"] * 30, (0, 0)),
    ],
)
def test_it_says_how_few_runs_it_has(values, found):
    assert next_band(values) == TooFewRuns(*found)


def test_incidents_neither_widen_nor_move_the_band():
    incidents = {25: 0, 28: 0.5, 35: 0.5, 36: 0.5, 37: 0.5, 40: 30, 42: 0.7, 44: 0.7}
    assert unusual_days(shop(80, lambda day: incidents.get(day, 1))) == list(incidents)


@pytest.mark.parametrize("factor", [0, 0.6, 1.5, 10])
def test_a_lasting_level_is_accepted_after_seven_runs(factor):
    assert unusual_days(shop(130, lambda day: factor if day >= 50 else 1)) == list(range(50, 57))


def test_the_old_level_is_known_again_after_a_long_incident():
    assert unusual_days(shop(100, lambda day: 0.5 if 50 <= day < 62 else 1)) == [*range(50, 57), 62, 63]


def test_closed_days_and_gaps_are_no_alarm_but_an_empty_working_day_is():
    values = shop(110, lambda day: day % 7 < 5 and day != 100)
    assert unusual_days([None if 45 < day < 70 else value for day, value in enumerate(values)]) == [100]


@pytest.mark.parametrize("mean", [0.2, 1, 5, 40])
def test_small_counts_may_vary_by_chance(mean):
    chance = random.Random(2)
    counts = [sum(chance.random() < mean / 400 for _ in range(400)) for _ in range(300)]

    *false_alarms, last = unusual_days([*counts, round(mean + 10 * math.sqrt(mean) + 5)])

    assert (len(false_alarms) <= 2, last) == (True, 300)


def test_each_hour_is_compared_with_its_own_and_a_rerun_supersedes():
    hours = (MONDAY + timedelta(hours=hour, minutes=hour % 5) for hour in range(24 * 28))
    history = [PastValue(time, Decimal(100 * time.hour)) for time in hours if (time.day, time.hour) != (20, 9)]
    reruns = [PastValue(past.time, Decimal(50)) for past in history if past.time.hour == 15]
    day = MONDAY + timedelta(28)

    assert usual_band(day.replace(hour=9), history + reruns) == Band(882, 900, 918, 27)
    assert usual_band(day.replace(hour=15), history + reruns) == Band(49, 50, 51, 28)


def test_any_history_gives_an_ordered_band():
    chance = random.Random(3)
    for _ in range(500):
        kinds = chance.sample([None, 0, 1, 3, -2, 0.001, 1e-60, 1e70, -1e70, 12345.678], chance.randint(1, 4))
        band = next_band([chance.choice(kinds) for _ in range(chance.randint(21, 70))], width=chance.choice([0.1, 10]))
        assert isinstance(band, TooFewRuns) or band.low <= band.middle <= band.high
