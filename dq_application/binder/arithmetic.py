"""Arithmetic, with the precision and scale that Spark gives to each decimal result."""

from __future__ import annotations

from dq_application.algebra.expressions import Expression, Literal, call
from dq_application.algebra.types import BIGINT, BOOLEAN, DOUBLE, INT, MAX_PRECISION, Kind, Type, decimal
from dq_application.binder.coercion import Context
from dq_application.errors import UnsupportedError

_LEAST_SCALE = 6


def arithmetic(context: Context, op: str, left: Expression, right: Expression) -> Expression:
    """`op` is one of + - * / % div."""
    if left.type.is_number and right.type.kind is Kind.NULL:
        right = context.cast(right, left.type)
    elif right.type.is_number and left.type.kind is Kind.NULL:
        left = context.cast(left, right.type)
    left, right = context.number(left), context.number(right)
    if op == "div":
        if not (left.type.is_integer and right.type.is_integer):
            raise UnsupportedError("DIV on anything but integers")
        return call(op, [context.cast(left, BIGINT), context.cast(right, BIGINT)], BIGINT)
    if left.type.is_exact and right.type.is_exact and Kind.DECIMAL in (left.type.kind, right.type.kind):
        left, right = _as_decimal(context, left), _as_decimal(context, right)
        result = _decimal_result(op, left.type, right.type)
        if op == "+" and isinstance(right, Literal) and right.value == 0 and result.holds(left.type):
            return context.cast(left, result)
        return call(op, [left, right], result)
    operands = (
        [context.cast(left, DOUBLE), context.cast(right, DOUBLE)] if op == "/" else context.unified([left, right])
    )
    if op == "+" and isinstance(operands[1], Literal) and operands[1].value == 0:
        return operands[0]
    return call(op, operands, operands[0].type)


def positive_remainder(context: Context, left: Expression, right: Expression) -> Expression:
    if not (left.type.is_integer and right.type.is_integer):
        raise UnsupportedError("pmod on anything but integers")
    rest = arithmetic(context, "%", left, right)
    is_negative = call("<", [rest, Literal(0, INT)], BOOLEAN)
    return call(
        "case", [is_negative, arithmetic(context, "%", arithmetic(context, "+", rest, right), right), rest], rest.type
    )


def negate(context: Context, value: Expression) -> Expression:
    value = context.number(value)
    if value == Literal(None, value.type):
        return value
    if isinstance(value, Literal):
        return Literal(value.value.copy_negate() if value.type.kind is Kind.DECIMAL else -value.value, value.type)
    return call("negative", [value], value.type)


def round_half_up(context: Context, value: Expression, digits: Expression | None = None) -> Expression:
    value = context.number(value)
    places = 0 if digits is None else context.integer_constant(digits, "a number of places")
    if value.type == DOUBLE and abs(places) < 50:
        return call("round_double", [value, Literal(places, INT)], DOUBLE)
    if places < 0 or not value.type.is_exact:
        raise UnsupportedError(f"rounding a {value.type} to {places} places")
    if value.type.is_integer:
        return value
    scale = min(places, value.type.scale)
    return context.cast(value, decimal(value.type.whole_digits + 1 + scale, scale))


def round_half_even(context: Context, value: Expression, digits: Expression | None = None) -> Expression:
    value, half_up = context.number(value), round_half_up(context, value, digits)
    places = Literal(0 if digits is None else context.integer_constant(digits, "a number of places"), INT)
    if value.type == DOUBLE:
        return call("bround_double", [value, places], DOUBLE)
    return half_up if half_up.type.scale == value.type.scale else call("bround", [value, places], half_up.type)


def to_whole(context: Context, op: str, value: Expression) -> Expression:
    """`op` is floor or ceil."""
    value = context.number(value)
    if value.type.kind is Kind.DECIMAL:
        return call(op, [value], decimal(value.type.whole_digits + 1, 0)) if value.type.scale else value
    return context.cast(value, BIGINT) if value.type.is_integer else call(op, [context.cast(value, DOUBLE)], BIGINT)


def _as_decimal(context: Context, value: Expression) -> Expression:
    if isinstance(value, Literal) and value.type.is_integer and value.value is not None:
        return context.cast(value, decimal(len(str(abs(value.value))), 0))
    return context.cast(value, value.type.as_decimal)


def _decimal_result(op: str, a: Type, b: Type) -> Type:
    if op == "*":
        whole, scale = a.whole_digits + b.whole_digits + 1, a.scale + b.scale
    elif op == "/":
        whole, scale = a.whole_digits + b.scale, max(_LEAST_SCALE, a.scale + b.precision + 1)
    elif op == "%":
        whole, scale = min(a.whole_digits, b.whole_digits), max(a.scale, b.scale)
    else:
        whole, scale = max(a.whole_digits, b.whole_digits) + 1, max(a.scale, b.scale)
    if whole + scale > MAX_PRECISION:
        scale = max(MAX_PRECISION - whole, min(scale, _LEAST_SCALE))
    return decimal(whole + scale, scale)
