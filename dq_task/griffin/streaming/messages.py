"""Turns the bytes of messages into rows, and says which cannot be. Only a bad piece is gone through in Python."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from dq_task.griffin.connectors.json_rows import parsed
from dq_task.griffin.definition import TMST
from dq_task.griffin.streaming.keys import Keys
from dq_task.griffin.streaming.schemas import NOTHING, is_number, merged, type_of

_SAMPLE = 1000
_KINDS = {str: "text", int: "a number", float: "a number", bool: "true or false", dict: "an object", list: "a list"}
_SCALARS = {"text": pa.string(), "a number": pa.int64(), "true or false": pa.bool_()}


class Rows(NamedTuple):
    rows: pa.RecordBatch
    faults: dict[int, str]
    """For the position of each message that was left out."""


def text_rows(values: pa.Array) -> Rows:
    texts, faults = _decoded(values)
    return Rows(pa.record_batch({"value": _without(texts, faults)}), faults)


def json_rows(values: pa.Array, known: pa.StructType, names: Collection[str]) -> Rows:
    """A field keeps the type that it has had. One message with another would else turn the whole column into text."""
    texts, faults = _decoded(values)
    keys = Keys(known, names)
    texts = keys.fitted(texts) if keys.look_new(texts) else texts
    rows, bad = _parsed(_without(texts, faults))
    if keys.overflow(type_of(rows)):
        rows, bad = _parsed(_without(texts := keys.fitted(texts), faults))
    if len(bad):
        unread = pc.indices_nonzero(pc.is_in(texts, bad.cast(texts.type))).to_pylist()
        faults = dict.fromkeys(unread, "from_json cannot read it as an object") | faults
    seen = type_of(rows)
    if merged(known, seen) != known:
        sample = [each for text in _without(texts, faults)[:_SAMPLE].to_pylist() for each in _objects(text)]
        expected = merged(known, _usual_type(sample), widen=False)
        if merged(expected, seen) != merged(expected, seen, widen=False):
            for position, text in enumerate(texts.to_pylist()):
                if position not in faults and (fault := _misfit(_objects(text), pa.list_(expected), "")):
                    faults[position] = fault
            rows, _ = _parsed(_without(texts, faults))
    return Rows(rows, faults)


def _parsed(texts: pa.Array) -> tuple[pa.RecordBatch, pa.Array]:
    table, bad = parsed(texts)
    if not table.num_columns:  # `{}` is a row of NULLs, which takes a column to hold; the cache drops this one
        table, bad = parsed(pa.concat_arrays([pa.array([json.dumps({TMST: None})]), texts]))
        table = table.slice(1)
    batches = table.combine_chunks().to_batches()
    return pa.concat_batches(batches) if batches else pa.RecordBatch.from_pylist([], table.schema), bad


def _decoded(values: pa.Array) -> tuple[pa.Array, dict[int, str]]:
    try:
        return values.cast(pa.string()), {}
    except pa.ArrowInvalid:
        texts, faults = [], {}
        for position, value in enumerate(values.to_pylist()):
            try:
                texts.append(None if value is None else value.decode())
            except UnicodeError:
                texts.append(None)
                faults[position] = "it is not UTF-8"
        return pa.array(texts, pa.string()), faults


def _without(texts: pa.Array, faults: dict[int, str]) -> pa.Array:
    return texts.filter([position not in faults for position in range(len(texts))]) if faults else texts


def _objects(text: str) -> list[Any]:
    """As in Spark, a list of objects is several rows."""
    value = json.loads(text)
    return value if isinstance(value, list) else [value]


def _usual_type(values: list[Any]) -> pa.DataType:
    """That of most of them."""
    kinds = Counter(_KINDS[type(value)] for value in values if value is not None)
    if not kinds:
        return pa.null()
    ((kind, _),) = kinds.most_common(1)
    if kind in _SCALARS:
        return _SCALARS[kind]
    if kind == "a list":
        return pa.list_(_usual_type([item for each in values if isinstance(each, list) for item in each]))
    members = defaultdict(list)
    for name, member in (pair for each in values if isinstance(each, dict) for pair in each.items()):
        members[name].append(member)
    return pa.struct({name: _usual_type(found) for name, found in members.items()})


def _misfit(value: Any, kind: pa.DataType, path: str) -> str:
    """What is wrong with it, if anything. Any value can be read as text."""
    if value is None or pa.types.is_null(kind) or kind in (pa.string(), NOTHING):
        return ""
    if pa.types.is_struct(kind) and isinstance(value, dict):
        given = {name.lower(): member for name, member in value.items()}
        faults = (_misfit(given.get(field.name.lower()), field.type, f"{path}.{field.name}") for field in kind)
        return next(filter(None, faults), "")
    if pa.types.is_list(kind) and isinstance(value, list):
        return next(filter(None, (_misfit(item, kind.value_type, path) for item in value)), "")
    wanted = float if is_number(kind) else bool if kind == pa.bool_() else list if pa.types.is_list(kind) else dict
    if _KINDS[type(value)] == _KINDS[wanted]:
        return ""
    return f"{path[1:]} is {_KINDS[type(value)]}, not {_KINDS[wanted]}"
