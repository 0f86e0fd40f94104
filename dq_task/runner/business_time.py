"""The time that a run is about, which in a backfill is not the time at which it runs."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from dq_task.errors import InputError

_COMPACT_FORMATS = {8: "%Y%m%d", 10: "%Y%m%d%H", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_YEARS = range(1900, 9000)


def business_time(given: str | datetime | None, zone: ZoneInfo) -> datetime:
    """In `zone`, which is also that of a time without an offset, and in whole seconds, as the store keeps it."""
    time = datetime.now(zone) if given is None else given if isinstance(given, datetime) else _parse(str(given).strip())
    if time.year not in _YEARS:
        raise InputError(f"time: the year {time.year} is out of range")
    return (time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)).replace(microsecond=0)


def given_time(time: str | datetime | None, biz_date: str | date | None) -> str | datetime | None:
    """DataWorks names a run by the day of its data, which is the day before it runs."""
    if biz_date is None:
        return time
    if time is not None:
        raise InputError("give either the time or the biz-date, not both")
    return midnight_of(biz_date, "biz-date") + timedelta(days=1)


def midnight_of(day: str | date, option: str) -> datetime:
    found = re.fullmatch(r"(\d{4})-?(\d\d)-?(\d\d)", str(day).strip())
    with suppress(ValueError):
        if found and int(found[1]) in _YEARS:
            return datetime(int(found[1]), int(found[2]), int(found[3]))
    raise InputError(f"{option}: '{day}' is not a day such as 2024-03-14 or 20240314")


def _parse(text: str) -> datetime:
    try:
        if text.isdecimal():
            return datetime.strptime(text, _COMPACT_FORMATS[len(text)])
        return datetime.fromisoformat(re.sub("Z$", "+00:00", text))
    except ValueError, KeyError:
        raise InputError(f"time: '{text}' is not a time such as '2024-03-14 09:30:00' or 20240314") from None
