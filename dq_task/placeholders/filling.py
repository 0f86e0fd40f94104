"""Replaces `${name}` first, recursively and as plain text, and then `$[time]`."""

import re
from calendar import monthrange
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from dq_application.errors import nearest
from dq_application.job.shards import is_sharded
from dq_task.placeholders.times import render_time

MAX_LENGTH = 1_000_000
MAX_DEPTH = 20

SYSTEM_DATES = {
    "system.biz.date": "$[yyyyMMdd-1]",
    "system.biz.curdate": "$[yyyyMMdd]",
    "system.datetime": "$[yyyyMMddHHmmss]",
}

# After a backslash, `$` is a regex's dollar sign: `\$[0-9a-f]+`.
NAME_PLACEHOLDER = re.compile(r"(?<!\\)\$\{([^${}]+)\}")
_TIME = re.compile(r"(?<!\\)\$\[([^$\]]+)\]")
_DATE_VALUE = re.compile(r"(\d{4})([-/]?)(0[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])([ T]?\d\d(:?\d\d){0,2}[\d.:+Z-]*)?")

Faults = dict[str, str]
"""What is wrong with each placeholder that was left standing."""


@dataclass(frozen=True)
class Placeholders:
    """Every method raises ValueError, in words for the user."""

    time: datetime
    parameters: Mapping[str, str]
    used: set[str] = field(default_factory=set)
    """The names that were looked up so far."""

    def including(self, values: Mapping[str, str]) -> Placeholders:
        return replace(self, parameters={**self.parameters, **values})

    def shifted(self, shift: Callable[[datetime], datetime]) -> Placeholders:
        """For another business time. Parameters that are days move with it."""

        def moved(name: str, value: str) -> str:
            day = _day(value)
            if not day or not self._is_date(name):
                return value
            other = shift(datetime(int(day[1]), int(day[3]), int(day[4])))
            return f"{other:%Y}{day[2]}{other:%m}{day[2]}{other:%d}{day[5] or ''}"

        return Placeholders(shift(self.time), {name: moved(name, value) for name, value in self.parameters.items()})

    def fill(self, text: str, essential: Callable[[str], str] = str) -> str:
        """A wrong placeholder is forgiven if `essential` drops it from the filled text, as it may drop comments."""
        faults: Faults = {}
        text = self._expand(text, faults, keep=lambda name: False)
        text = _TIME.sub(lambda match: self._render(match, faults), text)
        try:
            text = essential(text)
        except ValueError:
            if not faults:
                raise
        if complaints := [complaint for placeholder, complaint in faults.items() if placeholder in text]:
            raise ValueError(" ".join(complaints))
        return text

    def timeless(self, text: str) -> str:
        """`text` as it reads on every day: parameters are filled in, unless they are dates, and times are not."""
        return self._expand(text, {}, keep=self._is_date)

    def used_values(self) -> dict[str, str]:
        """The parameters that were looked up so far, other than times."""
        values = {name: self.timeless(self.parameters[name]) for name in sorted(self.used & self.parameters.keys())}
        return {name: value for name, value in values.items() if not self._is_date(name) and not _TIME.fullmatch(value)}

    def _is_date(self, name: str) -> bool:
        value = self.parameters.get(name, "")
        # Digits may well be an id, so only a date or a month near the business time counts.
        months = (self.time, self.time.replace(day=1) - timedelta(days=1))
        is_month = any(value == f"{month:%Y}{mark}{month:%m}" for month in months for mark in ("", "-", "/"))
        day = _day(value)
        is_day = day is not None and abs((int(day[1]) - self.time.year) * 12 + int(day[3]) - self.time.month) <= 12
        return name in SYSTEM_DATES or is_month or is_day

    def _expand(self, text: str, faults: Faults, keep: Callable[[str], bool]) -> str:
        values = {**SYSTEM_DATES, **self.parameters}
        length = 0

        def value_of(match: re.Match[str]) -> str:
            nonlocal length
            name = match[1]
            if name not in values and not is_sharded(match[0]):  # ShardingSphere writes orders_${0..63}
                hint = nearest(name, values)
                faults[match[0]] = f"{match[0]} has no value: give it with -p {name}=VALUE.{hint}"
            if name not in values or keep(name):
                return match[0]
            self.used.add(name)
            length += len(values[name]) + 1
            if length > MAX_LENGTH:
                raise ValueError(f"{match[0]} makes the text longer than {MAX_LENGTH:,} characters")
            return values[name]

        for _ in range(MAX_DEPTH):
            text, before = NAME_PLACEHOLDER.sub(value_of, text), text
            if text == before:
                break
        for name in NAME_PLACEHOLDER.findall(text):
            if name in values and not keep(name):
                raise ValueError(f"${{{name}}} is defined in terms of itself")
        return text

    def _render(self, match: re.Match[str], faults: Faults) -> str:
        if not re.search("[A-Za-z]", re.sub("'[^']*'", "", match[1])):
            return match[0]  # no date field, so a JSON path: $[0], $[*], $['key']
        try:
            return render_time(match[1], self.time)
        except ValueError as error:
            faults[match[0]] = f"{match[0]}: {error}"
            return match[0]


def _day(value: str) -> re.Match[str] | None:
    """None also for digits such as 20240231, which only look like one."""
    day = _DATE_VALUE.fullmatch(value)
    return day if day and int(day[4]) <= monthrange(int(day[1]), int(day[3]))[1] else None
