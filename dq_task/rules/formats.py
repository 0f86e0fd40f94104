"""Regular expressions for the texts that spell a value of some type, or a time in some pattern.

Casts forgive much, and each database forgives something else. A regex is strict, and means the same everywhere.
"""

import calendar
import re
from collections.abc import Iterable, Mapping

from dq_application.sql.calendar_days import LEAP_YEAR, REAL_DAY

INTEGER = "[-+]?[0-9]+"
NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
DATE = REAL_DAY

_HOUR, _SIXTY = "(?:[01][0-9]|2[0-3])", "[0-5][0-9]"
_OFFSET = "[-+](?:0[0-9]|1[0-8])"
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_TOKEN = re.compile(r"(([A-Za-z])\2*)|'((?:[^']|'')+)'|('')|(.)", re.DOTALL)
_MISTAKEN = {"Y": "y, the year", "D": "d, the day of the month"}
_MOST_CHARACTERS = 100

TIMESTAMP = rf"{DATE}(?:[ T]{_HOUR}:{_SIXTY}(?::{_SIXTY}(?:\.[0-9]{{1,9}})?)?(?:Z| ?{_OFFSET}(?::?{_SIXTY})?)?)?"


def _in_any_case(words: Iterable[str]) -> str:
    return _either("".join(f"[{letter.upper()}{letter.lower()}]" for letter in word) for word in words)


def _either(choices: Iterable[str]) -> str:
    return f"(?:{'|'.join(choices)})"


BOOLEAN = _either(["[01]", _in_any_case(["true", "false"])])

_CLOCK = {
    "HH": _HOUR,
    "H": "(?:[01]?[0-9]|2[0-3])",
    "hh": "(?:0[1-9]|1[0-2])",
    "h": "(?:0?[1-9]|1[0-2])",
    **dict.fromkeys(("mm", "ss"), _SIXTY),
    **dict.fromkeys(("m", "s"), "[0-5]?[0-9]"),
    **{"S" * digits: f"[0-9]{{{digits}}}" for digits in range(1, 10)},
    "a": _in_any_case(["am", "pm"]),
    "X": f"(?:Z|{_OFFSET}(?:{_SIXTY})?)",
    "XX": f"(?:Z|{_OFFSET}{_SIXTY})",
    "XXX": f"(?:Z|{_OFFSET}:{_SIXTY})",
    "Z": _OFFSET + _SIXTY,
}


def _days(years: tuple[str, str], months: Iterable[int], padded: str, plain: str = "") -> dict[str, str]:
    numbers = list(months)
    return {
        **dict(zip(("yyyy", "yy"), years, strict=True)),
        "MM": _either(f"{number:02}" for number in numbers),
        "M": _either(f"0?{number}" if number < 10 else str(number) for number in numbers),
        "MMM": _in_any_case(_MONTHS[number - 1][:3] for number in numbers),
        "MMMM": _in_any_case(_MONTHS[number - 1] for number in numbers),
        "dd": f"(?:{padded})",
        "d": f"(?:{plain or padded})",
    }


_ANY_YEAR = ("[0-9]{4}", "[0-9]{2}")
# Every real day is of one of these kinds, so the fields may stand in any order.
_KINDS_OF_DAY = (
    _days(_ANY_YEAR, range(1, 13), "0[1-9]|1[0-9]|2[0-8]", "0?[1-9]|1[0-9]|2[0-8]"),
    _days(_ANY_YEAR, (1, *range(3, 13)), "29|30"),
    _days(_ANY_YEAR, (month for month in range(1, 13) if calendar.monthrange(2001, month)[1] == 31), "31"),
    _days((f"(?:{LEAP_YEAR})", "(?:[02468][048]|[13579][26])"), (2,), "29"),
)


def decimal(precision: int, scale: int) -> str:
    """The numbers that such a column holds unchanged. Zeros before and after them do not count."""
    fraction, whole = f"[0-9]{{0,{scale}}}0*" if scale else "0*", precision - scale
    whole_part = f"(?:0+|0*[1-9][0-9]{{0,{whole - 1}}})" if whole else "0+"
    return rf"[-+]?(?:{whole_part}(?:\.{fraction})?|\.{f'[0-9]{{1,{scale}}}0*' if scale else '0+'})"


def time(pattern: str) -> str:
    """For a pattern of Java's DateTimeFormatter. Raises ValueError."""
    if len(pattern) > _MOST_CHARACTERS:
        raise ValueError(f"has more than {_MOST_CHARACTERS} characters")
    fields = [token[1] for token in _TOKEN.finditer(pattern) if token[1]]
    known = {**_CLOCK, **_KINDS_OF_DAY[0]}
    if unknown := next((field for field in fields if field not in known), None):
        if unknown[0] in _MISTAKEN:
            raise ValueError(f"has {unknown}, where you probably mean {_MISTAKEN[unknown[0]]}")
        raise ValueError(f"has {unknown}, which is no known field of a time; put plain letters in single quotes")
    letters = [field[0] for field in fields]
    if not letters:
        raise ValueError("has no field of a time; write it like yyyy-MM-dd HH:mm:ss")
    if len(set(letters)) < len(letters) or ("m" in letters and "d" in letters and "M" not in letters):
        raise ValueError("has a field twice, or the wrong one: MM is the month, and mm the minute")
    kinds = _KINDS_OF_DAY if "d" in letters else _KINDS_OF_DAY[:1]
    return _either(_spelled(pattern, {**_CLOCK, **kind}) for kind in kinds)


def _spelled(pattern: str, fields: Mapping[str, str]) -> str:
    pieces, depth = [], 0
    for letters, _, quoted, quote, other in _TOKEN.findall(pattern):
        depth += (other == "[") - (other == "]")
        if other == "'" or depth < 0:
            raise ValueError(f"has a {other} without its partner")
        text = quoted.replace("''", "'") or quote[:1] or other
        pieces.append(fields[letters] if letters else {"[": "(?:", "]": ")?"}.get(other) or _escaped(text))
    if depth:
        raise ValueError("has a [ without its partner")
    return "".join(pieces)


def _escaped(text: str) -> str:
    return re.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", text)
