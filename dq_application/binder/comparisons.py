"""Comparisons. Where it means the same, they are restated on the bare column, which a database can look up."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, time, timedelta, timezone

from dq_application.algebra.casts import cast_value
from dq_application.algebra.evaluation import MIRRORED
from dq_application.algebra.expressions import Call, Expression, Literal, all_of, call, is_null, negated, only_when
from dq_application.algebra.types import BOOLEAN, DATE, DOUBLE, INSTANT, TEXT, TIMESTAMP, Kind, Type, decimal
from dq_application.binder.coercion import Context, common_type
from dq_application.binder.spelled_text import comparable, hold_numbers
from dq_application.errors import UnsupportedError
from dq_application.sql.time_patterns import TimePattern

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_LONG_NUMBER = decimal(38, 10)  # doubles would not tell long ids apart


def compare(context: Context, op: str, left: Expression, right: Expression) -> Expression:
    """`op` is one of = <> < <= > >= <=>."""
    left, right = comparable([context.folded(left), context.folded(right)])
    if op in MIRRORED and hold_numbers(left, right):  # as text, 9 would be more than 10
        left, right = context.cast(left, _LONG_NUMBER), context.cast(right, _LONG_NUMBER)
    if isinstance(left, Literal) and not isinstance(right, Literal):
        op, left, right = MIRRORED.get(op, op), right, left
    if op == "=" and (same := _same_number(context, left, right)):
        return same
    if not (left.type.is_exact and right.type.is_exact):
        target = _compared_as(op, left.type, right.type)
        right = context.cast(right, target)
        if right == Literal(None, target):
            return is_null(left) if op == "<=>" and left.type == target else _with_null(context, op, left, target)
        left = context.cast(left, target)
    elif isinstance(right, Literal) and right.type.kind is left.type.kind is Kind.DECIMAL:
        # In the column's own type, no row needs rescaling.
        alike = context.cast(right, left.type)
        right = alike if isinstance(alike, Literal) and alike.value == right.value else right
    if op != "<=>" and isinstance(left, Call) and isinstance(right, Literal) and (span := _span(context, left, right)):
        return _within(context, op, left.args[0], *span)
    return call(op, [left, right], BOOLEAN)


def among(context: Context, value: Expression, choices: Sequence[Expression]) -> Expression:
    value, *choices = comparable([value, *map(context.folded, choices)])
    target = common_type([value.type, *(choice.type for choice in choices)])
    if target == TEXT and (value.type.is_integer or value.type == DATE):
        same = [_same_value(context, context.cast(choice, TEXT), value.type) for choice in choices]
        if all(same):
            return call("in", [value, *filter(None, same)], BOOLEAN)
    keep = target.is_exact and value.type.is_exact
    values = [item if keep and item.type.is_exact else context.cast(item, target) for item in (value, *choices)]
    return call("in", values, BOOLEAN)


def _same_number(context: Context, left: Expression, right: Expression) -> Expression | None:
    """`coalesce(a, '') = coalesce(b, '')`, as DolphinScheduler matches rows, without making text of the numbers."""
    a, b = _number_behind(left), _number_behind(right)
    if a is None or b is None:
        return None
    if a.type.is_exact and b.type.is_exact and a.type.scale == b.type.scale:
        return call("<=>", [a, b], BOOLEAN)
    if a.type != b.type:
        return None

    def sign_of_zero(value: Expression) -> Expression:
        """0.0 and -0.0 are equal, but their texts and their reciprocals are not."""
        reciprocal = call("power", [context.cast(value, DOUBLE), Literal(-1.0, DOUBLE)], DOUBLE)
        return only_when(call("=", [value, Literal(0.0, value.type)], BOOLEAN), reciprocal)

    return all_of([call("<=>", [a, b], BOOLEAN), call("<=>", [sign_of_zero(a), sign_of_zero(b)], BOOLEAN)])


def _number_behind(text: Expression) -> Expression | None:
    if isinstance(text, Call) and text.op == "coalesce" and text.args[1:] == (Literal("", TEXT),):
        cast = text.args[0]
        if isinstance(cast, Call) and cast.op == "cast" and cast.args[0].type.is_number:
            return cast.args[0]
    return None


def _with_null(context: Context, op: str, value: Expression, target: Type) -> Expression:
    return is_null(context.cast(value, target)) if op == "<=>" else Literal(None, BOOLEAN)


def _compared_as(op: str, left: Type, right: Type) -> Type:
    other = right if left == TEXT else left
    if TEXT in (left, right) and other.kind not in (Kind.NULL, Kind.NESTED):
        return DOUBLE if other.kind is Kind.DECIMAL else other
    if op in ("=", "<>", "<=>") and BOOLEAN in (left, right) and (left.is_number or right.is_number):
        return left if left.is_number else right
    return common_type([left, right])


def _same_value(context: Context, text: Expression, target: Type) -> Literal | None:
    """The one value of `target` whose text is `text`."""
    try:
        value = cast_value(text.value, TEXT, target, context.zone) if isinstance(text, Literal) else None
    except UnsupportedError:
        return None
    is_same = value is not None and Literal(str(value), TEXT) == text
    return Literal(value, target) if is_same else None


def _span(context: Context, function: Call, result: Literal) -> tuple[Literal, Literal] | None:
    """For a function of a time that never falls: the first time that reaches `result`, and the first beyond it."""
    argument, value = function.args[0].type, result.value
    if not argument.is_time or value is None:
        return None
    try:
        if function.op in ("unix_seconds", "to_unix_timestamp") and result.type.is_integer and value > 0:
            start = _EPOCH + timedelta(seconds=value)
            span = (start, start + timedelta(seconds=1))
        elif function.op == "date_format" and isinstance(pattern := function.args[1], Literal):
            period = TimePattern(pattern.value).period(value)
            if period is None:
                return None
            span = period
        elif function.op == "cast" and function.type == DATE:
            start = datetime.combine(value, time())
            span = (start, start + timedelta(days=1))
        elif function.op == "cast" and function.type.is_time:
            span = (value, value + timedelta(microseconds=1))
        else:
            return None
        start_, end = (_earliest_from(context, moment, argument) for moment in span)
    except (OverflowError, UnsupportedError):
        return None
    return (start_, end) if start_ and end else None


def _earliest_from(context: Context, moment: datetime, target: Type) -> Literal | None:
    """None near a change of the clocks, where readings repeat or are skipped."""
    source = INSTANT if moment.tzinfo else TIMESTAMP
    local = cast_value(moment, source, TIMESTAMP, context.zone)
    offsets = {(local + timedelta(hours=hours)).replace(tzinfo=context.zone).utcoffset() for hours in (-1.01, 1.01)}
    if len(offsets) > 1 and INSTANT in (source, target) and source != target:
        return None
    if target == DATE:
        return Literal((local - timedelta(microseconds=1)).date() + timedelta(days=1), DATE)
    return Literal(cast_value(moment, source, target, context.zone), target)


def _within(context: Context, op: str, value: Expression, start: Literal, end: Literal) -> Expression:
    if op in ("=", "<>"):
        inside = all_of([compare(context, ">=", value, start), compare(context, "<", value, end)])
        return inside if op == "=" else negated(inside)
    return compare(context, ">=" if op[0] == ">" else "<", value, start if op in (">=", "<") else end)
