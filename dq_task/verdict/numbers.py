"""Exact numbers: reading them from an engine, and writing them for people."""

import re
from decimal import Context, Decimal, Inexact, InvalidOperation
from fractions import Fraction

_NUMERIC_TEXT = re.compile(r"\s*[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,4})?\s*")
_MOST_DIGITS = 1000
_DIGITS_OF_ENDLESS_FRACTIONS = 28


class NotANumberError(ValueError):
    """Says what kind of thing the value is, but not the value, which may come from a row."""


def read_number(value: object) -> Decimal | None:
    """A float counts as its shortest spelling, so that 0.1 is one tenth."""
    if value is None:
        return None
    if isinstance(value, bool):
        raise NotANumberError("a boolean")
    if isinstance(value, str) and not _NUMERIC_TEXT.fullmatch(value):
        raise NotANumberError("text")
    if not isinstance(value, int | float | Decimal | str):
        raise NotANumberError(f"of type {type(value).__name__}")
    number = Decimal(repr(value) if isinstance(value, float) else value)
    if not number.is_finite():
        raise NotANumberError("NaN or infinite")
    if abs(number.adjusted()) > _MOST_DIGITS or len(number.as_tuple().digits) > _MOST_DIGITS:
        raise NotANumberError(f"longer than {_MOST_DIGITS} digits")
    return number


def round_half_up(value: Fraction, places: int) -> Fraction:
    rounded = Fraction(int(abs(value) * 10**places + Fraction(1, 2)), 10**places)
    return -rounded if value < 0 else rounded


def to_significant(value: Decimal, digits: int) -> Decimal:
    """A whole part with more digits keeps them all."""
    return to_decimal(round_half_up(Fraction(value), max(digits - 1 - value.adjusted(), 0)))


def to_decimal(value: Fraction, digits: int = _DIGITS_OF_ENDLESS_FRACTIONS) -> Decimal:
    """Exact, unless the decimal expansion never ends: then it has `digits` significant digits."""
    try:
        return Context(prec=4 * _MOST_DIGITS, traps=[Inexact, InvalidOperation]).divide(*value.as_integer_ratio())
    except Inexact:
        return Context(prec=digits).divide(*value.as_integer_ratio())


def spell(value: Decimal | Fraction) -> str:
    """Without an exponent or trailing zeros, and with commas from 10,000."""
    number = to_decimal(Fraction(value), digits=6)
    return f"{number:,f}" if number.adjusted() >= 4 else f"{number:f}"


def spell_beside(value: Fraction, threshold: Decimal) -> str:
    """To two places, or to as many more as show on which side of the threshold, and of zero, the value lies."""

    def sides(number: Fraction) -> tuple[bool, ...]:
        return number < Fraction(threshold), number > Fraction(threshold), number == 0

    places = 2
    while sides(round_half_up(value, places)) != sides(value):
        places += 1
    return spell(round_half_up(value, places))
