"""The conversions that Spark 3.5 makes unasked, with ANSI off."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import reduce

from dq_application.algebra.casts import cast_value
from dq_application.algebra.expressions import Aggregate, Column, Expression, Literal, Subquery, Window, call, has
from dq_application.algebra.types import DOUBLE, TEXT, TIMESTAMP, Kind, Type, decimal
from dq_application.binder.spelled_text import read_as
from dq_application.errors import QueryError, UnsupportedError
from dq_application.job.model import Function

_NARROW_TO_WIDE = (Kind.TINYINT, Kind.SMALLINT, Kind.INT, Kind.BIGINT, Kind.FLOAT, Kind.DOUBLE)
_VAGUE_TO_PRECISE = (Kind.DATE, Kind.TIMESTAMP, Kind.INSTANT)


@dataclass(frozen=True)
class Context:
    zone: tzinfo
    now: datetime
    evaluate: Callable[[Expression], object]
    """Has the engine compute an expression that refers to no column."""
    functions: Sequence[Function] = ()

    def cast(self, value: Expression, target: Type) -> Expression:
        source = value.type
        if source == target:
            return value
        if source.kind is Kind.NULL or value == Literal(None, source):
            return Literal(None, target)
        if not _castable(source, target):
            raise UnsupportedError(f"casting {source} to {target}")
        if isinstance(value, Literal):
            return Literal(cast_value(value.value, source, target, self.zone), target)
        return read_as(value, target) or call("cast", [value], target)

    def timestamp(self, value: Expression) -> Expression:
        return self.cast(value, TIMESTAMP)

    def unified(self, values: Sequence[Expression]) -> list[Expression]:
        target = common_type([value.type for value in values])
        return [self.cast(value, target) for value in values]

    def number(self, value: Expression) -> Expression:
        if value.type.kind in (Kind.TEXT, Kind.NULL):
            return self.cast(value, DOUBLE)
        if not value.type.is_number:
            raise UnsupportedError(f"using a {value.type} as a number")
        return value

    def folded(self, value: Expression) -> Expression:
        """A literal, if `value` is the same for every row. Databases can use an index for those."""
        if isinstance(value, Literal) or has((Column, Aggregate, Window, Subquery), value):
            return value
        return Literal(self.evaluate(value), value.type)

    def text_constant(self, value: Expression, purpose: str) -> str:
        constant = self.folded(self.cast(value, TEXT))
        if not isinstance(constant, Literal) or constant.value is None:
            raise UnsupportedError(f"{purpose} that is not a constant")
        return str(constant.value)

    def integer_constant(self, value: Expression, purpose: str) -> int:
        constant = self.folded(value)
        if not isinstance(constant, Literal) or not constant.type.is_integer or constant.value is None:
            raise UnsupportedError(f"{purpose} that is not a whole-number constant")
        return int(constant.value)


def common_type(types: Sequence[Type]) -> Type:
    """The type of a CASE, COALESCE, IN list or UNION."""
    return reduce(_wider, sorted(types, key=lambda type_: type_ != TEXT))


def _wider(a: Type, b: Type) -> Type:
    kinds = {a.kind, b.kind}
    if Kind.NESTED in kinds:
        raise UnsupportedError("comparing or merging arrays, maps or structs")
    if a == b or b.kind is Kind.NULL:
        return a
    if a.kind is Kind.NULL:
        return b
    if a.is_exact and b.is_exact and Kind.DECIMAL in kinds:
        scale = max(a.scale, b.scale)
        return decimal(max(a.whole_digits, b.whole_digits) + scale, scale)
    if a.is_number and b.is_number:
        return DOUBLE if Kind.DECIMAL in kinds else Type(max(kinds, key=_NARROW_TO_WIDE.index))
    if a.is_time and b.is_time:
        return Type(max(kinds, key=_VAGUE_TO_PRECISE.index))
    if Kind.TEXT in kinds and not kinds & {Kind.BOOLEAN, Kind.BINARY}:
        return TEXT
    raise QueryError(f"a {a} and a {b} cannot be compared or merged")


def _castable(source: Type, target: Type) -> bool:
    if Kind.NESTED in (source.kind, target.kind) or source.kind is Kind.BINARY:
        return False
    if TEXT in (source, target):
        return True
    return source.is_time == target.is_time and target.kind is not Kind.BINARY
