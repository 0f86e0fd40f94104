"""Datavines' metrics that count rows or values of one column, with its definitions and its names for their keys."""

from datetime import datetime
from decimal import Decimal
from typing import Annotated, ClassVar

from pydantic import ValidationInfo, field_validator, model_validator
from sqlglot import exp

from dq_application.sql.parsing import SPARK, sqlglot_name
from dq_task.check import Wording
from dq_task.placeholders.date_formatting import format_time
from dq_task.placeholders.date_parsing import parse_time
from dq_task.rules import predicates
from dq_task.rules.column_types import as_text, as_time
from dq_task.rules.datavines_values import Computed, EnumList, Limit, PastedRegex, TimeFormat, java_pattern
from dq_task.rules.fields import WholeNumber, choose, read_with
from dq_task.rules.measures import BrokenCondition, MatchingRows, Measure, RepeatedValues
from dq_task.rules.rule import (
    QUOTED_LENGTH,
    ColumnRule,
    empty_values_of,
    mismatches_of,
    repeated_values_of,
    rows_having,
)
from dq_task.rules.trees import (
    COMPARISONS,
    all_of,
    any_of,
    call,
    column,
    compare,
    count,
    is_null,
    literal,
    matches,
    negate,
    verbatim,
)
from dq_task.text import shorten

Comparator = Annotated[str, read_with(lambda text: choose(text, COMPARISONS, "a comparator"))]


class Counting(ColumnRule):
    are_flaws: ClassVar[bool | None] = None
    """Whether what it counts is bad in itself, or good in itself. With None, only the job's comparison can tell."""

    @property
    def value(self) -> exp.Expr:
        return column(self.column)

    def _within(self, low: exp.Expr | None, value: exp.Expr, high: exp.Expr | None) -> Measure:
        """Counted in the source's own SQL."""
        limits = [compare(value, operator, limit) for operator, limit in ((">=", low), ("<=", high)) if limit]
        return BrokenCondition(negate(all_of(*limits)).sql(sqlglot_name(self._scope.grammar)))

    @property
    def _as_written(self) -> exp.Expr:
        return self.value if self._scope.grammar == SPARK else exp.column(self.column)


class Null(Counting):
    name, dimension, are_flaws = "column_null", "completeness", True

    def measure(self) -> Measure:
        return MatchingRows(is_null(self.value))

    def wording(self) -> Wording:
        return rows_having(f"no {self.column}", f"{self.column} 为 NULL")


class NotNull(Counting):
    name, are_flaws = "column_not_null", False

    def measure(self) -> Measure:
        return MatchingRows(negate(is_null(self.value)))

    def wording(self) -> Wording:
        return rows_having(f"a value in {self.column}", f"{self.column} 不为 NULL")


class Blank(Counting):
    name, dimension, are_flaws = "column_blank", "completeness", True

    def measure(self) -> Measure:
        return MatchingRows(predicates.is_empty(self.value))

    def wording(self) -> Wording:
        return empty_values_of(self.column)


class InEnums(Counting):
    name = "column_in_enums"
    enum_list: EnumList

    def measure(self) -> Measure:
        return MatchingRows(negate(self._is_unlisted))

    def wording(self) -> Wording:
        return rows_having(f"{self.column} among {self._shown}", f"{self.column} 在 {self._shown} 之中")

    @property
    def _is_unlisted(self) -> exp.Expr:
        return any_of(is_null(self.value), predicates.is_none_of(self.value, self.enum_list))

    @property
    def _shown(self) -> str:
        return shorten(", ".join(map(str, self.enum_list)), QUOTED_LENGTH)


class NotInEnums(InEnums):
    name = "column_not_in_enums"

    def measure(self) -> Measure:
        return MatchingRows(self._is_unlisted)

    def wording(self) -> Wording:
        name, values = self.column, self._shown
        return rows_having(f"{name} NULL or other than {values}", f"{name} 为 NULL 或不在 {values} 之中")


class MatchRegex(Counting):
    name = "column_match_regex"
    regexp: PastedRegex

    def measure(self) -> Measure:
        return MatchingRows(matches(self.value, self.regexp))

    def wording(self) -> Wording:
        shown = shorten(self.regexp, QUOTED_LENGTH)
        return rows_having(f"{self.column} matching {shown}", f"{self.column} 匹配 {shown}")


class MatchNotRegex(MatchRegex):
    name = "column_match_not_regex"

    def measure(self) -> Measure:
        return MatchingRows(predicates.lacks_match(self.value, self.regexp))

    def wording(self) -> Wording:
        return mismatches_of(self.column, self.regexp)


