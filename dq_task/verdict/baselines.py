"""Expected values that come from history. All times are business times, in the configured zone."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from fractions import Fraction

from dq_task.check import PastValue
from dq_task.fail_when import Comparison
from dq_task.verdict.numbers import round_half_up
from dq_task.verdict.usual import WEEKS, Band


@dataclass(frozen=True)
class Baseline:
    value: Fraction
    runs: int
    band: Band | None = None


def window(comparison: Comparison, time: datetime) -> tuple[datetime, datetime]:
    """Its start belongs to it, and its end does not."""
    midnight = datetime(time.year, time.month, time.day)
    if comparison is Comparison.DAILY_AVG:
        return midnight, midnight + timedelta(days=1)
    days_back = {
        Comparison.WEEKLY_AVG: time.weekday(),
        Comparison.MONTHLY_AVG: time.day - 1,
        Comparison.LAST_7_DAYS_AVG: 7,
        Comparison.LAST_30_DAYS_AVG: 30,
        Comparison.USUAL: 7 * WEEKS,
    }
    return midnight - timedelta(days=days_back[comparison]), midnight


def without_failures_and_reruns(history: Iterable[PastValue], time: datetime) -> list[PastValue]:
    """At most one value for each other business time, so that no run is compared with itself."""
    return _latest(past for past in history if not past.failed and past.time != time.replace(tzinfo=None))


def _latest(runs: Iterable[PastValue]) -> list[PastValue]:
    return list({(past.time, past.parameters): past for past in runs}.values())


def baseline(comparison: Comparison, time: datetime, history: Iterable[PastValue]) -> Baseline | None:
    """`history` is one series, in the order in which it was recorded."""
    start, end = window(comparison, time)
    runs = [past for past in history if start <= past.time < end]
    if comparison is Comparison.DAILY_AVG:
        # Else each retry would pull the average towards the bad value, until the check passed.
        runs = [past for past in runs if not (past.failed and past.time == time.replace(tzinfo=None))]
    else:
        # A rerun after a repair supersedes the bad value.
        runs = _latest(runs)
    if not runs:
        return None
    count = sum(past.runs for past in runs)
    mean = sum(Fraction(past.value) for past in runs) / Fraction(count)
    # DolphinScheduler rounds every mean, which turns a rate of 0.004 into 0.
    return Baseline(round_half_up(mean, 2) if abs(mean) >= 1 else mean, count)
