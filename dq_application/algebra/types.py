"""Spark's types, as far as the planner tells them apart."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from enum import Enum

from dq_application.algebra.spellings import Spelling

MAX_PRECISION = 38


class Kind(str, Enum):
    NULL = "void"
    BOOLEAN = "boolean"
    TINYINT = "tinyint"
    SMALLINT = "smallint"
    INT = "int"
    BIGINT = "bigint"
    DECIMAL = "decimal"
    FLOAT = "float"
    DOUBLE = "double"
    TEXT = "string"
    DATE = "date"
    TIMESTAMP = "timestamp"
    """A reading of the clock in the job's zone."""
    INSTANT = "instant"
    """A moment, whatever the zone. To Spark this is a timestamp too."""
    BINARY = "binary"
    NESTED = "nested"
    """An array, map or struct: it can be tested for NULL and written out and, if it has a layout, taken apart."""


INTEGER_BITS = {Kind.TINYINT: 8, Kind.SMALLINT: 16, Kind.INT: 32, Kind.BIGINT: 64}
_INTEGER_DIGITS = {Kind.TINYINT: 3, Kind.SMALLINT: 5, Kind.INT: 10, Kind.BIGINT: 20}


@dataclass(frozen=True)
class Type:
    kind: Kind
    precision: int = 0
    scale: int = 0
    spelling: Spelling | None = field(default=None, compare=False, repr=False)
    """For a text column of a CSV file or a sheet. It is text like any other, until it is taken for something else."""
    layout: Layout | None = field(default=None, compare=False, repr=False)

    @classmethod
    def named(cls, name: str) -> Type:
        """The reverse of `str`."""
        match = re.fullmatch(r"decimal\((\d+), ?(\d+)\)", name)
        return decimal(int(match[1]), int(match[2])) if match else cls(Kind(name))

    @property
    def is_integer(self) -> bool:
        return self.kind in INTEGER_BITS

    @property
    def is_exact(self) -> bool:
        return self.is_integer or self.kind is Kind.DECIMAL

    @property
    def is_float(self) -> bool:
        return self.kind in (Kind.FLOAT, Kind.DOUBLE)

    @property
    def is_number(self) -> bool:
        return self.is_exact or self.is_float

    @property
    def is_time(self) -> bool:
        return self.kind in (Kind.DATE, Kind.TIMESTAMP, Kind.INSTANT)

    @property
    def as_decimal(self) -> Type:
        return decimal(_INTEGER_DIGITS[self.kind], 0) if self.is_integer else self

    @property
    def whole_digits(self) -> int:
        return self.as_decimal.precision - self.scale

    @property
    def wire(self) -> Type:
        """The type in which values leave a database or an engine. Every driver carries these three exactly."""
        if self.is_integer or self.kind is Kind.BOOLEAN:
            return BIGINT
        return DOUBLE if self.is_float else TEXT

    def holds(self, other: Type) -> bool:
        """Whether both are exact numbers, and every value of `other` fits unchanged."""
        if not (self.is_exact and other.is_exact) or (self.is_integer and not other.is_integer):
            return False
        return self.scale >= other.scale and self.whole_digits >= other.whole_digits

    def __str__(self) -> str:
        return f"decimal({self.precision},{self.scale})" if self.kind is Kind.DECIMAL else self.kind.value


@dataclass(frozen=True)
class Member:
    name: str
    type: Type
    read: str = "{}"
    """The engine's SQL that makes a value of `type` from the stored one."""


@dataclass(frozen=True)
class Layout:
    shape: str
    """`struct`, `array` or `map`."""
    members: tuple[Member, ...]
    """A struct's fields, an array's element, or a map's key and value."""


def nested(shape: str, *members: Member) -> Type:
    return Type(Kind.NESTED, layout=Layout(shape, members))


def decimal(precision: int, scale: int) -> Type:
    return Type(Kind.DECIMAL, min(precision, MAX_PRECISION), min(scale, MAX_PRECISION))


NULL = Type(Kind.NULL)
BOOLEAN = Type(Kind.BOOLEAN)
TINYINT = Type(Kind.TINYINT)
SMALLINT = Type(Kind.SMALLINT)
INT = Type(Kind.INT)
BIGINT = Type(Kind.BIGINT)
FLOAT = Type(Kind.FLOAT)
DOUBLE = Type(Kind.DOUBLE)
TEXT = Type(Kind.TEXT)
DATE = Type(Kind.DATE)
TIMESTAMP = Type(Kind.TIMESTAMP)
INSTANT = Type(Kind.INSTANT)
BINARY = Type(Kind.BINARY)
NESTED = Type(Kind.NESTED)