class Length(Counting):
    name = "column_length"
    comparator: Comparator
    length: WholeNumber

    def measure(self) -> Measure:
        return MatchingRows(predicates.has_length(self.value, self.comparator, self.length))

    def wording(self) -> Wording:
        test = f"{self.comparator} {self.length}"
        return rows_having(f"{self.column} with a length {test}", f"{self.column} 长度 {test}")


class ValueBetween(Counting):
    name = "column_value_between"
    min: Limit | None = None
    max: Limit | None = None

    @model_validator(mode="after")
    def _limits_are_alike(self) -> ValueBetween:
        kinds = {type(limit) for limit in (self.min, self.max) if limit is not None}
        if len(kinds) > 1 and Computed not in kinds:
            raise ValueError("min and max must both be numbers, both be times or both be text")
        return self

    def measure(self) -> Measure:
        value, low, high = self.value, self.min, self.max
        if isinstance(low, Computed) or isinstance(high, Computed):
            return self._within(_in_sql(low), self._as_written, _in_sql(high))
        if low is None and high is None:
            return MatchingRows(exp.true())
        if isinstance(low, Decimal | None) and isinstance(high, Decimal | None):
            is_outside = predicates.is_outside_numbers(value, low, high)
        elif isinstance(low, datetime | None) and isinstance(high, datetime | None):
            is_outside = predicates.is_outside_times(value, low, high)
        else:
            limits = [(operator, literal(str(limit))) for operator, limit in (("<", low), (">", high)) if limit]
            is_outside = any_of(*(compare(as_text(value), *limit) for limit in limits))
        return MatchingRows(negate(any_of(is_null(value), is_outside)))

    def wording(self) -> Wording:
        return _from_to(self.column, self.min, self.max)


class Freshness(Counting):
    """Times are compared as the format prints them, so `%Y-%m-%d` takes in the deadline's whole day."""

    name, dimension = "freshness", "timeliness"
    datetime_format: TimeFormat
    begin_time: Limit
    deadline_time: Limit

    @field_validator("begin_time", "deadline_time")
    @classmethod
    def _is_a_time(cls, limit: object, info: ValidationInfo) -> object:
        if isinstance(limit, datetime | Computed) or "datetime_format" not in info.data:
            return limit
        digits = {8: "yyyyMMdd", 14: "yyyyMMddHHmmss"}.get(len(str(limit))) if isinstance(limit, Decimal) else None
        return parse_time(digits or java_pattern(info.data["datetime_format"]), str(limit))

    def measure(self) -> Measure:
        begin, end, pattern = self.begin_time, self.deadline_time, java_pattern(self.datetime_format)
        if isinstance(begin, datetime) and isinstance(end, datetime):
            printed = call("date_format", as_time(self.value), literal(pattern))
            first, last = (literal(format_time(pattern, time)) for time in (begin, end))
            return MatchingRows(all_of(compare(printed, ">=", first), compare(printed, "<=", last)))
        own_pattern = literal(pattern if self._scope.grammar == SPARK else self.datetime_format)
        times = (_in_sql(begin), self._as_written, _in_sql(end))
        first, printed, last = (call("DATE_FORMAT", time, own_pattern) for time in times if time)
        return self._within(first, printed, last)

    def wording(self) -> Wording:
        pattern = java_pattern(self.datetime_format)
        times = (self.begin_time, self.deadline_time)
        return _from_to(self.column, *(format_time(pattern, t) if isinstance(t, datetime) else t for t in times))


class Unique(Counting):
    """A lone NULL is a value that is seen once."""

    name, dimension, are_flaws = "column_unique", "uniqueness", False

    def measure(self) -> Measure:
        return RepeatedValues((self.value,), size=count(), are_bad=False)

    def wording(self) -> Wording:
        name = self.column
        return Wording(f"{{}} value of {name} is unique", f"{{}} values of {name} are unique", f"{{}} 个 {name} 值唯一")


class Duplicate(Counting):
    name, dimension, are_flaws = "column_duplicate", "uniqueness", True

    def measure(self) -> Measure:
        return RepeatedValues((self.value,), size=count(self.value))

    def wording(self) -> Wording:
        return repeated_values_of(self.column)


COUNTING_METRICS = (
    *(Null, NotNull, Blank, InEnums, NotInEnums, MatchRegex, MatchNotRegex),
    *(Length, ValueBetween, Freshness, Unique, Duplicate),
)


def _in_sql(limit: Decimal | datetime | str | Computed | None) -> exp.Expr | None:
    if isinstance(limit, Computed):
        return exp.Paren(this=verbatim(limit.sql))
    return None if limit is None else literal(limit if isinstance(limit, Decimal) else str(limit))


def _from_to(name: str, low: object, high: object) -> Wording:
    start, end = ("…" if limit is None else shorten(str(limit), QUOTED_LENGTH) for limit in (low, high))
    return rows_having(f"{name} from {start} to {end}", f"{name} 在 {start} 至 {end} 之间")
