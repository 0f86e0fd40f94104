"""Micro-batches differ in their columns. Here they get one schema, in which a null type means "not yet seen"."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

NOTHING = pa.struct([])
"""Also the type of a field that has only been `{}`. It is held as text until it has a key."""


def packed(kind: pa.StructType) -> str:
    return b64encode(pa.schema(kind).serialize()).decode()


def unpacked(text: str | None) -> pa.StructType:
    return pa.struct(pa.ipc.read_schema(pa.py_buffer(b64decode(text)))) if text else NOTHING


def type_of(rows: pa.RecordBatch) -> pa.StructType:
    return _struct(zip(rows.schema.names, map(_seen_type, rows.columns), strict=True))


def merged(known: pa.DataType, new: pa.DataType, widen: bool = True) -> pa.DataType:
    """Types that clash become text, as in Spark; without `widen`, the known one stays. Names ignore case."""
    if known == new or pa.types.is_null(new):
        return known
    if pa.types.is_null(known):
        return new
    if pa.types.is_struct(known) and pa.types.is_struct(new):
        return _struct(((field.name, field.type) for field in (*known, *new)), widen)
    if pa.types.is_list(known) and pa.types.is_list(new):
        return pa.list_(merged(known.value_type, new.value_type, widen))
    if is_number(known) and is_number(new):
        if any(map(pa.types.is_floating, (known, new))):
            return pa.float64()
        common = pa.unify_schemas([pa.schema({"": known}), pa.schema({"": new})], promote_options="permissive")
        return pa.float64() if pa.types.is_decimal256(common.types[0]) else common.types[0]
    if pa.types.is_timestamp(known) and pa.types.is_timestamp(new):  # Spark's own files lose the zone
        return known
    return pa.string() if widen or known == NOTHING else known


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def settled(kind: pa.DataType) -> pa.DataType:
    """What a file can hold: a column of unknown type is text."""
    if pa.types.is_null(kind):
        return pa.string()
    if pa.types.is_struct(kind):
        return pa.struct({field.name: _settled_member(field.type) for field in kind})
    return pa.list_(_settled_member(kind.value_type)) if pa.types.is_list(kind) else kind


def conformed(rows: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    columns = _members(zip(rows.schema.names, rows.columns, strict=True), schema, len(rows))
    return pa.RecordBatch.from_arrays(columns, schema=schema)


def _settled_member(kind: pa.DataType) -> pa.DataType:
    return pa.string() if kind == NOTHING else settled(kind)


def _struct(members: Iterable[tuple[str, pa.DataType]], widen: bool = True) -> pa.StructType:
    found: dict[str, tuple[str, pa.DataType]] = {}
    for name, kind in members:
        first_name, known = found.get(name.lower(), (name, pa.null()))
        found[name.lower()] = first_name, merged(known, kind, widen)
    return pa.struct(list(found.values()))


def _seen_type(values: pa.Array) -> pa.DataType:
    if pa.types.is_struct(values.type):
        return _struct(zip(values.type.names, map(_seen_type, values.flatten()), strict=True))
    if pa.types.is_list(values.type) or pa.types.is_large_list(values.type):
        return pa.list_(_seen_type(values.flatten()))
    if values.type in (pa.string(), pa.large_string()):
        if values.null_count == len(values):
            return pa.null()
        return NOTHING if pc.all(pc.equal(values, "{}")).as_py() else pa.string()
    return values.type


def _members(named: Iterable[tuple[str, pa.Array]], fields: Iterable[pa.Field], size: int) -> list[pa.Array]:
    by_name: dict[str, list[pa.Array]] = {}
    for name, values in named:
        by_name.setdefault(name.lower(), []).append(values)
    members = []
    for field in fields:
        found = [_cast(values, field.type) for values in by_name.get(field.name.lower(), [pa.nulls(size)])]
        members.append(pc.coalesce(*found) if len(found) > 1 else found[0])
    return members


def _cast(values: pa.Array, kind: pa.DataType) -> pa.Array:
    if values.type == kind:
        return values
    if values.null_count == len(values):
        return pa.nulls(len(values), kind)
    if pa.types.is_struct(kind):
        given = zip(values.type.names, values.flatten(), strict=True) if pa.types.is_struct(values.type) else ()
        members = _members(given, kind, len(values))
        return pa.StructArray.from_arrays(members, fields=list(kind), mask=values.is_null())
    if pa.types.is_list(kind):
        sizes = pc.list_value_length(values).fill_null(0).cast(pa.int32())
        offsets = pa.concat_arrays([pa.array([0], pa.int32()), pc.cumulative_sum(sizes)])
        return pa.ListArray.from_arrays(offsets, _cast(values.flatten(), kind.value_type), kind, mask=values.is_null())
    if pa.types.is_nested(values.type) and kind == pa.string():
        write = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode
        return pa.array([None if value is None else write(value) for value in values.to_pylist()], kind)
    return values.cast(kind, safe=False)
