"""Lengths of time as people write them: `90s`, `6h`, `1d 12h`."""

import re
from decimal import Decimal

from dq_task.text import Phrase

_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_CHINESE = {"d": "天", "h": "小时", "m": "分", "s": "秒"}
_PART = r"([0-9]{1,6}(?:\.[0-9]{1,6})?) ?(d(?:ays?)?|h(?:ours?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?) ?"


def read_seconds(text: str) -> Decimal:
    """Raises ValueError."""
    written = text.strip().lower()
    if not re.fullmatch(f"(?:{_PART}){{1,4}}", written):
        raise ValueError(f"must be a length of time, such as 90s, 30m, 6h or 2d, not {text or 'empty'}")
    return sum((Decimal(number) * _SECONDS[unit[0]] for number, unit in re.findall(_PART, written)), Decimal(0))


def spell_seconds(seconds: int) -> Phrase:
    parts: dict[str, int] = {}
    for unit, length in _SECONDS.items():
        number, seconds = divmod(seconds, length)
        if number or (unit == "s" and not parts):
            parts[unit] = number
    return Phrase(
        " ".join(f"{number}{unit}" for unit, number in parts.items()),
        " ".join(f"{number} {_CHINESE[unit]}" for unit, number in parts.items()),
    )
