"""Values as they travel between databases, engines and Python: whole numbers, doubles, and text for all else."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import date, datetime, timezone
from decimal import Decimal
from typing import Any

from dq_application.algebra.casts import EXACT, fits
from dq_application.algebra.types import Kind, Type
from dq_application.errors import QueryError

PACK_MARK = "~"
"""In a pack of values, it stands only before one more character, which says what is meant."""
PACK_SEPARATOR, PACKED_NULL, PACKED_MARK = (PACK_MARK + meaning for meaning in ",N_")

ZERO_DATE = "0000-00-00"
"""MySQL's. It counts as a value: the first day of year 1."""


def decoder(type_: Type) -> Callable[[Any], Any]:
    """The function that gives the Python value for a wire value, or its text, that is not NULL."""
    if type_.kind is Kind.DECIMAL:
        return lambda text: _decimal(text, type_)
    if type_.is_integer:
        return lambda number: _integer(number, type_)
    if type_.is_time:
        return lambda text: _time(text, type_)
    by_kind: dict[Kind, Callable[[Any], Any]] = {
        Kind.BOOLEAN: lambda number: bool(int(number)),
        Kind.FLOAT: float,
        Kind.DOUBLE: float,
        Kind.BINARY: bytes.fromhex,
    }
    return by_kind.get(type_.kind, str)


def _decimal(text: str, type_: Type) -> Decimal:
    number = Decimal(text)
    return number.quantize(Decimal(1).scaleb(-type_.scale), context=EXACT) if number.is_finite() else number


def _integer(number: Any, type_: Type) -> int:
    if not fits(int(number), type_):
        raise QueryError(f"a result is too large for {type_}")
    return int(number)


def _time(text: str, type_: Type) -> date:
    parts = re.findall(r"[0-9]+", text.partition("+")[0].replace(ZERO_DATE, "0001-01-01"))
    year, month, day, hour, minute, second, fraction = [*parts, *["0"] * 7][:7]
    try:
        moment = datetime(
            -1 if "BC" in text else int(year),
            int(month),
            int(day),
            int(hour),
            int(minute),
            int(second),
            int(f"{fraction:0<6.6}"),
        )
    except ValueError:
        raise QueryError(f"a result is not a valid {type_}") from None
    if type_.kind is Kind.DATE:
        return moment.date()
    return moment.replace(tzinfo=timezone.utc) if type_.kind is Kind.INSTANT else moment
