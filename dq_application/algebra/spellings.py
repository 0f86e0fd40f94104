"""Dates and numbers as people write them in CSV files and sheets, and the way from there to the plain spelling.

A column stays the text that it is. Only where a query takes it for a time or a number is it respelled. The steps are
regular expressions that mean the same in Python and in Java, so that both engines follow the one list.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from dq_application.errors import QueryError

DATE_ORDERS = ("dmy", "mdy", "ymd")
DECIMAL_MARKS = (".", ",")
UNKNOWN_ORDER, UNKNOWN_MARK = "date", "number"
PLAIN_TIME = r"\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?"
RESPELLED_TIME = "[0-9]{4}-[0-9]{2}-[0-9]{2}( [0-9]{2}:[0-9]{2}:[0-9]{2})?"
"""No step would change it."""

Step = tuple[str, str]

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"({'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_CLOCK = r"(?:(?: +|T)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?(?:[ap]m|Z|[+-]\d\d:?\d\d))?)?"
_YEAR_LAST = r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})"
_SHORT_YEAR = rf"\d\d?(?:/\d\d?/|-\d\d?-|\.\d\d\.|[- ]{_MONTH}[- ])\d\d(?!\d)"
_ABOVE_12 = r"(?:1[3-9]|[23]\d)"
_DAY_FIRST, _MONTH_FIRST = rf" *{_ABOVE_12}[-/.]\d\d?[-/.]\d{{4}}", rf" *\d\d?[-/.]{_ABOVE_12}[-/.]\d{{4}}"
_EITHER_FIRST = r" *0?([1-9]|1[0-2])[-/.](?!0?\1\D)(?:0?[1-9]|1[0-2])[-/.]\d{4}"
_SPREADSHEET_DAY = r"[2-6]\d{4}(?:[.,]\d+)?"
_USUAL_DATES = (rf"\d{{4}}-\d\d-\d\d{_CLOCK}", r"\d{8}")
_TO_YEAR_FIRST: tuple[Step, ...] = (
    (r"(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?", "$1-$2-$3"),
    (r"((?:19|20)\d\d)([01]\d)([0-3]\d)", "$1-$2-$3"),
    (rf"(\d\d?)[- ]{_MONTH}[- ](\d{{4}})", "$3-$2-$1"),
    (rf"{_MONTH} (\d\d?),? (\d{{4}})", "$3-$1-$2"),
)
# A replacement cannot compute. So this table is appended to the text, where later steps look ahead for their answer.
_TABLE = "".join(
    [f"|{name}={number:02}" for number, name in enumerate(_MONTHS, 1)]
    + [f"|{hour % 12 or 12:02}{'am' if hour < 12 else 'pm'}={hour:02}" for hour in range(24)]
)
_TO_PLAIN: tuple[Step, ...] = (
    (r"(?<=\d)(?:T| +)(?=\d\d?:)", " "),
    (r"(?<=[- ])(\d)(?!\d)", "0$1"),
    (r"( \d\d:\d\d)(?!:)", "$1:00"),
    (r"(\S) *$", f"$1{_TABLE}"),
    (r"^(\d{4}-)([a-z]{3})(?=.*\|\2=(\d\d))", "$1$3"),
    (r" (\d\d)(:[\d:.]+) ?([ap]m)(?=.*\|\1\3=(\d\d))", " $4$2"),
    (r"\|.*", ""),
)
_SPACES = " \u00a0\u202f'"
_WITH_POINT = rf"[1-9]\d{{0,2}}(?:[,{_SPACES}]\d{{3}})+(?:\.\d+)?"
_WITH_COMMA = rf"(?:[1-9]\d{{0,2}}(?:[.{_SPACES}]\d{{3}})+|\d+)(?:,\d+)?"
_STRAY_POINT: Step = (rf"^(?! *[-+]?{_WITH_COMMA} *$).+", "")
"""Beside a decimal comma, 12.50 is no number. As 12.5, it would hide that 1.250 in its column was misread."""


@dataclass(frozen=True)
class Style:
    """Its patterns ignore letter case. Text of another shape is left as it is."""

    shape: str
    steps: tuple[Step, ...]
    doubts: tuple[tuple[str, str], ...] = ()
    """For texts that start in a way that could mean two things: what to say of their column."""


def _dates(*year_last: Step, doubts: tuple[tuple[str, str], ...] = ()) -> Style:
    days = (*_TO_YEAR_FIRST, *year_last)
    shapes = [*(pattern for pattern, _ in days), *([_SHORT_YEAR] if doubts else [])]
    steps = (*((f"^ *{pattern}", plain) for pattern, plain in days), *_TO_PLAIN)
    return Style(f" *(?:{'|'.join(shapes)}){_CLOCK} *", steps, doubts)


def _numbers(grouped: str, *steps: Step, doubts: tuple[tuple[str, str], ...] = ()) -> Style:
    """Accountants write -5 as (5) or 5-, and typesetters with a sign of their own."""
    digits = rf"(?:{grouped}|\d+(?:\.\d+)?)"
    signs = (r"^ *\(?(.*)[-)] *$", "-$1"), ("−", "-")
    return Style(rf" *(?:[-+−]?{digits}|\({digits}\)|{digits}-) *", (*signs, *steps), doubts)


STYLES = {
    "ymd": _dates(),
    "dmy": _dates((_YEAR_LAST, "$3-$2-$1")),
    "mdy": _dates((_YEAR_LAST, "$3-$1-$2")),
    UNKNOWN_ORDER: _dates(
        (f"(?={_DAY_FIRST}){_YEAR_LAST}", "$3-$2-$1"),
        (_YEAR_LAST, "$3-$1-$2"),
        doubts=(
            (
                _EITHER_FIRST,
                "holds a date that, like 01/02/2024, may have the day or the month first; "
                "give the datasource its `date_order`: dmy or mdy, or ymd if this is no date",
            ),
            (
                f" *{_SHORT_YEAR}",
                "holds a date whose year has two digits; save it with four, "
                "or give the datasource a `date_order` to take it for no date",
            ),
        ),
    ),
    ".": _numbers(_WITH_POINT, (f"[,{_SPACES}]", "")),
    ",": _numbers(_WITH_COMMA, _STRAY_POINT, (f"[.{_SPACES}]", ""), (",", ".")),
    UNKNOWN_MARK: _numbers(
        f"(?=.*,)(?:{_WITH_POINT}|{_WITH_COMMA})",
        doubts=(
            (
                ".*,",
                'holds a number with a comma, like 1,234 or 1,5; give the datasource its `decimal_mark`, "," or "."',
            ),
        ),
    ),
}


class Spelling:
    """How one column writes dates and numbers: as the options say, or else as its first values prove."""

    def __init__(self, column: str, sample: Sequence[str], date_order: str = "", decimal_mark: str = "") -> None:
        self.column = column
        self._sample, self._date_order, self._decimal_mark = sample, date_order, decimal_mark

    @cached_property
    def date_style(self) -> str:
        if self._date_order:
            return self._date_order
        if self._sample and not self.holds_dates:
            return "ymd"  # among words, a stray 1/2/2024 is no reason to stop
        proven = [order for order, start in (("dmy", _DAY_FIRST), ("mdy", _MONTH_FIRST)) if self._count(f"{start}.*")]
        return proven[0] if len(proven) == 1 else UNKNOWN_ORDER

    @cached_property
    def number_style(self) -> str:
        """Nothing for a column of words."""
        if self._decimal_mark:
            return self._decimal_mark
        if self._sample and not self._is_mostly(rf"[-+−()\d.,e{_SPACES}]+"):
            return ""
        is_point_proven = self._count(rf"(?=.*,.*\.)-?{_WITH_POINT}") and not self._count(
            rf"(?=.*,)-?(?!{_WITH_POINT}$){_WITH_COMMA}"
        )
        return "." if is_point_proven else UNKNOWN_MARK

    @cached_property
    def holds_dates(self) -> bool:
        return self._is_mostly(STYLES[UNKNOWN_ORDER].shape)

    @cached_property
    def holds_unusual_dates(self) -> bool:
        """They are neither all like 2024-03-14 nor all like 20240314, so their text may sort and match otherwise."""
        dates = self._count(STYLES[UNKNOWN_ORDER].shape)
        return self.holds_dates and all(self._count(usual) < dates for usual in _USUAL_DATES)

    @cached_property
    def holds_numbers(self) -> bool:
        return not self.holds_dates and self._is_mostly("|".join(STYLES[mark].shape for mark in DECIMAL_MARKS))

    @cached_property
    def why_no_dates(self) -> str:
        """A complaint, if it holds what its author may take for dates and we cannot."""
        if self._is_mostly(_SPREADSHEET_DAY):
            doubt = "holds numbers like 45365, which may be a spreadsheet's days; format them as dates"
        elif self._is_mostly(f" *{_SHORT_YEAR}{_CLOCK} *"):
            doubt = "holds dates whose year has two digits; format them with four"
        else:
            return ""
        return complaint_about(self.column, f"{doubt} and save it again")

    def _is_mostly(self, pattern: str) -> bool:
        return 2 * self._count(pattern) >= len(self._sample) > 0

    def _count(self, pattern: str) -> int:
        return sum(1 for value in self._sample if _compiled(pattern).fullmatch(value))


@lru_cache(maxsize=1 << 14)
def respelled(text: str, style_name: str, column: str) -> str:
    style = STYLES[style_name]
    if not _compiled(style.shape).fullmatch(text):
        return text
    for start, doubt in style.doubts:
        if _compiled(start).match(text):
            raise QueryError(complaint_about(column, doubt))
    for pattern, replacement in style.steps:
        text = _compiled(pattern).sub(_in_python(replacement), text)
    return text


def complaint_about(column: str, doubt: str) -> str:
    return f"the column {column} {doubt}"


@lru_cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII | re.IGNORECASE)


@lru_cache
def _in_python(replacement: str) -> str:
    return re.sub(r"\$(\d)", r"\\g<\1>", replacement)
