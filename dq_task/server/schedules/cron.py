"""When a cron expression fires. Five fields are crontab's, and six or seven are Quartz's."""

import calendar
import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from itertools import takewhile
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from dq_task.errors import InputError
from dq_task.quartz import FIELDS, check_fields

_SECOND = timedelta(seconds=1)
_RELATIVE_DAY = re.compile(r"(?:L(?:-(?P<back>\d+))?|(?P<day>\d+)(?=W))(?P<weekday>W)?")
_LAST_YEAR = 9900  # the search for another match must stay within Python's dates
_SATURDAY, _SUNDAY = 5, 6
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


class Cron:
    """When clocks change, one that fires in every hour follows elapsed time. Any other fires once for each time on
    the clock: at the end of a gap for a time that is skipped, and in the first of two hours that repeat.
    """

    def __init__(self, text: str) -> None:
        fields = _NICKNAMES.get(text.strip().lower(), text).upper().split()
        self._years, self._relative_day = [], None
        try:
            if re.search(r"\d{10}", text):
                raise ValueError("a number in it is too large")
            if len(fields) == 5 and "?" not in fields:
                self._expression = " ".join(["0", *fields])
            else:
                check_fields(fields)
                self._expression = _with_crontabs_numbers(fields)
                self._relative_day = _RELATIVE_DAY.fullmatch(fields[3])
                self._years = FIELDS[6].numbers(fields[6]) if fields[6:] else []
            self._is_hourly = len(CronSim(self._expression, datetime.now()).hours) == 24
        except ValueError as error:
            raise InputError(f"cron '{text}': {error}") from None
        except (CronSimError, TypeError, AssertionError) as error:  # cronsim trips over some mixtures of L and /
            words = str(error).lower() if isinstance(error, CronSimError) else "L cannot have a step"
            hint = "; W and L-n need Quartz's six fields" if len(fields) == 5 and re.search("W|L-", fields[2]) else ""
            raise InputError(f"cron '{text}': {words}{hint}") from None

    def firings(self, after: datetime, zone: ZoneInfo) -> Iterator[datetime]:
        """In order, and in UTC, since Python compares two times of one zone by the clock alone."""
        after = after.astimezone(UTC)
        if not self._years:
            yield from self._in_any_year(after, zone)
        for year in self._years:
            if year >= after.astimezone(zone).year:
                new_year = datetime(year, 1, 1, tzinfo=zone).astimezone(UTC)
                for time in self._in_any_year(max(after, new_year - _SECOND), zone):
                    if time.astimezone(zone).year > year:
                        after = time - _SECOND
                        break
                    yield time
                else:
                    return  # no day fits, in this year or in the next fifty

    def _in_any_year(self, after: datetime, zone: ZoneInfo) -> Iterator[datetime]:
        local = after.astimezone(zone)
        matches = _Matches(self._expression, local if self._is_hourly else local.replace(tzinfo=None))
        matches.relative_day = self._relative_day
        for match in takewhile(lambda match: match.year < _LAST_YEAR, matches):
            time = (match if self._is_hourly else _first_moment_from(match, zone)).astimezone(UTC)
            if time > after:
                yield (after := time)


class _Matches(CronSim):
    """With Quartz's days that depend on the month: `L`, `L-3`, `LW`, `15W`."""

    relative_day: re.Match[str] | None = None

    def match_dom(self, d: date) -> bool:
        if not (wanted := self.relative_day):
            return super().match_dom(d)
        last = calendar.monthrange(d.year, d.month)[1]
        day = int(wanted["day"] or last - int(wanted["back"] or 0))
        if wanted["weekday"] and 1 <= day <= last:
            nearest = {_SATURDAY: 2 if day == 1 else -1, _SUNDAY: -2 if day == last else 1}
            day += nearest.get(calendar.weekday(d.year, d.month, day), 0)
        return d.day == day


def _with_crontabs_numbers(fields: list[str]) -> str:
    """Quartz counts Sunday as 1, and crontab as 0."""
    lists = (field.listed(text) or "*" for field, text in zip(FIELDS[:5], fields, strict=False))
    days, ending, _ = re.split("(L|#.|)$", {"?": "*", "L": "SAT"}.get(fields[5], fields[5]), maxsplit=1)
    weekdays = "*" if days == "*" else ",".join(f"{number - 1}{ending}" for number in FIELDS[5].numbers(days))
    return " ".join([*lists, weekdays])


def _first_moment_from(clock: datetime, zone: ZoneInfo) -> datetime:
    while (time := clock.replace(tzinfo=zone, fold=0)).astimezone(UTC).astimezone(zone) != time:
        clock = clock.replace(second=0) + timedelta(minutes=1)
    return time
