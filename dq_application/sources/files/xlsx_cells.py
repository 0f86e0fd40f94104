"""A cell as text: as the sheet shows it, but with dates in one spelling, and never rounded."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from openpyxl.styles.numbers import BUILTIN_FORMATS, STRIP_RE, is_date_format, is_timedelta_format
from openpyxl.utils.datetime import from_excel

# Chinese, Japanese and Korean editions have built-in formats of their own, which a file names only by number.
_BUILT_IN = {
    **BUILTIN_FORMATS,
    **dict.fromkeys((*range(27, 32), 36, *range(50, 55), 57, 58), "yyyy-mm-dd"),
    **dict.fromkeys((*range(32, 36), 55, 56), "h:mm:ss"),
}
_FIRST_OWN_FORMAT = 164
_SIGNIFICANT_DIGITS = 15
_NOT_SHOWABLE = "########"


class CellTexts:
    def __init__(self, workbook: Any, decimal_mark: str) -> None:
        self._workbook, self._decimal_mark = workbook, decimal_mark or "."
        self._writers: dict[int, Callable[[float], str]] = {}

    def text(self, value: object, style: int) -> str:
        if isinstance(value, bool):
            return str(value).upper()
        if isinstance(value, (int, float)):
            if style not in self._writers:
                self._writers[style] = self._writer(self._format(style))
            return self._writers[style](value)
        if isinstance(value, (date, time, timedelta)):
            return _moment(value, shows_clock=bool(re.search("[hs]", STRIP_RE.sub("", self._format(style)))))
        text = str(value)
        # XML cannot hold control characters, so a file spells them out.
        return re.sub("_x(00[01][0-9A-F])_", lambda code: chr(int(code[1], 16)), text) if "_x" in text else text

    def _format(self, style: int) -> str:
        number = self._workbook._cell_styles[style].numFmtId
        own = number - _FIRST_OWN_FORMAT
        return str(self._workbook._number_formats[own] if own >= 0 else _BUILT_IN.get(number, "")).lower()

    def _writer(self, number_format: str) -> Callable[[float], str]:
        codes = STRIP_RE.sub("", number_format.split(";")[0])
        if is_date_format(number_format):
            is_duration, shows_clock = is_timedelta_format(number_format), bool(re.search("[hs]", codes))
            return lambda days: self._time(days, is_duration, shows_clock)
        if re.fullmatch(r"0+(\\?[- ]0+)+|00+", codes):
            return lambda number: _code(number, codes.replace("\\", "")) or self._number(number, 0)
        places = re.search(r"\.(0+)", codes) if not re.search("%|e[+-]", codes) else None
        return lambda number: self._number(number, len(places[1]) if places else 0)

    def _number(self, number: float, fewest_places: int) -> str:
        """A sheet shows 15 digits, and beyond them a sum such as 0.1 + 0.2 has only noise."""
        digits = str(number) if isinstance(number, int) else f"{Decimal(f'{number:.{_SIGNIFICANT_DIGITS}g}'):f}"
        whole, _, fraction = digits.partition(".")
        fraction = fraction.ljust(fewest_places, "0")
        return f"{whole}{self._decimal_mark}{fraction}" if fraction else whole

    def _time(self, days: float, is_duration: bool, shows_clock: bool) -> str:
        try:
            if days < 0 and not is_duration:
                return _NOT_SHOWABLE
            return _moment(from_excel(days, self._workbook.epoch, is_duration), shows_clock)
        except (OverflowError, ValueError):
            return _NOT_SHOWABLE


def _code(number: float, mask: str) -> str:
    """Such as 007 or 010-0042. Nothing for a number that is no code."""
    if number < 0 or number % 1:
        return ""
    digits = list(str(int(number)).zfill(mask.count("0")))
    shown = [digits.pop() if mark == "0" else mark for mark in reversed(mask)]
    return "".join([*digits, *reversed(shown)])


def _moment(value: date | time | timedelta, shows_clock: bool) -> str:
    if isinstance(value, timedelta):
        hours, rest = divmod(abs(value), timedelta(hours=1))
        return f"{'-' * (value.days < 0)}{hours:02}{_moment((datetime.min + rest).time(), True)[2:]}"
    if isinstance(value, datetime) and value.time() == time() and not shows_clock:
        return str(value.date())
    return str(value).rstrip("0") if getattr(value, "microsecond", 0) else str(value)
