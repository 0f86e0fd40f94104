"""Time zones as Java and Griffin's pages write them."""

import re
from zoneinfo import ZoneInfo

from dq_task.errors import InputError
from dq_task.server.schedules.timetables import zone_named

_OFFSET = re.compile(r"(?:GMT|UTC)?(?P<sign>[+-])(?P<hours>[0-9]{1,2}?):?(?P<minutes>[0-5][0-9])?")
# A schedule keeps the name of a zone. These have no summer time.
_PART_HOURS = {
    "+3:30": "Asia/Tehran",
    "+4:30": "Asia/Kabul",
    "+5:30": "Asia/Kolkata",
    "+5:45": "Asia/Kathmandu",
    "+6:30": "Asia/Yangon",
    "+8:45": "Australia/Eucla",
    "+9:30": "Australia/Darwin",
    "-9:30": "Pacific/Marquesas",
}


def java_zone(written: str) -> ZoneInfo | None:
    """`Asia/Shanghai`, `GMT+8:00`, or with a remark: `UTC(WET,GMT)`. None for a blank."""
    if not (name := written.partition("(")[0].strip()):
        return None
    if not (offset := _OFFSET.fullmatch(name)):
        return zone_named(name)
    sign, hours, minutes = offset["sign"], int(offset["hours"]), offset["minutes"] or "00"
    if minutes == "00" and hours <= (14 if sign == "+" else 12):
        return ZoneInfo(f"Etc/GMT{'-' if sign == '+' else '+'}{hours}")  # these names have the opposite sign
    if place := _PART_HOURS.get(f"{sign}{hours}:{minutes}"):
        return ZoneInfo(place)
    raise InputError(f"no zone is at {name} all year. Name a place, such as America/St_Johns")
