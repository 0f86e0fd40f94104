"""Prints a time as Java's DateTimeFormatter does in the locale en_US."""

from collections.abc import Callable
from datetime import datetime, timedelta

from dq_task.placeholders.date_patterns import MONTHS, split_pattern

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_QUARTERS = ("1st quarter", "2nd quarter", "3rd quarter", "4th quarter")
_SUNDAY = 7

# For each letter, how often it may be repeated, and its value.
_NUMBERS: dict[str, tuple[int, Callable[[datetime], int]]] = {
    "d": (2, lambda time: time.day),
    "D": (3, lambda time: time.timetuple().tm_yday),
    "w": (2, lambda time: week_of_year(time)[1]),
    "W": (1, lambda time: (time.day - 1 + time.replace(day=1).isoweekday() % 7) // 7 + 1),
    "F": (1, lambda time: (time.day - 1) // 7 + 1),
    "H": (2, lambda time: time.hour),
    "k": (2, lambda time: time.hour or 24),
    "K": (2, lambda time: time.hour % 12),
    "h": (2, lambda time: time.hour % 12 or 12),
    "m": (2, lambda time: time.minute),
    "s": (2, lambda time: time.second),
    "n": (19, lambda time: time.microsecond * 1000),
    "A": (19, lambda time: _microsecond_of_day(time) // 1000),
    "N": (19, lambda time: _microsecond_of_day(time) * 1000),
}


def format_time(pattern: str, time: datetime) -> str:
    pieces = [piece for piece in split_pattern(pattern) if piece.symbol not in ("[", "]")]
    return "".join(_field(symbol, len(text), time) if symbol else text for symbol, text in pieces)


def week_of_year(time: datetime, first_weekday: int = _SUNDAY, least_days: int = 1) -> tuple[int, int]:
    """The week-based year and the week. Week 1 is the first that has `least_days` in the year."""
    week_start = time - timedelta(days=(time.isoweekday() - first_weekday) % 7)
    deciding_day = week_start + timedelta(days=7 - least_days)
    return deciding_day.year, (deciding_day.timetuple().tm_yday - 1) // 7 + 1


def _field(letter: str, width: int, time: datetime) -> str:
    match letter:
        case _ if letter in _NUMBERS and width <= _NUMBERS[letter][0]:
            return f"{_NUMBERS[letter][1](time):0{width}}"
        case "y" | "u" | "Y":
            year = week_of_year(time)[0] if letter == "Y" else time.year
            return f"{year % 100 if width == 2 else year:0{width}}"
        case "M" | "L" if width <= 5:
            return f"{time.month:0{width}}" if width <= 2 else _name(MONTHS[time.month - 1], width)
        case "Q" | "q" if width <= 5:
            quarter = (time.month + 2) // 3
            return (f"{quarter}", f"0{quarter}", f"Q{quarter}", _QUARTERS[quarter - 1], f"{quarter}")[width - 1]
        case "e" | "c" if width <= 2:
            return f"{time.isoweekday() % 7 + 1:0{width}}"
        case "E" | "e" | "c" if width <= 5:
            return _name(_WEEKDAYS[time.weekday()], width)
        case "a" if width == 1:
            return "AM" if time.hour < 12 else "PM"
        case "G" if width <= 3:
            return "AD"
        case "S" if width <= 9:
            return f"{time.microsecond:06}000"[:width]
        case "V" if width == 2:
            return str(time.tzinfo)
        case "z" if width <= 3:
            return time.tzname() or ""
        case "X" | "x" | "Z" | "O" if width <= 5:
            return _offset(letter, width, time)
    raise ValueError(f"{letter * width} is not a field of a Java date pattern; put plain text in single quotes")


def _name(name: str, width: int) -> str:
    return name if width == 4 else name[0] if width == 5 else name[:3]


def _offset(letter: str, width: int, time: datetime) -> str:
    digits = time.strftime("%z")
    hours, minutes, is_utc = digits[:3], digits[3:5], not time.utcoffset()
    if letter == "O" and width == 1:
        return "GMT" if is_utc else f"GMT{hours[0]}{int(hours[1:])}:{minutes}".removesuffix(":00")
    if letter in "OZ" and width == 4:
        return "GMT" if is_utc else f"GMT{hours}:{minutes}"
    if is_utc and (letter == "X" or (letter, width) == ("Z", 5)):
        return "Z"
    if letter == "Z":
        return f"{hours}:{minutes}" if width == 5 else hours + minutes
    if width == 1:
        return hours + minutes.replace("00", "")
    return f"{hours}:{minutes}" if width % 2 else hours + minutes


def _microsecond_of_day(time: datetime) -> int:
    return (time.hour * 3600 + time.minute * 60 + time.second) * 1_000_000 + time.microsecond
