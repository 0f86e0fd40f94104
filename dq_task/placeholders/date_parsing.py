"""Reads a time by a Java pattern as Spark does, to find out early what Spark would turn into NULL."""

import re
from datetime import datetime, timedelta

from dq_task.placeholders.date_patterns import MONTHS, Piece, split_pattern

_OFFSET = r"Z|[+-]\d\d(?::?\d\d){0,2}"
_ZONE = r"[A-Za-z][\w/+:-]*|[+-]\d\d:\d\d"


def check_parsing_pattern(pattern: str) -> None:
    _regex(split_pattern(pattern))


def parse_time(pattern: str, text: str) -> datetime:
    """The time on the clock, to the second and without its zone. Raises ValueError if `text` does not fit."""
    pieces = split_pattern(pattern)
    if match := re.fullmatch(_regex(pieces), text, re.IGNORECASE | re.ASCII):
        fields = [piece for piece in pieces if piece.symbol.isalpha()]
        try:
            return _assemble({field: value for field, value in zip(fields, match.groups(), strict=True) if value})
        except ValueError, OverflowError:
            pass
    raise ValueError(f"{text} is not a time in the format {pattern}")


def _regex(pieces: list[Piece]) -> str:
    brackets = {"[": "(?:", "]": ")?"}
    return "".join(
        f"({_field_regex(symbol, len(text))})" if symbol.isalpha() else brackets.get(symbol) or re.escape(text)
        for symbol, text in pieces
    )


def _field_regex(letter: str, width: int) -> str:
    match letter:
        case "y" if width <= 6:
            return r"\d\d" if width == 2 else rf"\d{{{width},6}}"
        case "M" | "L" if width in (3, 4):
            return "|".join(month if width == 4 else month[:3] for month in MONTHS)
        case "M" | "L" | "d" | "H" | "h" | "K" | "k" | "m" | "s" if width <= 2:
            return rf"\d{{{width},2}}"
        case "D" if width <= 3:
            return rf"\d{{{width},3}}"
        case "S" if width <= 9:
            return rf"\d{{1,{width}}}"
        case "a" if width == 1:
            return "AM|PM"
        case "X" | "x" | "Z" if width <= 5:
            return _OFFSET
        case "V" | "z" | "O" if width <= 4:
            return _ZONE
    hint = "; the year is yyyy" if letter in "Yu" else ""
    raise ValueError(f"Spark cannot read times with {letter * width} in the format{hint}")


def _assemble(values: dict[Piece, str]) -> datetime:
    numbers = {field.symbol: _number(field, value) for field, value in values.items()}
    if not (1 <= numbers.get("h", 1) <= 12 and 1 <= numbers.get("k", 1) <= 24 and numbers.get("K", 0) <= 11):
        raise ValueError
    hour_of_half_day = numbers.get("h", numbers.get("K", 0)) % 12 + numbers.get("a", 0)
    hour = numbers.get("H", numbers["k"] % 24 if "k" in numbers else hour_of_half_day)
    year, month = numbers.get("y", 1970), numbers.get("M", numbers.get("L", 1))
    time = datetime(year, month, numbers.get("d", 1), hour, numbers.get("m", 0), numbers.get("s", 0))
    if "D" not in numbers:
        return time
    by_day_of_year = time.replace(month=1, day=1) + timedelta(days=numbers["D"] - 1)
    if by_day_of_year.year != year or ("d" in numbers and by_day_of_year != time):
        raise ValueError
    return by_day_of_year


def _number(field: Piece, value: str) -> int:
    if value.isdecimal():
        return int(value) + (2000 if field.text == "yy" else 0)
    if field.symbol in "ML":
        return [month[:3] for month in MONTHS].index(value[:3].title()) + 1
    return 12 if value.upper() == "PM" else 0
