"""The allow-list of Spark's aggregate and window functions."""

from __future__ import annotations

from dq_application.algebra.expressions import COUNT_ROWS, Aggregate, Expression, Literal, call, only_when
from dq_application.algebra.types import BIGINT, BOOLEAN, DOUBLE, INT, NESTED, Kind, decimal
from dq_application.binder.coercion import Context
from dq_application.binder.functions import Function, condition
from dq_application.binder.spelled_text import comparable, never_skipped
from dq_application.errors import UnsupportedError


def _number(context: Context, value: Expression) -> Expression:
    return never_skipped(value, context.number(value))


def _count(_: Context, *values: Expression) -> Expression:
    if all(isinstance(value, Literal) and value.value is not None for value in values):
        return COUNT_ROWS
    return Aggregate("count", values, BIGINT)


def _sum(context: Context, value: Expression) -> Expression:
    value = _number(context, value)
    if value.type.is_float:
        return Aggregate("sum", (context.cast(value, DOUBLE),), DOUBLE)
    result = BIGINT if value.type.is_integer else decimal(value.type.precision + 10, value.type.scale)
    return Aggregate("sum", (value,), result)


def _avg(context: Context, value: Expression) -> Expression:
    """A sum and a count: every database gets those exactly, where each rounds AVG in its own way."""
    value = _number(context, value)
    count = Aggregate("count", (value,), BIGINT)
    total = _sum(context, context.cast(value, value.type.as_decimal))
    if value.type.kind is not Kind.DECIMAL:
        return call("/", [context.cast(total, DOUBLE), context.cast(count, DOUBLE)], DOUBLE)
    result = decimal(value.type.precision + 4, value.type.scale + 4)
    return call("/", [total, context.cast(count, BIGINT.as_decimal)], result)


def _extreme(op: str) -> Function:
    def bind(_: Context, value: Expression) -> Expression:
        if value.type == NESTED:
            raise UnsupportedError(f"{op} of arrays, maps or structs")
        (value,) = comparable([value]) if op in ("min", "max") else (value,)
        return Aggregate(op, (value,), value.type)

    return bind


def _statistic(op: str) -> Function:
    return lambda context, value: Aggregate(op, (context.cast(_number(context, value), DOUBLE),), DOUBLE)


def _percentile(context: Context, value: Expression, share: Expression) -> Expression:
    args = (context.cast(_number(context, value), DOUBLE), context.folded(context.cast(share, DOUBLE)))
    return Aggregate("percentile", args, DOUBLE)


def _neighbour(op: str) -> Function:
    def bind(
        context: Context, value: Expression, offset: Expression | None = None, default: Expression | None = None
    ) -> Expression:
        rows = 1 if offset is None else context.integer_constant(offset, f"an offset of {op}")
        fallback = Literal(None, value.type) if default is None else context.cast(default, value.type)
        return Aggregate(op, (value, Literal(rows, INT), fallback), value.type)

    return bind


def _ranking(op: str) -> Function:
    return lambda _: Aggregate(op, (), INT)


_BY_NAMES: dict[str, Function] = {
    "count": _count,
    "count_if": lambda _, when: Aggregate("count", (only_when(condition(when), Literal(1, INT)),), BIGINT),
    "sum": _sum,
    "avg mean": _avg,
    "min": _extreme("min"),
    "max": _extreme("max"),
    "bool_and every": lambda _, when: Aggregate("min", (condition(when),), BOOLEAN),
    "bool_or some any": lambda _, when: Aggregate("max", (condition(when),), BOOLEAN),
    "stddev std stddev_samp": _statistic("stddev_samp"),
    "stddev_pop": _statistic("stddev_pop"),
    "variance var_samp": _statistic("var_samp"),
    "var_pop": _statistic("var_pop"),
    "percentile": _percentile,
    "median": lambda context, value: _percentile(context, value, Literal(0.5, DOUBLE)),
}
AGGREGATES = {name: function for names, function in _BY_NAMES.items() for name in names.split()}

WINDOW_FUNCTIONS: dict[str, Function] = {
    **AGGREGATES,
    "lag": _neighbour("lag"),
    "lead": _neighbour("lead"),
    **{op: _ranking(op) for op in ("row_number", "rank", "dense_rank")},
    **dict.fromkeys(("first_value", "first"), _extreme("first_value")),
    **dict.fromkeys(("last_value", "last"), _extreme("last_value")),
}
