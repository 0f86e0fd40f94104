"""What stands inside `$[…]`: a date pattern with an optional shift, or a function of the business time."""

import ast
import re
from calendar import monthrange
from collections.abc import Callable
from datetime import MAXYEAR, MINYEAR, UTC, datetime, timedelta

from dq_application.errors import nearest
from dq_task.placeholders.date_formatting import format_time, week_of_year

MINUTES_A_DAY = 1440

_CALL = re.compile(r"([a-z_]{4,})\((.*)\)", re.DOTALL)
_ARITHMETIC = re.compile(r"[0-9+\-*/() ]{1,200}")


def add_months(time: datetime, months: int) -> datetime:
    year, month = divmod(time.year * 12 + time.month - 1 + months, 12)
    if not MINYEAR <= year <= MAXYEAR:
        raise OverflowError
    return time.replace(year=year, month=month + 1, day=min(time.day, monthrange(year, month + 1)[1]))


def _month_end(time: datetime) -> datetime:
    return time.replace(day=monthrange(time.year, time.month)[1])


def _monday(time: datetime) -> datetime:
    return time - timedelta(days=time.weekday())


_MOVES: dict[str, Callable[[datetime, int], datetime]] = {
    "add_months": add_months,
    "this_day": lambda time, _: time,
    "last_day": lambda time, _: time - timedelta(days=1),
    "month_first_day": lambda time, months: add_months(time, months).replace(day=1),
    "month_last_day": lambda time, months: _month_end(add_months(time, months)),
    "week_first_day": lambda time, weeks: _monday(time) + timedelta(weeks=weeks),
    "week_last_day": lambda time, weeks: _monday(time) + timedelta(weeks=weeks, days=6),
    "month_begin": lambda time, days: time.replace(day=1) + timedelta(days=days),
    "month_end": lambda time, days: _month_end(time) + timedelta(days=days),
    "week_begin": lambda time, days: _monday(time) + timedelta(days=days),
    "week_end": lambda time, days: _monday(time) + timedelta(days=6 + days),
}
_NEED_A_NUMBER = ("add_months", "month_begin", "month_end", "week_begin", "week_end")
_TAKE_NO_NUMBER = ("this_day", "last_day")


def render_time(expression: str, time: datetime) -> str:
    """Raises ValueError for an expression that means nothing."""
    try:
        call = _CALL.fullmatch(expression.strip())
        return _call(call[1], call[2], time) if call else _shifted(expression, time)
    except OverflowError:
        raise ValueError("the date is out of range") from None


def _shifted(expression: str, time: datetime) -> str:
    pattern, sign, amount = expression.rpartition("+" if "+" in expression else "-")
    if not sign or not amount[:1].isdecimal():
        return format_time(expression, time)
    whole_days, slash, divisors = amount.partition("/")
    days, minutes = divmod(_calculate(f"{MINUTES_A_DAY}*({whole_days}){slash}{divisors}"), MINUTES_A_DAY)
    direction = 1 if sign == "+" else -1
    # Days go by the calendar, so that yesterday is yesterday also when the clocks have changed.
    day = time + direction * timedelta(days=days)
    moment = day.astimezone(UTC) + direction * timedelta(minutes=minutes)
    return format_time(pattern, moment.astimezone(time.tzinfo))


def _call(function: str, arguments: str, time: datetime) -> str:
    if function == "timestamp":
        return _epoch_seconds(arguments, time)
    pattern, comma, amount = arguments.partition(",")
    if function == "year_week":
        return _year_week(pattern, _calculate(amount) if comma else 1, time)
    if function not in _MOVES:
        raise ValueError(f"{function} is not a function.{nearest(function, [*_MOVES, 'timestamp', 'year_week'])}")
    if not comma and function in _NEED_A_NUMBER:
        raise ValueError(f"{function} needs a pattern and a number, as in {function}(yyyyMMdd,-1)")
    if comma and function in _TAKE_NO_NUMBER:
        raise ValueError(f"{function} takes only a pattern, as in {function}(yyyyMMdd)")
    return format_time(pattern, _MOVES[function](time, _calculate(amount) if comma else 0))


def _epoch_seconds(expression: str, time: datetime) -> str:
    digits = "" if expression.lstrip().startswith("timestamp(") else render_time(expression, time)
    if not re.fullmatch(r"\d{14}", digits):
        raise ValueError("timestamp needs the pattern yyyyMMddHHmmss")
    return str(int(datetime.strptime(digits, "%Y%m%d%H%M%S").replace(tzinfo=time.tzinfo).timestamp()))


def _year_week(pattern: str, first_weekday: int, time: datetime) -> str:
    if not 1 <= first_weekday <= 7:
        raise ValueError("the first weekday runs from 1, Monday, to 7")
    _, week = week_of_year(time, first_weekday, least_days=4)
    return f"{time.year}{'-' if '-' in pattern else ''}{week:02}"


def _calculate(arithmetic: str) -> int:
    if _ARITHMETIC.fullmatch(arithmetic):
        try:
            return _evaluate(ast.parse(re.sub(r"\b0+(?=\d)", "", arithmetic.strip()), mode="eval").body)
        except SyntaxError, ZeroDivisionError:
            pass
    raise ValueError("the amount must be arithmetic on whole numbers, such as 7*2 or 3/24")


def _evaluate(node: ast.expr) -> int:
    match node:
        case ast.Constant(int(number)):
            return number
        case ast.UnaryOp(sign, operand):
            return -_evaluate(operand) if isinstance(sign, ast.USub) else _evaluate(operand)
        case ast.BinOp(left, ast.Add(), right):
            return _evaluate(left) + _evaluate(right)
        case ast.BinOp(left, ast.Sub(), right):
            return _evaluate(left) - _evaluate(right)
        case ast.BinOp(left, ast.Mult(), right):
            return _evaluate(left) * _evaluate(right)
        case ast.BinOp(left, ast.Div(), right):
            return int(_evaluate(left) / _evaluate(right))  # towards zero, as in Java
    raise SyntaxError
