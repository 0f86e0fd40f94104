"""The checks to suggest for one column: one on its missing values, and one on the others."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from dq_task.profiling.column_roles import (
    ENOUGH_ROWS,
    has_fixed_length,
    is_category,
    is_identifier,
    is_key,
    may_be_key,
    may_grow,
)
from dq_task.profiling.margins import rounded_up, tolerated_percent
from dq_task.profiling.model import ColumnProfile, Kind, Profile
from dq_task.profiling.quoting import Bare, has_placeholder, regex_for
from dq_task.profiling.readings import ISO_DATE, ISO_TIME, UUID

Keys = dict[str, Any]

_DIGITS_OF_A_PHONE = 10
_GROWTH = 1000
_WIDEST_BOUND = 30
"""In digits on either side of the point."""


@dataclass(frozen=True)
class Advice:
    check: Keys
    reason: str = ""


def column_key(name: str) -> str:
    """A suite trims a name, and takes backticks around it for quotes."""
    return f"`{name.replace('`', '``')}`" if name != name.strip() or name.startswith("`") else name


@dataclass(frozen=True)
class ColumnAdviser:
    column: ColumnProfile
    profile: Profile

    def advice(self) -> Iterator[Advice]:
        if not self.column.values:
            return
        is_its_key = is_key(self.column, self.profile)
        yield from self._missing(may_be_strict=is_its_key or self.profile.rows >= ENOUGH_ROWS)
        if is_its_key:
            yield self._advise("unique")
        elif may_be_key(self.column):
            yield self._advise("unique", "drop on_failure if it is a key", on_failure="alert")
        if is_category(self.column):
            yield self._category()
        elif self.column.kind is Kind.TEXT:
            yield from self._text()
        elif self.column.kind.is_number:
            yield from self._numbers()
        elif self.column.kind.is_time:
            yield from self._times()

    def _missing(self, may_be_strict: bool) -> Iterator[Advice]:
        column, rows = self.column, self.profile.rows
        rule = "not_empty" if column.type == "string" else "not_null"
        percent = tolerated_percent(column.missing, rows)
        if may_be_strict and not column.missing:
            # Spaces sort first, so a blank value would be the least.
            is_never_blank = column.kind is Kind.TEXT and not column.sensitive and column.min[0] > " "
            yield self._advise(rule, **({"trim": Bare("true")} if is_never_blank else {}))
        elif percent < 100:
            yield self._advise(rule, fail_when=Bare(f"share > {percent}%"))
        elif column.values >= ENOUGH_ROWS:
            yield self._advise(rule, fail_when=Bare("share >= 100%"))
        if may_be_strict and column.empties and not column.nulls:
            yield self._advise("not_null")

    def _category(self) -> Advice:
        values = sorted(value for value, _ in self.column.commonest)
        # Values yet to be seen are about as common as those seen just once (Good and Turing's estimate).
        rare = sum(size == 1 for value, size in self.column.commonest if value)
        limit, reason = self._tolerating(rare), "other rare values may turn up" * bool(rare)
        if self.column.kind is Kind.INTEGER:
            numbers = sorted({int(value) for value in values if value})
            return self._advise("one_of", reason, values=[*numbers, *[""] * ("" in values)], **limit)
        if any(map(has_placeholder, values)):
            return self._advise("matches", reason, pattern=rf"^(?:{'|'.join(map(regex_for, values))})\z", **limit)
        return self._advise("one_of", reason, values=values, **limit)

    def _text(self) -> Iterator[Advice]:
        column = self.column
        assert column.max_length and column.distinct
        shape = column.shape if column.values >= ENOUGH_ROWS else None
        if shape:
            pattern = f"(?:{shape.pattern})?" if column.empties else shape.pattern
            yield self._advise("matches", pattern=rf"^{pattern}\z")
        if has_fixed_length(column) and shape is not UUID:
            yield self._advise("length", min=column.max_length, max=column.max_length)
        elif not shape:
            is_never_empty = column.nulls and not column.empties and column.values >= ENOUGH_ROWS
            longest = rounded_up(max(4 * column.max_length, 20 if column.distinct >= ENOUGH_ROWS else 100))
            shortest: Keys = {"min": 1} if is_never_empty else {}
            yield self._advise("length", **shortest, max=longest)

    def _numbers(self) -> Iterator[Advice]:
        column = self.column
        if column.is_recognised and column.kind is Kind.INTEGER:
            yield self._advise("fits_type", type="integer", **self._tolerating(column.empties))
            if has_fixed_length(column) and (column.max_length or 0) >= _DIGITS_OF_A_PHONE:
                yield from self._text()
                return
        if column.sensitive or column.min is None:
            return
        low, high = Decimal(str(column.min)), Decimal(str(column.max))
        if not (low.is_finite() and high.is_finite()):
            return
        reach, grows = max(high, -low), may_grow(column)
        has_enough = column.values >= ENOUGH_ROWS
        bounds: Keys = {"min": int(has_enough and low >= 1 and is_identifier(column))} if low >= 0 else {}
        if reach and abs(reach.adjusted()) < _WIDEST_BOUND and has_enough:
            # Where one value already dwarfs the mean, tomorrow's greatest may dwarf today's.
            has_long_tail = low >= 0 and column.mean is not None and high > 10 * column.mean
            limit = rounded_up(reach * (_GROWTH if grows else 20 if has_long_tail else 3))
            bounds = {"min": -limit, **bounds, "max": limit}
        if bounds:
            reason = "with room to grow" * (grows and "max" in bounds)
            yield self._advise("between", reason, **bounds, **self._tolerating(column.empties + column.not_finite))

    def _times(self) -> Iterator[Advice]:
        if self.column.shape in (ISO_DATE, ISO_TIME):
            yield self._advise("fits_type", type=self.column.kind.value, **self._tolerating(self.column.empties))
        if self.column.sensitive:
            return
        first, last = (day_of(end) for end in (self.column.min, self.column.max))
        ahead, today = (last - self.profile.time.date()).days, self.profile.time.date()
        first = min(first, today)
        year = first.year - max(1, (min(last, today).year - first.year + 1) // 2)
        # A limit in 1970 or before would let through the commonest wrong time.
        bounds: Keys = {"min": f"{max(year, 1971) if first.year > 1971 else year}-01-01"} if year > 1800 else {}
        if ahead < 36_500:  # else it stands for never
            bounds["max"] = f"$[yyyy-MM-dd+{7 if ahead <= 0 else int(rounded_up(2 * ahead + 30))}]"
        if bounds:
            yield self._advise("between", **bounds, **self._tolerating(self.column.empties))

    def _tolerating(self, found: int) -> Keys:
        percent = min(tolerated_percent(found, self.profile.rows), 100)
        return {"fail_when": Bare("share >= 100%" if percent == 100 else f"share > {percent}%")} if found else {}

    def _advise(self, rule: str, reason: str = "", **keys: Any) -> Advice:
        return Advice({"rule": rule, "column": column_key(self.column.name), **keys}, reason)


def day_of(time: date) -> date:
    return time.date() if isinstance(time, datetime) else time
