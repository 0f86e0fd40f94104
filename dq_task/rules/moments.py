"""Reads a column as moments, in whole seconds since 1970, however it keeps them."""

import re
from dataclasses import dataclass
from typing import Annotated

from sqlglot import exp

from dq_task.rules import formats
from dq_task.rules.column_types import as_number, as_text, as_time, has_type, is_temporal
from dq_task.rules.fields import choose, read_with
from dq_task.rules.trees import all_of, call, case, cast, column, compare, count, is_null, literal, matches, negate

_PER_SECOND = {"epoch_seconds": 1, "epoch_millis": 10**3, "epoch_micros": 10**6}
# From 2001 to 2033 the first ten digits are the seconds, whatever the unit, and no date is spelled so.
_EVIDENT_EPOCH = r"^1[0-9]{9}(?:[0-9]{3}){0,3}(?:\.[0-9]+)?\z"
_DIGITS_OF_A_TIME = r"^(?:19|20)[0-9]{12}\z"


def _time_format(text: str) -> str:
    if text.lower().startswith(("epoch", "unix")):
        return choose(text, _PER_SECOND, f"one of {', '.join(_PER_SECOND)}")
    formats.time(text)
    if not re.search("y.*d|d.*y", re.sub("'[^']*'", "", text)):
        raise ValueError("must have a year, a month and a day, as yyyy-MM-dd HH:mm has")
    return text


TimeFormat = Annotated[str, read_with(_time_format)]


@dataclass(frozen=True)
class Moments:
    """A time that names no zone is in the job's, and a date is its first moment."""

    name: str
    format: str | None

    @property
    def seconds(self) -> exp.Expr:
        """NULL for a value that cannot be read."""
        value = column(self.name)
        return case((is_temporal(value), _seconds_of(value)), otherwise=self._seconds_of_text())

    @property
    def is_unreadable(self) -> exp.Expr:
        value = column(self.name)
        is_no_time = all_of(negate(is_null(value)), is_null(self._seconds_of_text()))
        return case((is_temporal(value), exp.false()), otherwise=is_no_time)

    def is_after(self, moment: int) -> exp.Expr:
        """Never true of NULL, or of what cannot be read."""
        value = column(self.name)
        if self.format in _PER_SECOND:
            of_another = compare(as_number(value), ">=", literal((moment + 1) * _PER_SECOND[self.format]))
        else:
            of_another = compare(self._seconds_of_text(), ">", literal(moment))
        # Compared by itself, the planner turns this into a bound on the bare column.
        of_a_time = compare(_seconds_of(value), ">", literal(moment))
        return case((is_temporal(value), of_a_time), otherwise=of_another)

    def newest(self, until: int | None) -> exp.Expr:
        """An aggregate. Where it can, it converts only the greatest value, which any database can find."""
        value = column(self.name)

        def greatest(among: exp.Expr) -> exp.Expr:
            if until is None:
                return call("MAX", among)
            return call("MAX", case((negate(self.is_after(until)), among), otherwise=exp.Null()))

        if self.format in _PER_SECOND:
            of_another = self._whole_seconds(greatest(as_number(value)))
        else:
            of_another = greatest(self._seconds_of_text())
        return case((is_temporal(call("MAX", value)), _seconds_of(greatest(value))), otherwise=of_another)

    def count_unreadable(self) -> exp.Expr:
        value = column(self.name)
        if self.format in _PER_SECOND:
            return case((is_temporal(call("MAX", value)), literal(0)), otherwise=count(value) - count(as_number(value)))
        return count(case((self.is_unreadable, literal(1)), otherwise=exp.Null()))

    def _seconds_of_text(self) -> exp.Expr:
        value = column(self.name)
        if self.format in _PER_SECOND:
            return self._whole_seconds(as_number(value))
        # A double's own text has an exponent.
        whole = as_text(call("floor", cast(as_text(value), "DOUBLE")))
        text = case((has_type(value, "double"), whole), otherwise=as_text(value))
        if self.format:
            return _parsed(text, self.format)
        return case(
            (matches(text, _EVIDENT_EPOCH), cast(call("substring", text, literal(1), literal(10)), "BIGINT")),
            (matches(text, _DIGITS_OF_A_TIME), _parsed(text, "yyyyMMddHHmmss")),
            otherwise=_seconds_of(as_time(value)),
        )

    def _whole_seconds(self, epoch: exp.Expr) -> exp.Expr:
        assert self.format
        per_second = literal(_PER_SECOND[self.format])
        return call("floor", exp.Div(this=cast(epoch, "DOUBLE"), expression=per_second))


def _seconds_of(time: exp.Expr) -> exp.Expr:
    return call("unix_seconds", cast(time, "TIMESTAMP"))


def _parsed(text: exp.Expr, pattern: str) -> exp.Expr:
    return call("to_unix_timestamp", text, literal(pattern))
