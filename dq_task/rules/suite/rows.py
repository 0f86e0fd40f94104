"""Rules that judge each row by itself."""

from __future__ import annotations

from datetime import date, datetime, time
from decimal import Decimal
from typing import Annotated

from pydantic import Field, model_validator

from dq_task.check import Wording
from dq_task.rules import predicates
from dq_task.rules.fields import NOT_EMPTY, Bound, Choice, Condition, Regex, WholeNumber
from dq_task.rules.measures import (
    BrokenCondition,
    MatchingRows,
    Measure,
)
from dq_task.rules.rule import (
    QUOTED_LENGTH,
    ColumnRule,
    Rule,
    empty_values_of,
    mismatches_of,
    rows_having,
)
from dq_task.rules.trees import any_of, column, is_null
from dq_task.text import Phrase, one_line, shorten


class NotNull(ColumnRule):
    """Flags NULL. Empty text is not flagged."""

    name, title, dimension = "not_null", Phrase("Not NULL", "空值检查"), "completeness"

    def measure(self) -> Measure:
        return MatchingRows(is_null(column(self.column)))

    def wording(self) -> Wording:
        return rows_having(f"no {self.column}", f"{self.column} 为 NULL")


class NotEmpty(ColumnRule):
    """Flags NULL and `''`, but not a space or 0."""

    name, title, dimension = "not_empty", Phrase("Not empty", "无值检查"), "completeness"

    def measure(self) -> Measure:
        return MatchingRows(predicates.is_empty(column(self.column)))

    def wording(self) -> Wording:
        return empty_values_of(self.column)


class Matches(ColumnRule):
    """Flags values in which a regex matches nowhere. NULL is not flagged."""

    name, title, suits = "matches", Phrase("Matches a regex", "正则表达式匹配检查"), ("text",)
    pattern: Regex = Field(description="A Java regex. Anchor it with `^…$` to match the whole value")

    def measure(self) -> Measure:
        return MatchingRows(predicates.lacks_match(column(self.column), self.pattern))

    def wording(self) -> Wording:
        return mismatches_of(self.column, self.pattern)


class OneOf(ColumnRule):
    """Flags values that are not in a list. NULL is not flagged."""

    name, title = "one_of", Phrase("One of a list", "枚举值检查")
    values: Annotated[list[Choice], NOT_EMPTY] = Field(
        description="The values that are allowed. Unquoted numbers compare as numbers, and text exactly"
    )

    def measure(self) -> Measure:
        return MatchingRows(predicates.is_none_of(column(self.column), self.values))

    def wording(self) -> Wording:
        values = shorten(", ".join(map(str, self.values)), QUOTED_LENGTH)
        return rows_having(f"{self.column} other than {values}", f"{self.column} 不在 {values} 之中")


class Length(ColumnRule):
    """Flags values that have too few or too many characters. It needs `min`, `max` or both. NULL is not flagged."""

    name, title, suits = "length", Phrase("Length", "长度检查"), ("text",)
    min: WholeNumber | None = Field(None, description="The least length that is allowed")
    max: WholeNumber | None = Field(None, description="The greatest length that is allowed")

    @model_validator(mode="after")
    def _has_a_range(self) -> Length:
        _check_range(self.min, self.max)
        return self

    def measure(self) -> Measure:
        limits = [(operator, limit) for operator, limit in (("<", self.min), (">", self.max)) if limit is not None]
        return MatchingRows(any_of(*(predicates.has_length(column(self.column), *limit) for limit in limits)))

    def wording(self) -> Wording:
        english, chinese = _within(self.min, self.max)
        return rows_having(f"{self.column} whose length is not {english}", f"{self.column} 长度不满足{chinese}")


class Between(ColumnRule):
    """Flags values outside the bounds, NaN and unreadable text. It needs `min`, `max` or both. NULL is not flagged.

    A time kept as text or as a number starts with its year: `2024-03-14 09:30`, `2024/3/14`, `20240314`.
    """

    name, title, suits = "between", Phrase("Within a range", "值范围检查"), ("number", "time")
    min: Bound | None = Field(None, description="The least number, date or time that is allowed")
    max: Bound | None = Field(None, description="The greatest that is allowed. A date allows that whole day")

    @model_validator(mode="after")
    def _has_a_range(self) -> Between:
        _check_range(self.min, self.max)
        return self

    def measure(self) -> Measure:
        value, low, high = column(self.column), self.min, self.max
        if isinstance(low, date) or isinstance(high, date):
            assert not isinstance(low, Decimal) and not isinstance(high, Decimal)
            return MatchingRows(predicates.is_outside_times(value, low, high))
        return MatchingRows(predicates.is_outside_numbers(value, low, high))

    def wording(self) -> Wording:
        english, chinese = _within(self.min, self.max)
        return rows_having(f"{self.column} that is not {english}", f"{self.column} 不满足{chinese}")


class RowCondition(Rule):
    """Flags rows that make a SQL condition false. A row that makes it NULL is not flagged."""

    name, title = "condition", Phrase("Row condition", "行条件检查")
    sql: Condition = Field(
        description="What is true of a good row. On a database it is that database's own SQL, and on files Spark SQL"
    )

    def measure(self) -> Measure:
        return BrokenCondition(self.sql)

    def wording(self) -> Wording:
        shown = shorten(one_line(self.sql), QUOTED_LENGTH)
        return Wording(f"{{}} row breaks {shown}", f"{{}} rows break {shown}", f"{{}} 行不满足 {shown}")


RULES = (NotNull, NotEmpty, Matches, OneOf, Length, Between, RowCondition)


def _check_range(low: int | Decimal | date | None, high: int | Decimal | date | None) -> None:
    if low is None and high is None:
        raise ValueError("needs min, max or both")
    if low is None or high is None:
        return
    if isinstance(low, date) and isinstance(high, date):
        is_reversed = _moment(low, time.min) > _moment(high, time.max)
    elif isinstance(low, date) or isinstance(high, date):
        raise ValueError("min and max must both be numbers, or both be dates or times")
    else:
        is_reversed = low > high
    if is_reversed:
        raise ValueError(f"min, {low}, is above max, {high}")


def _moment(bound: date, time_of_day: time) -> datetime:
    return bound if isinstance(bound, datetime) else datetime.combine(bound, time_of_day)


def _within(low: object, high: object) -> Phrase:
    """Said with "not", this is also true of a value that cannot be read."""
    if low is None:
        return Phrase(f"{high} or {'earlier' if isinstance(high, date) else 'less'}", f"“至多 {high}”")
    if high is None:
        return Phrase(f"{low} or {'later' if isinstance(low, date) else 'more'}", f"“至少 {low}”")
    if low == high:
        return Phrase(str(low), f"“等于 {low}”")
    return Phrase(f"between {low} and {high}", f"“介于 {low} 与 {high} 之间”")
