"""Records as Spark's `toJSON` spells them. Arrow does whole columns at once, and Python only the rare values."""

import base64
import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from dq_task.griffin.findings import RecordSet

_TEXT = pa.string()


def json_lines(records: RecordSet, zone: str = "UTC") -> Iterator[str]:
    """With no line ends. Times are told in `zone`."""
    for batch in records.batches():
        yield from lines_of(batch, zone).to_pylist()


def lines_of(batch: pa.RecordBatch, zone: str) -> pa.Array:
    return _spelled(batch.to_struct_array(), zone)


def _spelled(values: pa.Array, zone: str) -> pa.Array:
    """The JSON of each value, and NULL for NULL."""
    kind = values.type
    if pa.types.is_struct(kind):
        return _objects(values, zone)
    if pa.types.is_map(kind):
        pairs = values.cast(pa.list_(pa.struct([kind.key_field, kind.item_field])))
        keys, items = pairs.flatten().flatten()
        members = _joined(_quoted(keys.cast(_TEXT)), ":", _spelled(items, zone).fill_null("null"))
        return _joined("{", _listed(pairs, members), "}")
    if pa.types.is_nested(kind):
        return _joined("[", _listed(values, _spelled(values.flatten(), zone).fill_null("null")), "]")
    if pa.types.is_floating(kind):
        return _floats(values)
    if pa.types.is_timestamp(kind):
        return _joined('"', _times(values, zone), '"')
    if pa.types.is_binary(kind) or pa.types.is_large_binary(kind):
        return _quoted(
            pa.array([each if each is None else base64.b64encode(each) for each in values.to_pylist()], _TEXT)
        )
    if pa.types.is_integer(kind) or pa.types.is_decimal(kind) or pa.types.is_boolean(kind):
        return values.cast(_TEXT)
    return _quoted(values.cast(_TEXT))


def _objects(values: pa.StructArray, zone: str) -> pa.Array:
    """A field that is NULL is left out."""
    members = [
        _joined(f",{_string(field.name)}:", _spelled(column, zone)).fill_null("")
        for field, column in zip(values.type, values.flatten(), strict=True)
    ]
    return pc.if_else(values.is_valid(), _joined("{", pc.ascii_ltrim(_joined("", *members), ","), "}"), None)


def _listed(lists: pa.Array, items: pa.Array) -> pa.Array:
    ends = pc.cumulative_sum(pc.list_value_length(lists).fill_null(0)).cast(pa.int32())
    offsets = pa.concat_arrays([pa.array([0], pa.int32()), ends])
    return pc.binary_join(pa.ListArray.from_arrays(offsets, items, mask=lists.is_null()), ",")


def _quoted(texts: pa.Array) -> pa.Array:
    escaped = pc.replace_substring(pc.replace_substring(texts, "\\", "\\\\"), '"', '\\"')
    return _mended(_joined('"', escaped, '"'), pc.match_substring_regex(texts, r"[\x00-\x1f]"), texts, _string)


def _string(text: str) -> str:
    """Jackson's escapes have capital digits."""
    spelled = json.dumps(text, ensure_ascii=False)
    return re.sub(r"\\\\|\\u(....)", lambda found: f"\\u{found[1].upper()}" if found[1] else found[0], spelled)


def _floats(values: pa.Array) -> pa.Array:
    texts, size = values.cast(_TEXT), pc.abs(values)
    is_plain = pc.or_(pc.and_(pc.greater_equal(size, 1e-3), pc.less(size, 1e7)), pc.equal(size, 0))
    plain = pc.if_else(pc.match_substring(texts, "."), texts, _joined(texts, ".0"))
    return _mended(plain, pc.invert(is_plain), texts, _scientific)


def _scientific(text: str) -> str:
    if not (number := Decimal(text)).is_finite():
        return f'"{number}"'
    digits, _, power = f"{number.normalize():E}".partition("E")
    return f"{digits if '.' in digits else f'{digits}.0'}E{int(power)}"


def _times(values: pa.Array, zone: str) -> pa.Array:
    """One with no zone of its own is in UTC, as Spark writes it."""
    instants = pc.floor_temporal(values.cast(pa.timestamp(values.type.unit)), unit="millisecond")
    instants = instants.cast(pa.timestamp("ms"))
    clock = pc.local_timestamp(instants.cast(pa.timestamp("ms", zone)))
    offsets = pc.milliseconds_between(instants, clock).dictionary_encode()
    endings = pa.array(map(_offset, offsets.dictionary.to_pylist()), _TEXT).take(offsets.indices)
    return _joined(pc.replace_substring(clock.cast(_TEXT), " ", "T"), endings)


def _offset(milliseconds: int) -> str:
    hours, minutes = divmod(abs(milliseconds) // 60_000, 60)
    return f"{'-' if milliseconds < 0 else '+'}{hours:02}:{minutes:02}" if milliseconds else "Z"


def _mended(spelled: pa.Array, is_rare: pa.Array, texts: pa.Array, spell: Callable[[str], str]) -> pa.Array:
    if not is_rare.true_count:
        return spelled
    return pc.replace_with_mask(spelled, is_rare, pa.array(map(spell, texts.filter(is_rare).to_pylist()), _TEXT))


def _joined(*pieces: Any) -> pa.Array:
    return pc.binary_join_element_wise(*pieces, "")
