"""Spark's CAST with ANSI off, on Python values: for constants, and for the odd spellings that engines read apart."""

from __future__ import annotations

import math
import re
import struct
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from dq_application.algebra.types import INTEGER_BITS, Kind, Type
from dq_application.errors import UnsupportedError

EXACT = Context(prec=200, rounding=ROUND_HALF_UP)

_CONTROLS = "".join(map(chr, range(33)))
_NUMBER = r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,9})?"
_BOOLEANS = {
    **dict.fromkeys(("t", "true", "y", "yes", "1"), True),
    **dict.fromkeys(("f", "false", "n", "no", "0"), False),
}
_DATE = r"([+-]?[0-9]{4,%d})(?:-([0-9]{1,2})(?:-([0-9]{1,2})(?:[ T](.*))?)?)?"
_CLOCK = r"([0-9]{1,2})(?::([0-9]{1,2})(?::([0-9]{1,2})(?:\.([0-9]*))?(.*))?)?"


def cast_value(value: Any, source: Type, target: Type, zone: tzinfo) -> Any:
    if value is None or source == target:
        return value
    if target.kind is Kind.TEXT:
        return _to_text(value, source, zone)
    if source.kind is Kind.TEXT:
        return _from_text(value, target, zone)
    if source.is_time and target.is_time:
        moment = datetime.combine(value, time()) if source.kind is Kind.DATE else value
        return _to_time(moment, target, zone)
    if target.kind is Kind.BOOLEAN:
        return value != 0
    if target.is_float:
        return _narrowed(float(value), target)
    if target.kind is Kind.DECIMAL:
        return to_decimal(Decimal(repr(value) if source.is_float else value), target)
    if source.is_float and not (math.isfinite(value) and fits(int(value), target)):
        raise UnsupportedError(f"casting a number that does not fit to {target}")
    return wrapped_around(int(value), target)


def wrapped_around(value: int, target: Type) -> int:
    half = 1 << (INTEGER_BITS[target.kind] - 1)
    return (value + half) % (2 * half) - half


def to_decimal(value: Decimal, target: Type) -> Decimal | None:
    if not value.is_finite() or (value and value.adjusted() >= target.whole_digits):
        return None
    rounded = value.quantize(Decimal(1).scaleb(-target.scale), context=EXACT)
    return (rounded or rounded.copy_abs()) if rounded.copy_abs() < 10**target.whole_digits else None


def fits(value: int, target: Type) -> bool:
    return wrapped_around(value, target) == value


def _narrowed(value: float, target: Type) -> float:
    if target.kind is Kind.DOUBLE:
        return value
    try:
        return float(struct.unpack("f", struct.pack("f", value))[0])
    except OverflowError:
        return math.copysign(math.inf, value)


def _to_text(value: Any, source: Type, zone: tzinfo) -> str:
    if source.kind is Kind.BOOLEAN:
        return str(value).lower()
    if source.is_float:
        return _java_float_text(value, source)
    if source.kind in (Kind.TIMESTAMP, Kind.INSTANT):
        local = value.astimezone(zone).replace(tzinfo=None) if value.tzinfo else value
        return str(local).rstrip("0") if local.microsecond else str(local)
    return str(value)


def _java_float_text(value: float, source: Type) -> str:
    if not math.isfinite(value):
        return str(Decimal(value))
    shortest = next(text for n in range(17) if _narrowed(float(text := f"{value:.{n}e}"), source) == value)
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return repr(float(shortest))
    digits, _, exponent = shortest.partition("e")
    return f"{digits if '.' in digits else digits + '.0'}E{int(exponent)}"


def _from_text(text: str, target: Type, zone: tzinfo) -> Any:
    if target.kind is Kind.BINARY:
        return text.encode()
    if target.kind is Kind.DECIMAL:
        text = text.strip(_CONTROLS)
        return to_decimal(Decimal(text), target) if re.fullmatch(_NUMBER.replace("[0-9]", r"\d"), text) else None
    if target.is_float:
        text = text.strip(_CONTROLS)
        if re.fullmatch(r"[+-]?0[xX][0-9a-fA-F.]+[pP].*", text):
            raise UnsupportedError("casting hexadecimal text to a number")
        match = re.fullmatch(rf"({_NUMBER})[dDfF]?|([+-]?(?i:inf|infinity)|[+-]NaN|(?i:nan))", text)
        return _narrowed(float(match[1] or match[2]), target) if match else None
    text = text.strip(_CONTROLS + "\x7f")
    if target.kind is Kind.BOOLEAN:
        return _BOOLEANS.get(text.lower())
    if target.is_integer:
        match = re.fullmatch(r"([+-]?)(?=.)0*([0-9]{0,19})(?:\.[0-9]*)?", text)
        number = int(match[1] + (match[2] or "0")) if match else None
        return number if number is not None and fits(number, target) else None
    return _time_from_text(text, target, zone)


def _time_from_text(text: str, target: Type, zone: tzinfo) -> date | None:
    if target.kind is not Kind.DATE and re.fullmatch(rf"(T|(?=[0-9]+:)){_CLOCK}", text):
        raise UnsupportedError("casting a time of day, without a date, to a timestamp")
    day = re.fullmatch(_DATE % (7 if target.kind is Kind.DATE else 6), text, re.DOTALL)
    clock = day and re.fullmatch(_CLOCK, "0" if target.kind is Kind.DATE or day[4] is None else day[4], re.DOTALL)
    if not day or not clock:
        return None
    year, month, number = (int(part or 1) for part in day.groups()[:3])
    hour, minute, second = (int(part or 0) for part in clock.groups()[:3])
    try:
        # Leap years repeat every 400 years, so this tells an impossible date from one out of Python's range.
        moment = datetime(2000 + year % 400, month, number, hour, minute, second, int(f"{clock[4] or '':0<6.6}"))
        written_zone = parse_zone(clock[5].strip()) if clock[5] else None
    except ValueError:
        return None
    if not 1 <= year <= 9999:
        raise UnsupportedError("a year outside 1 to 9999")
    return _to_time(moment.replace(year=year, tzinfo=written_zone), target, zone)


def _to_time(moment: datetime, target: Type, zone: tzinfo) -> date:
    try:
        if target.kind is Kind.INSTANT:
            return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(timezone.utc)
        local = moment.astimezone(zone).replace(tzinfo=None) if moment.tzinfo else moment
    except OverflowError:
        raise UnsupportedError("a year outside 1 to 9999") from None
    return local.date() if target.kind is Kind.DATE else local


def offset_text(offset: timedelta) -> str:
    """As `+08:00`."""
    minutes = offset // timedelta(minutes=1)
    return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"


def parse_zone(name: str) -> tzinfo:
    """A zone as Java spells it: `Asia/Shanghai`, `Z`, `+08:00` or `GMT+8`. Raises ValueError."""
    from zoneinfo import ZoneInfo

    if name in ("Z", "UT", "UTC", "GMT"):
        return timezone.utc
    if offset := re.fullmatch(
        r"(?:UTC?|GMT)?([+-])(0?[0-9]|1[0-8])(?::([0-5]?[0-9])|(?<=[0-9]{2})([0-5][0-9]))?", name
    ):
        return timezone(
            int(offset[1] + "1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or offset[4] or 0))
        )
    if re.fullmatch("[A-Z]{2}T", name):
        raise UnsupportedError("a time zone given as three letters")
    try:
        return ZoneInfo(name)
    except (KeyError, OSError):
        raise ValueError(name) from None
