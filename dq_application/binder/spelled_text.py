"""A file's text where a query takes it for a time or a number: 14.03.2024 must sort, and match, as 2024-03-14 does."""

from __future__ import annotations

import re
from collections.abc import Sequence

from dq_application.algebra.expressions import Expression, Literal, call
from dq_application.algebra.spellings import PLAIN_TIME, Spelling, complaint_about, respelled
from dq_application.algebra.types import TEXT, Type
from dq_application.errors import QueryError


def read_as(value: Expression, target: Type) -> Expression | None:
    """A file's text as a time or a number. None where a plain cast is all that it takes."""
    spelling = value.type.spelling
    if spelling is None or not (target.is_time or target.is_number):
        return None
    style = spelling.date_style if target.is_time else spelling.number_style
    return _respelled(value, spelling, style, target) if style else None


def comparable(values: Sequence[Expression]) -> list[Expression]:
    """In the plain spelling, if all are dates: constants in that spelling, or columns of a file."""
    spellings = [value.type.spelling for value in values if not _is_plain_date(value)]
    has_constant = len(spellings) < len(values)
    if not spellings or not all(spelling and (has_constant or spelling.holds_dates) for spelling in spellings):
        return list(values)
    return [_plain(value) for value in values]


def hold_numbers(*values: Expression) -> bool:
    return all(value.type.spelling and value.type.spelling.holds_numbers for value in values)


def spell_numbers_differently(*values: Expression) -> bool:
    styles = {value.type.spelling.number_style for value in values if value.type.spelling}
    return hold_numbers(*values) and len(styles) > 1


def never_skipped(value: Expression, number: Expression) -> Expression:
    """`number` is made of `value`. An aggregate would leave out, in silence, a file's text that is no number."""
    if value.type.spelling is None:
        return number
    doubt = "holds text that is no number; find it with `fits_type`, or skip it with a CAST to DOUBLE"
    complaint = Literal(complaint_about(value.type.spelling.column, doubt), TEXT)
    return call("converted_or_error", [number, value, complaint], number.type)


def _is_plain_date(value: Expression) -> bool:
    return isinstance(value, Literal) and value.type == TEXT and bool(re.fullmatch(PLAIN_TIME, value.value or ""))


def _plain(value: Expression) -> Expression:
    if isinstance(value, Literal):
        return Literal(value.value and respelled(value.value, "ymd", ""), TEXT)
    spelling = value.type.spelling
    assert spelling
    if spelling.why_no_dates:
        raise QueryError(spelling.why_no_dates)
    return _respelled(value, spelling, spelling.date_style, value.type)


def _respelled(value: Expression, spelling: Spelling, style: str, target: Type) -> Expression:
    return call("respelled", [value, Literal(style, TEXT), Literal(spelling.column, TEXT)], target)
