"""Quartz's cron, which starts with the second and counts Sunday as 1, and the way to it from crontab's five fields."""

import re
from typing import NamedTuple

from dq_task.errors import InputError

_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_TERM = re.compile(r"(?:\*|(?=/)|(?P<first>\w+)(?:-(?P<last>\w+))?)(?:/(?P<step>[0-9]{1,4}))?", re.ASCII)
# Quartz passes over a step that follows a name, in silence, and fails on a range from a name to a number.
_MISREAD_NAME = re.compile(r"[A-Z]/|[A-Z]{3}-[0-9]|[0-9]-[A-Z]")


class _Span(NamedTuple):
    first: int
    last: int
    step: int


class _Field(NamedTuple):
    title: str
    low: int
    high: int
    names: tuple[str, ...] = ()
    special: str = ""
    """A pattern for what else the whole field may be."""

    def spans(self, text: str) -> list[_Span]:
        return [] if re.fullmatch(self.special, text) else [self._span(term) for term in text.split(",")]

    def numbers(self, text: str) -> list[int]:
        """A range such as FRI-MON goes round the end."""
        size = self.high - self.low + 1
        found = {
            self.low + (number - self.low) % size
            for first, last, step in self.spans(text)
            for number in range(first, last + 1 + (size if last < first else 0), step)
        }
        return sorted(found)

    def listed(self, text: str) -> str:
        return ",".join(map(str, self.numbers(text)))

    def _span(self, term: str) -> _Span:
        found = _TERM.fullmatch(term)
        if not found or not 1 <= (step := int(found["step"] or 1)) <= self.high:
            raise self._wrong(term)
        if not found["first"]:
            return _Span(self.low, self.high, step)
        first = self._number(found["first"])
        return _Span(
            first, self._number(found["last"]) if found["last"] else self.high if found["step"] else first, step
        )

    def _number(self, word: str) -> int:
        if word in self.names:
            return self.low + self.names.index(word)
        if not (re.fullmatch("[0-9]{1,4}", word) and self.low <= int(word) <= self.high):
            raise self._wrong(word)
        return int(word)

    def _wrong(self, text: str) -> ValueError:
        return ValueError(f"'{text}' does not fit the {self.title}, which runs from {self.low} to {self.high}")


FIELDS = (
    _Field("second", 0, 59),
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _Field("day of the month", 1, 31, special=r"\?|L(-([12]?[0-9]|30))?W?|([12]?[1-9]|[123]0|31)W"),
    _Field("month", 1, 12, _MONTHS),
    _Field("day of the week", 1, 7, _WEEKDAYS, rf"\?|L|([1-7]|{'|'.join(_WEEKDAYS)})(L|#[1-5])"),
    _Field("year", 1970, 2199),
)
_CRONTAB_WEEKDAY = _Field("day of the week", 0, 7, _WEEKDAYS)


def quartz_cron(text: str) -> str:
    fields = text.upper().split()
    try:
        if len(fields) == 5 and "?" not in fields:
            fields = _from_crontab(*fields)
        check_fields(fields)
    except ValueError as error:
        raise InputError(f"--cron '{text}': {error}") from None
    return " ".join(fields)


def check_fields(fields: list[str]) -> None:
    """Raises ValueError."""
    if len(fields) not in (6, 7):
        raise ValueError("write Quartz's '0 30 2 * * ?', with the second first, or crontab's '30 2 * * *'")
    for field, value in zip(FIELDS, fields, strict=False):
        spans = field.spans(value)
        if _MISREAD_NAME.search(value):
            raise ValueError(
                f"Quartz cannot read names with a step or a number: for '{value}' write {field.listed(value)}"
            )
        if field.title == "year" and any(span.last < span.first for span in spans):
            raise ValueError(f"in '{value}', the earlier year must come first")
    if (fields[3] == "?") == (fields[5] == "?"):
        raise ValueError("Quartz needs ? as either the day of the month or the day of the week: '0 30 2 * * ?'")


def _from_crontab(minute: str, hour: str, day: str, month: str, weekday: str) -> list[str]:
    if _MISREAD_NAME.search(month):
        month = FIELDS[4].listed(month)
    if weekday == "*":
        return ["0", minute, hour, day, month, "?"]
    if day != "*":
        raise ValueError("Quartz takes a day of the month or a day of the week, not both")
    days = {
        number % 7
        for first, last, step in _CRONTAB_WEEKDAY.spans(weekday)
        for number in range(first, last + (1 if first <= last else 8), step)
    }
    return ["0", minute, hour, "?", month, ",".join(_WEEKDAYS[number] for number in sorted(days))]
