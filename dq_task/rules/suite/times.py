"""Rules on whether rows arrive in time."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any

from pydantic import Field, model_validator
from sqlglot import exp

from dq_task.check import Wording
from dq_task.durations import spell_seconds
from dq_task.fail_when import FailWhen, Formula, Operator
from dq_task.rules.fields import Column, Seconds, Truth, read_bound, read_with
from dq_task.rules.measures import Aggregate, MatchingRows, Measure
from dq_task.rules.moments import Moments, TimeFormat
from dq_task.rules.rule import ColumnRule, rows_having
from dq_task.rules.trees import any_of, case, compare, literal
from dq_task.text import Phrase


class TimeRule(ColumnRule):
    dimension, suits = "timeliness", ("time", "text", "number")

    format: TimeFormat | None = Field(
        None,
        description="How text or a number keeps the time: a Java pattern, `epoch_seconds`, `epoch_millis` or "
        "`epoch_micros`. Not needed for times that start with the year, with or without a zone, or for epoch numbers "
        "from 2001 to 2033. A pattern with `yy`, `hh`, `MMMM`, a zone or an optional part needs Spark",
    )

    def moments(self) -> Moments:
        return Moments(self.column, self.format)


class Freshness(TimeRule):
    """Measures the age of the newest row at the business time, in whole seconds. NULL is skipped.

    So are rows after the business time: a backfill sees the table as it was, and one date in 2099 cannot keep it fresh
    for ever. With no row left the check fails. A value that is no time is an error.

    A time that names no zone is in the `timezone` of dq.yaml. A date counts as its first moment, so yesterday's is 26
    hours old at 02:00.
    """

    name, title = "freshness", Phrase("Freshness", "新鲜度检查")
    max_age: Seconds | None = Field(
        None, description="The greatest age that passes: `90s`, `30m`, `6h`, `2d`. Without it, give a `fail_when`"
    )
    skip_later: Truth = Field(
        True,
        description="Whether rows after the business time are skipped. With `false` their age is 0, which suits "
        "a column that each load stamps with its own clock",
    )

    @model_validator(mode="before")
    @classmethod
    def _has_one_limit(cls, keys: Any) -> Any:
        other = next((key for key in ("of", "fail_when") if keys.get(key) is not None), None)
        if other and keys.get("max_age") is not None:
            raise ValueError(f"max_age would be ignored beside {other}")
        return keys

    @classmethod
    def measuring_keys(cls) -> list[str]:
        return ["column", "format", "skip_later"]

    def measure(self) -> Measure:
        now, moments = int(self._scope.placeholders.time.timestamp()), self.moments()
        age: exp.Expr = exp.Sub(this=literal(now), expression=moments.newest(now if self.skip_later else None))
        if not self.skip_later:
            age = case((compare(age, "<", literal(0)), literal(0)), otherwise=age.copy())
        return Aggregate(age, unreadable=moments.count_unreadable(), wanted="readable time")

    def fails_when(self, measure: Measure) -> FailWhen | None:
        if self.max_age is None:
            return None
        return FailWhen(Formula.ACTUAL, Operator.GREATER, Decimal(self.max_age), is_duration=True)

    def wording(self) -> Wording:
        if not self.skip_later:
            english = f"at the business time the newest {self.column} is {{}} old"
            return Wording(english, english, f"最新的 {self.column} 距业务时间 {{}}", is_duration=True)
        english = f"the newest {self.column} up to the business time is {{}} old"
        lacking = Phrase(
            f"no {self.column} is at or before the business time, which always fails; "
            "skip_later: false counts later rows",
            f"没有不晚于业务时间的 {self.column}，一律判为失败；如需计入更晚的行，请设置 skip_later: false",
        )
        chinese = f"截至业务时间，最新的 {self.column} 已过去 {{}}"
        return Wording(english, english, chinese, is_duration=True, lacking=lacking)


def _deadline(text: str) -> datetime:
    try:
        deadline = read_bound(text)
    except ValueError:
        deadline = None
    if not isinstance(deadline, datetime):
        raise ValueError(f"must be a day and a time, such as '$[yyyy-MM-dd] 06:00', not {text or 'empty'}")
    return deadline


class LateRows(TimeRule):
    """Flags rows whose arrival time, `column`, is after a `deadline`, or more than `max_delay` after `since`.

    A value that is no time is flagged too. NULL is not. Times are read as for `freshness`, in whole seconds.
    """

    name, title = "late_rows", Phrase("Late rows", "及时性检查")
    deadline: Annotated[datetime | None, read_with(_deadline)] = Field(
        None, description="The last time that is not late, such as `'$[yyyy-MM-dd] 06:00'`"
    )
    since: Column | None = Field(None, description="The column from which the delay is counted")
    max_delay: Seconds | None = Field(None, description="The longest delay that is not late: `90s`, `30m`, `6h`, `2d`")
    since_format: TimeFormat | None = Field(None, description="Like `format`, for `since`")

    @model_validator(mode="after")
    def _has_a_limit(self) -> LateRows:
        if (self.since is None) != (self.max_delay is None) or (self.since_format and not self.since):
            raise ValueError("since and max_delay go together: the column to count from, and the longest delay")
        if not (self.deadline or self.since):
            raise ValueError("needs a deadline, or since and max_delay")
        return self

    def measure(self) -> Measure:
        arrival = self.moments()
        faults = [arrival.is_unreadable]
        if self.deadline:
            deadline = self.deadline.replace(tzinfo=self._scope.placeholders.time.tzinfo)
            faults.append(arrival.is_after(int(deadline.timestamp())))
        if self.since and self.max_delay is not None:
            start = Moments(self.since, self.since_format)
            delay = exp.Sub(this=arrival.seconds, expression=start.seconds)
            faults += [compare(delay, ">", literal(self.max_delay)), start.is_unreadable]
        return MatchingRows(any_of(*faults))

    def wording(self) -> Wording:
        limits = [Phrase(f"by {self.deadline}", f"{self.deadline} 之前")] if self.deadline else []
        if self.max_delay is not None:
            delay = spell_seconds(self.max_delay)
            limits.append(Phrase(f"within {delay.english} of {self.since}", f"{self.since} 之后 {delay.chinese}内"))
        english, chinese = zip(*limits, strict=True)
        return rows_having(
            f"{self.column} that is not {' and '.join(english)}", f"{self.column} 不在 {'且 '.join(chinese)}"
        )


RULES = (Freshness, LateRows)
