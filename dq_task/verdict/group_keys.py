"""Spells groups' keys as text, so that they match across databases, runs and the user's lists.

Where a key is a number, a time or a truth value in any query, each of its values that can be read so is spelt so:
1, 1.00 and the text `1.0` are one group. A key that is text everywhere is compared exactly.
"""

import re
from collections.abc import Callable, Sequence
from datetime import date, datetime
from decimal import Decimal

from dq_task.check import GroupKey

_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]*)?([eE][-+]?[0-9]{1,3})?")
_TIME = re.compile(r"(\d{4})[-/]?(\d\d)[-/]?(\d\d)(?:[ T](\d\d):(\d\d)(?::(\d\d)(?:\.(\d{1,6}))?)?)?")
_TRUTHS = {"true": "true", "1": "true", "false": "false", "0": "false"}


def key_speller(rows: Sequence[Sequence[object]], width: int) -> Callable[[Sequence[object]], GroupKey]:
    """Each of `rows`, and each row to spell, starts with `width` keys."""
    spellings = [_spelling({type(row[position]) for row in rows}) for position in range(width)]
    return lambda row: tuple(
        None if value is None else spell(value.hex() if isinstance(value, bytes) else str(value))
        for spell, value in zip(spellings, row, strict=False)
    )


def _spelling(types: set[type]) -> Callable[[str], str]:
    # Numbers come last, since MySQL's truth values and days such as 20240313 are numbers too.
    kinds = ((bool, _as_truth), (date, _as_time), (int | float | Decimal, _as_number))
    return next((spell for kind, spell in kinds if any(issubclass(each, kind) for each in types)), str)


def _as_truth(text: str) -> str:
    return _TRUTHS.get(text.lower(), text)


def _as_time(text: str) -> str:
    """Midnight is its day."""
    if not (found := _TIME.fullmatch(text)):
        return text
    *parts, fraction = found.groups("0")
    year, month, day, hour, minute, second = map(int, parts)
    try:
        time = datetime(year, month, day, hour, minute, second, int(fraction.ljust(6, "0")))
    except ValueError:
        return text
    return str(time).removesuffix(" 00:00:00")


def _as_number(text: str) -> str:
    if not _NUMBER.fullmatch(text):
        return text
    digits = f"{Decimal(text) or Decimal(0):f}"  # not normalize(), which rounds to 28 digits
    return digits.rstrip("0").removesuffix(".") if "." in digits else digits
