"""A document's dates, which are in any of the formats that the mapping names."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

from dq_task.griffin.findings import RunError

_USUAL_FORMAT = "strict_date_optional_time||epoch_millis"
_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECONDS = {"epoch_micros": 1, "epoch_millis": 1000, "epoch_second": 1_000_000}
_NAMED = {"basic_date": "yyyyMMdd", "basic_date_time": "yyyyMMdd'T'HHmmss.SSSZ"}
_PIECE = re.compile(r"'([^']*)'|(([A-Za-z])\3*)")
_DIRECTIVES = {"yyyy": "%Y", "uuuu": "%Y", "MM": "%m", "dd": "%d", "HH": "%H", "mm": "%M", "ss": "%S"}
_DIRECTIVES |= dict.fromkeys(("SSS", "SSSSSS"), "%f") | dict.fromkeys(("Z", "ZZ", "X", "XX", "XXX"), "%z")


def time_reader(path: str, mappings: Sequence[Mapping[str, Any]]) -> Callable[[Any], datetime]:
    """It raises ValueError. A time with no zone is in UTC, as it is to Elasticsearch."""
    formats = dict.fromkeys("||".join(mapping.get("format", _USUAL_FORMAT) for mapping in mappings).split("||"))
    try:
        if len(formats.keys() & _MICROSECONDS.keys()) > 1 and len({each.get("format") for each in mappings}) > 1:
            raise KeyError  # the same number would mean another time in each index
        readers = list(map(_reader, formats))
    except KeyError:
        raise RunError(
            f"the field {path} has the format {'||'.join(formats)}, which dq cannot read; "
            "set the option es.mapping.date.rich to false, and it is read as text"
        ) from None

    def read(value: Any) -> datetime:
        for reader in readers:
            with suppress(ValueError, ArithmeticError):
                time = reader(str(value))
                return time if time.tzinfo else time.replace(tzinfo=UTC)
        raise ValueError

    return read


def _reader(format_: str) -> Callable[[str], datetime]:
    if format_ in _MICROSECONDS:
        return lambda text: _EPOCH + timedelta(microseconds=int(Decimal(text) * _MICROSECONDS[format_]))
    if format_.removeprefix("strict_").startswith("date"):
        return _from_iso
    pattern = _NAMED.get(format_, format_).replace("%", "%%")
    return partial(_from_pattern, _PIECE.sub(lambda piece: _DIRECTIVES[piece[2]] if piece[2] else piece[1], pattern))


def _from_iso(text: str) -> datetime:
    if text[4:5] not in ("", "-"):  # Python would take a number of eight digits for a day
        raise ValueError
    return datetime.fromisoformat(text if len(text) >= 10 else f"{text}-01-01"[:10])


def _from_pattern(pattern: str, text: str) -> datetime:
    return datetime.strptime(text, pattern)
