from datetime import datetime
from decimal import Decimal
from fractions import Fraction

import pytest

from dq_task.check import PastValue
from dq_task.fail_when import Comparison
from dq_task.verdict.baselines import Baseline, baseline, window
from tests.dq_task.made_up import THURSDAY


def past(time, value, **details):
    return PastValue(datetime.fromisoformat(f"2024-03-{time}"), Decimal(value), **details)


@pytest.mark.parametrize(
    "comparison, start, end",
    [
        (Comparison.DAILY_AVG, "2024-03-14", "2024-03-15"),
        (Comparison.WEEKLY_AVG, "2024-03-11", "2024-03-14"),
        (Comparison.MONTHLY_AVG, "2024-03-01", "2024-03-14"),
        (Comparison.LAST_7_DAYS_AVG, "2024-03-07", "2024-03-14"),
        (Comparison.LAST_30_DAYS_AVG, "2024-02-13", "2024-03-14"),
    ],
)
def test_windows(comparison, start, end):
    assert window(comparison, THURSDAY) == (datetime.fromisoformat(start), datetime.fromisoformat(end))


def test_a_window_has_its_start_but_not_its_end():
    history = [past("10 23:59:59", 900), past("11 00:00", 5), past("13 23:59:59", 6), past("14 00:00", 900)]
    assert baseline(Comparison.WEEKLY_AVG, THURSDAY, history) == Baseline(Fraction("5.5"), 2)


def test_monday_has_no_weekly_baseline():
    assert baseline(Comparison.WEEKLY_AVG, THURSDAY.replace(day=11), [past("10 09:00", 1), past("11 01:00", 1)]) is None


def test_a_rerun_supersedes_the_run_with_the_same_time_and_parameters():
    history = [
        past("12 02:00", 10, parameters="a"),
        past("12 02:00", 100, parameters="b"),
        past("12 02:00", 120, parameters="a"),
    ]
    assert baseline(Comparison.WEEKLY_AVG, THURSDAY, history) == Baseline(110, 2)


def test_the_daily_average_takes_every_run_but_failed_ones_of_the_same_time():
    history = [
        past("14 01:00", 1, failed=True),
        past("14 01:00", 2),
        past("14 09:30", 900, failed=True),
        past("14 09:30", 3),
        past("14 23:00", 4),
    ]
    assert baseline(Comparison.DAILY_AVG, THURSDAY, history) == Baseline(Fraction("2.5"), 4)


@pytest.mark.parametrize(
    "values, mean",
    [(["1", "1.01"], "1.01"), (["-1", "-1.01"], "-1.01"), (["9", "10", "10"], "9.67"), (["0.003", "0.005"], "0.004")],
)
def test_a_mean_is_rounded_half_up_unless_it_is_below_one(values, mean):
    history = [past("14 01:00", value) for value in values]
    assert baseline(Comparison.DAILY_AVG, THURSDAY, history).value == Fraction(mean)
