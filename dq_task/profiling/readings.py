"""Tells what a column of text really holds: dates, numbers, or values of some shape.

A column's least and greatest values say what is worth trying. Only what holds for all of its values counts.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from decimal import Decimal
from typing import Any

from sqlglot import exp

from dq_task.profiling.model import ColumnProfile, Kind, Shape
from dq_task.profiling.totals import Aggregates, extremes, only_if
from dq_task.rules import formats
from dq_task.rules.column_types import as_text, as_time
from dq_task.rules.trees import call, cast, column, count, literal, matches

UUID = Shape("UUIDs", "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
EMAIL = Shape("e-mail addresses", r"[^@\s,;]+@([^@\s,;.]+\.)+[^@\s,;.]+")
DIGITS = Shape("digits", "[0-9]+")
ISO_DATE, ISO_TIME = Shape("ISO dates", formats.DATE), Shape("ISO times", formats.TIMESTAMP)

_SHAPES = (UUID, EMAIL, Shape("URLs", r"https?://\S+"), DIGITS)
_PREFIXED_NUMBER = re.compile("([A-Za-z]{1,8}[-_]?)[0-9]+")
_MAY_BE_A_TIME = re.compile(r"(?=.{8,40}$)([12]\d{7}$|.*(?<!\d)\d{4}(?!\d))")
# A leading zero makes a code of it, as in 007. How separators are read is for the cast to say.
# With a lookahead, the embedded engine would have to match it in Python.
_MARKS = ".,' \u00a0\u202f"
_NUMBER = f"[-+]?([1-9.][0-9{_MARKS}]{{0,40}}|0([{_MARKS}][0-9{_MARKS}]{{0,39}})?)([eE][-+]?[0-9]{{1,2}})?"
_INTEGER = "[-+]?[0-9]{1,38}"


@dataclass(frozen=True)
class Reading:
    """One guess about one column."""

    aggregates: Aggregates
    """`fitting` counts the values that bear it out."""
    conclude: Callable[[Mapping[str, Any]], ColumnProfile | None]


def readings_of(each: ColumnProfile) -> Iterator[Reading]:
    """Best first."""
    if not each.values or each.kind not in (Kind.TEXT, Kind.INTEGER):
        return
    ends = (str(each.min), str(each.max))
    if each.kind is Kind.INTEGER:
        if all(re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d", end) for end in ends):
            yield _as_times(each)
        return
    if all(map(_MAY_BE_A_TIME.match, ends)):
        yield _as_times(each)
    if all(re.fullmatch(_NUMBER, end) for end in ends):
        yield _as_numbers(each)
        return
    prefixed = None if each.sensitive else _PREFIXED_NUMBER.fullmatch(ends[0])
    for shape in (*_SHAPES, *([Shape(f"{prefixed[1]} and digits", f"{prefixed[1]}[0-9]+")] if prefixed else [])):
        if all(re.fullmatch(shape.pattern, end) for end in ends):
            yield _in_shape(each, shape)


def _is_all(value: exp.Expr, pattern: str) -> exp.Expr:
    return matches(value, rf"^(?:{pattern})\z")


def _count_if(condition: exp.Expr) -> exp.Expr:
    return call("count_if", condition)


def _as_times(each: ColumnProfile) -> Reading:
    value = column(each.name)
    moment, shape = as_time(value), ISO_TIME if ":" in str(each.max) else ISO_DATE

    def conclude(found: Mapping[str, Any]) -> ColumnProfile | None:
        first: datetime = found["min"]
        last: datetime = found["max"]
        if str(each.min).isdecimal() and not 1900 <= first.year <= last.year < 2100:
            return None  # eight digits are more likely a number
        known = replace(each, mean=None, shape=shape if found["in_shape"] == each.values else None)
        if found["with_clock"]:
            return replace(known, kind=Kind.TIMESTAMP, min=first, max=last)
        return replace(known, kind=Kind.DATE, min=first.date(), max=last.date())

    with_clock = _count_if(call("contains", as_text(value), literal(":")))
    in_shape = _count_if(_is_all(as_text(value), shape.pattern))
    counts = {"fitting": count(moment), "with_clock": with_clock, "in_shape": in_shape}
    return Reading({**counts, **extremes(moment)}, conclude)


def _as_numbers(each: ColumnProfile) -> Reading:
    text = column(each.name)
    number, whole = only_if(_is_all(text, _NUMBER), cast(text, "DOUBLE")), _is_all(text, _INTEGER)
    exact = only_if(whole, cast(text, "DECIMAL(38, 0)"))

    def conclude(found: Mapping[str, Any]) -> ColumnProfile:
        if found["whole"] == each.values:
            low, high = int(found["min_exact"]), int(found["max_exact"])
            return replace(each, kind=Kind.INTEGER, min=low, max=high, mean=found["mean"])
        ends = {key: Decimal(repr(found[key])) for key in ("min", "max")}
        return replace(each, kind=Kind.NUMBER, min=ends["min"], max=ends["max"], mean=found["mean"])

    counts = {"fitting": count(number), "whole": _count_if(whole), "mean": call("AVG", number)}
    return Reading({**counts, **extremes(number), **extremes(exact, "_exact")}, conclude)


def _in_shape(each: ColumnProfile, shape: Shape) -> Reading:
    return Reading(
        {"fitting": _count_if(_is_all(column(each.name), shape.pattern))}, lambda _: replace(each, shape=shape)
    )
