"""Holidays and exclusions: the runs that stay out of baselines, and the days on which a comparison only alerts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import NamedTuple

from dq_task.check import Check
from dq_task.days import Days
from dq_task.rules.measures import ColumnList, Query, QueryPair
from dq_task.text import Phrase

LONGEST_LAG = 3
"""An older date in a filter is the start of a period, and not the day of the data."""

_DATE = re.compile(r"(?<!\d)(\d{4})[-_/.]?(\d\d)[-_/.]?(\d\d)")


class Occasion(NamedTuple):
    """When one check ran, and on which day's data."""

    unique_code: str | None
    business_time: datetime
    data_day: date
    run_id: str | None = None
    run_name: str | None = None


@dataclass(frozen=True)
class Exclusion:
    """Of one run, or else of every run on some days of business time."""

    subject: str
    """In words."""
    reason: str
    by: str
    at: datetime
    run_id: str | None = None
    days: Days | None = None
    codes: frozenset[str] = frozenset()
    """The series that it covers, whichever file measured them."""
    run_name: str | None = None
    """It covers all of this file's checks, those added later too."""
    number: int = 0

    def covers(self, occasion: Occasion) -> bool:
        is_then = occasion.business_time.date() in self.days if self.days else occasion.run_id == self.run_id
        is_of_file = self.run_name is not None and occasion.run_name == self.run_name
        return is_then and (is_of_file or occasion.unique_code in self.codes)


@dataclass(frozen=True)
class Omissions:
    holidays: Sequence[Days] = ()
    exclusions: Sequence[Exclusion] = ()

    def __bool__(self) -> bool:
        return bool(self.holidays or self.exclusions)

    def why(self, occasion: Occasion) -> Phrase | None:
        """Why that result is in no baseline, if it is in none."""
        day = occasion.data_day
        if any(day in days for days in self.holidays):
            return Phrase(f"{day} is a holiday", f"{day} 是节假日")
        if found := next((each for each in self.exclusions if each.covers(occasion)), None):
            what = Phrase(*[f"{occasion.business_time:%Y-%m-%d}"] * 2) if found.days else Phrase("the run", "该次运行")
            return Phrase(
                f"{what.english} was excluded by {found.by} ({found.reason})",
                f"{what.chinese} 已由 {found.by} 排除（{found.reason}）",
            )
        return None

    def of(self, check: Check) -> Omissions:
        """A table's columns are the same on a holiday."""
        return Omissions((), self.exclusions) if isinstance(check.measure, ColumnList) else self

    def excuse(self, check: Check, run_name: str, time: datetime) -> Phrase | None:
        """Why this run may differ from those that it is compared with."""
        if not self or isinstance(check.measure, ColumnList):
            return None
        code, lag = check.series.unique_code if check.series else None, data_lag(check, time)
        times = (each for each in (time, check.earlier_time) if each)
        reasons = (self.why(Occasion(code, each, each.date() - lag, run_name=run_name)) for each in times)
        return next(filter(None, reasons), None)


def data_lag(check: Check, time: datetime) -> timedelta:
    """From the day of the data to that of the business time. A nightly run's filter names the day before."""
    if check.data_lag is not None:
        return timedelta(days=check.data_lag)
    measure = check.measure.actual if isinstance(check.measure, QueryPair) else check.measure
    texts = (check.table.name, check.table.filter, measure.sql if isinstance(measure, Query) else "")
    named = {"".join(parts) for text in texts for parts in _DATE.findall(text)}
    lags = (timedelta(days=days) for days in range(1, LONGEST_LAG + 1))
    return next((lag for lag in lags if f"{time - lag:%Y%m%d}" in named), timedelta(0))
