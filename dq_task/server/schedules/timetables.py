"""What schedules and deadlines share: a cron in a time zone, between a start and an end."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice, product, takewhile
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

from pydantic import Field
from sqlalchemy import Row

from dq_application.errors import nearest
from dq_task.errors import InputError
from dq_task.runner.business_time import business_time
from dq_task.server.schedules.cron import Cron
from dq_task.server.site import Site
from dq_task.server.values import Form, moment, stamp
from dq_task.store.server_tables.schedules import CRON_LENGTH

MOST_CAUGHT_UP = 60

CronText = Annotated[str, Field(max_length=CRON_LENGTH, description="`30 2 * * *`, or Quartz's `0 30 2 * * ?`")]
ZoneName = Annotated[str, Field(max_length=64, description="Of the cron; by default that of dq.yaml")]


class TimetableForm(Form):
    cron: CronText
    time_zone: ZoneName | None = None
    starts_at: datetime | None = Field(default=None, description="Without an offset, in the time zone")
    ends_at: datetime | None = None


@dataclass(frozen=True)
class Timetable:
    cron: Cron
    zone: ZoneInfo
    starts_at: datetime | None
    ends_at: datetime | None

    @classmethod
    def of_form(cls, form: TimetableForm, default_zone: ZoneInfo) -> Timetable:
        zone = zone_named(form.time_zone) if form.time_zone else default_zone
        start, end = (time and business_time(time, zone) for time in (form.starts_at, form.ends_at))
        if start and end and stamp(end) < stamp(start):
            raise InputError("ends_at is before starts_at")
        return cls(Cron(form.cron), zone, start, end)

    @classmethod
    def of_row(cls, row: Row[Any]) -> Timetable:
        zone = zone_named(row.time_zone)
        return cls(Cron(row.cron), zone, local(row.starts_at, zone), local(row.ends_at, zone))

    def firings(self, after: datetime) -> Iterator[datetime]:
        """In UTC. The start and the end are included."""
        if self.starts_at:
            after = max(after.astimezone(UTC), self.starts_at.astimezone(UTC) - timedelta(seconds=1))
        return takewhile(lambda time: not self.ends_at or time <= self.ends_at, self.cron.firings(after, self.zone))

    def next_stamp(self, after: datetime) -> int | None:
        return next(map(stamp, self.firings(after)), None)

    def refuse_other_days(self, business_zone: ZoneInfo) -> None:
        """Where the two zones are on different days, nobody could tell which day `$[yyyyMMdd-1]` was meant to be."""
        if self.zone.key == business_zone.key:
            return
        start = max(datetime.now(UTC), self.starts_at or datetime.min.replace(tzinfo=UTC))
        for season, hour in product(range(4), range(25)):
            time = next(self.firings(start + timedelta(days=91 * season, hours=hour)), None)
            if time and time.astimezone(self.zone).date() != time.astimezone(business_zone).date():
                raise InputError(
                    f"{spelled(time, self.zone.key)} is on another day in {business_zone}, the server's zone, which "
                    f"decides the day that is checked. Set `timezone: {self.zone}` in dq.yaml, or use its zone here"
                )

    def due(self, first: datetime, now: datetime) -> list[datetime]:
        """From `first` on, but only the latest MOST_CAUGHT_UP. A month of seconds is not walked through."""
        before_first, span = first - timedelta(seconds=1), timedelta(seconds=MOST_CAUGHT_UP)
        while True:
            after = max(before_first, now - span)
            found = deque(takewhile(lambda time: time <= now, self.firings(after)), MOST_CAUGHT_UP)
            if after == before_first or len(found) == MOST_CAUGHT_UP:
                return list(found)
            span *= 2


def preview(site: Site, form: TimetableForm, count: int = 5) -> list[datetime]:
    """The next firings, in the form's time zone."""
    timetable = Timetable.of_form(form, site.file_config().timezone)
    return [time.astimezone(timetable.zone) for time in islice(timetable.firings(datetime.now(UTC)), count)]


def local(microseconds: int | None, zone: ZoneInfo) -> datetime | None:
    return None if microseconds is None else moment(microseconds).astimezone(zone)


def spelled(time: datetime, zone: str) -> str:
    return f"{time.astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M:%S} {zone}"


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except KeyError, ValueError, OSError:
        is_offset = re.search(r"[+-]\d", name)  # its nearest name would be another offset
        hint = " Name a place, such as Asia/Shanghai." if is_offset else nearest(name, sorted(available_timezones()))
        raise InputError(f"{name} is not a time zone.{hint}") from None
