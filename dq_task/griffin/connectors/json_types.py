"""The types that Spark infers for JSON, as Arrow's. NULL's type stands for what no value has settled yet."""

import json
from collections.abc import Iterable
from decimal import Decimal
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

_SIMPLE = {type(None): pa.null(), bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
_BIGINTS = range(-(2**63), 2**63)
_WHOLE_DECIMAL = pa.decimal128(38, 0)
_NUMBERS = (pa.int64(), _WHOLE_DECIMAL, pa.float64())
"""Narrowest first."""


def type_of(values: Iterable[Any]) -> pa.DataType:
    """What holds all of these decoded values."""
    by_class: dict[type, list[Any]] = {}
    for value in values:
        by_class.setdefault(type(value), []).append(value)
    return reduce(widest, (_type_of_like(*pair) for pair in by_class.items()), pa.null())


def _type_of_like(class_: type, values: list[Any]) -> pa.DataType:
    if class_ is list:
        return pa.list_(type_of(item for value in values for item in value))
    if class_ is dict:
        members: dict[str, list[Any]] = {}
        for value in values:
            for name, member in value.items():
                members.setdefault(name, []).append(member)
        return pa.struct([(name, type_of(members[name])) for name in sorted(members)])
    if class_ is int and not (min(values) in _BIGINTS and max(values) in _BIGINTS):
        return _WHOLE_DECIMAL if max(map(abs, values)) < 10**38 else pa.float64()
    return _SIMPLE[class_]


def as_spark_infers(type_: pa.DataType) -> pa.DataType:
    """Arrow takes some text for a time, and keeps the keys' order."""
    if pa.types.is_struct(type_):
        return pa.struct(sorted((field.name, as_spark_infers(field.type)) for field in type_))
    if pa.types.is_list(type_):
        return pa.list_(as_spark_infers(type_.value_type))
    return pa.string() if pa.types.is_timestamp(type_) else type_


def widest(first: pa.DataType, second: pa.DataType) -> pa.DataType:
    if first == second or pa.types.is_null(second):
        return first
    if pa.types.is_null(first):
        return second
    if pa.types.is_struct(first) and pa.types.is_struct(second):
        members = {field.name: field.type for field in first}
        members |= {field.name: widest(members.get(field.name, pa.null()), field.type) for field in second}
        return pa.struct(sorted(members.items()))
    if pa.types.is_list(first) and pa.types.is_list(second):
        return pa.list_(widest(first.value_type, second.value_type))
    return max(first, second, key=_NUMBERS.index) if first in _NUMBERS and second in _NUMBERS else pa.string()


def settled(type_: pa.DataType) -> pa.DataType:
    """What is always NULL is text. So is an object that never has a key, which Parquet could not hold."""
    if pa.types.is_struct(type_) and type_.num_fields:
        return pa.struct([(field.name, settled(field.type)) for field in type_])
    if pa.types.is_list(type_):
        return pa.list_(settled(type_.value_type))
    return pa.string() if pa.types.is_null(type_) or pa.types.is_struct(type_) else type_


def array_of(values: list[Any], type_: pa.DataType) -> pa.Array:
    """Where text is wanted, any other value is given as its JSON."""
    if pa.types.is_struct(type_):
        members = [array_of([(value or {}).get(name) for value in values], own) for name, own in _members(type_)]
        return pa.StructArray.from_arrays(members, fields=list(type_), mask=_nulls(values))
    if pa.types.is_list(type_):
        ends = pa.array([0, *(len(value or ()) for value in values)], pa.int32())
        items = array_of([item for value in values for item in value or ()], type_.value_type)
        return pa.ListArray.from_arrays(pc.cumulative_sum(ends), items, mask=_nulls(values))
    convert = {pa.string(): _as_text, pa.float64(): _as_float, _WHOLE_DECIMAL: Decimal}.get(type_)
    return pa.array([None if value is None else convert(value) for value in values] if convert else values, type_)


def _members(struct: pa.DataType) -> list[tuple[str, pa.DataType]]:
    return [(field.name, field.type) for field in struct]


def _nulls(values: list[Any]) -> pa.Array:
    return pa.array([value is None for value in values], pa.bool_())


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _as_float(number: float) -> float:
    """`float` alone would refuse a whole number beyond its range."""
    return float(Decimal(number))
