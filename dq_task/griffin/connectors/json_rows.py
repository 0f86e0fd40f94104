"""Texts of JSON as rows, with the columns that Spark infers. Arrow reads them, and Python only what Arrow cannot."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from dq_task.compiler.views import select
from dq_task.griffin.connectors.json_types import array_of, as_spark_infers, settled, type_of, widest
from dq_task.griffin.draft import Draft
from dq_task.rules.trees import cast, column

CORRUPT = "_corrupt_record"

_TEXTS_AT_ONCE = 10_000
_DEEPEST = 30
_BEYOND_BIGINT = r"[:,\[]\s*-?(\d{20}|9[2-9]\d{17})"
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_EMPTY = pa.struct([])


@dataclass(frozen=True)
class _Piece:
    texts: pa.Array
    """Those that are sound."""
    type: pa.DataType
    table: pa.Table | None = None
    """As Arrow read them, if it could."""


def from_json(draft: Draft, view: str, column_name: str) -> str:
    """By default, of the first column. As in Spark, a bad text gives a row of NULLs, and is kept in CORRUPT."""
    is_sensitive = draft.sensitive and (column_name or draft.fields_of(view)[0].name).lower() in draft.sensitive
    if column_name:
        view = draft.define("json", select(cast(column(column_name), "STRING").as_("value"), source=view))
    columns = [batch.column(0) for batch in draft.rows_of(view).batches()]
    table, bad = parsed(pa.chunked_array([each.cast(pa.large_string()) for each in columns], pa.large_string()))
    if len(bad):
        draft.warnings.append(
            f"{draft.owner}: from_json cannot read {len(bad):,} of its texts. Each is a row of NULLs, with the text "
            f"in {CORRUPT}"
        )
    if len(bad) or not table.num_columns:
        table = table.drop_columns([name for name in table.column_names if name == CORRUPT])
        table = pa.concat_tables([table, pa.table({CORRUPT: bad.cast(pa.string())})], promote_options="default")
    if is_sensitive:
        draft.sensitive |= set(map(str.lower, table.column_names))
    return draft.stage("json", table)


def parsed(texts: pa.Array | pa.ChunkedArray) -> tuple[pa.Table, pa.Array]:
    """The rows in order, and the texts that give none. `texts` are text or bytes; an array of objects is many rows."""
    texts = texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts
    pieces, bad = _pieces(texts, ())
    if unusable := _unusable_names(pieces):
        pieces, bad = _pieces(texts, unusable)
    found = reduce(widest, (piece.type for piece in pieces), _EMPTY)
    if not found.num_fields:
        return pa.table({}), texts
    schema = pa.schema(settled(found))
    return pa.concat_tables([_in_schema(piece, schema) for piece in pieces]), texts.take(pa.array(bad, pa.int64()))


def _pieces(texts: pa.Array, unusable: Collection[str]) -> tuple[list[_Piece], list[int]]:
    """And the positions of the bad texts."""
    pieces, bad, found = [], [], _EMPTY
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        some = texts.slice(start, _TEXTS_AT_ONCE).cast(pa.large_binary())
        # Told what is known, Arrow gives the final types at once.
        known = pa.schema([field for field in found if settled(field.type) == field.type])
        piece = None if unusable else _by_arrow(some, known)
        if piece is None:
            decoded = [_objects(text, unusable) for text in some.to_pylist()]
            bad += [start + position for position, objects in enumerate(decoded) if not objects]
            some = some.filter(pa.array(list(map(bool, decoded)), pa.bool_()))
            piece = _by_arrow(some, known) or _Piece(some, type_of(each for objects in decoded for each in objects))
        pieces.append(piece)
        found = widest(found, piece.type)
    return pieces, bad


def _by_arrow(texts: pa.Array, known: pa.Schema) -> _Piece | None:
    """None unless each text is one object, which Arrow reads as Spark does."""
    if not _look_like_objects(texts):
        return None
    lines = pc.binary_join(pa.LargeListArray.from_arrays([0, len(texts)], texts), pa.scalar(b"\n", texts.type))[0]
    try:
        content = lines.cast(pa.large_string()).as_buffer()
        table = pyarrow.json.read_json(
            pa.BufferReader(content),
            pyarrow.json.ReadOptions(use_threads=False, block_size=content.size + 1),
            pyarrow.json.ParseOptions(explicit_schema=known, newlines_in_values=False),
        )
        type_ = as_spark_infers(pa.struct(table.schema))
    except pa.ArrowException, OverflowError, UnicodeError:
        return None
    may_be_rounded = "double" in str(type_) and pc.any(pc.match_substring_regex(texts, _BEYOND_BIGINT)).as_py()
    return None if may_be_rounded or table.num_rows != len(texts) else _Piece(texts, type_, table)


def _look_like_objects(texts: pa.Array) -> bool:
    """Arrow would join the halves of a text that is cut in two, and crash on one that is nested without end."""
    if not len(texts) or texts.null_count:
        return False
    are_closed = pc.and_(pc.starts_with(texts, "{"), pc.ends_with(texts, "}"))
    others = texts.filter(pc.invert(are_closed))
    if not pc.all(pc.match_substring_regex(others, r"(?s)^\s*\{.*\}\s*$"), min_count=0).as_py():
        return False
    long = texts.filter(pc.greater(pc.binary_length(texts), 2 * _DEEPEST))
    openings = pc.add(pc.count_substring(long, "{"), pc.count_substring(long, "["))
    return all(_objects(text, ()) for text in long.filter(pc.greater(openings, _DEEPEST)).to_pylist())


def _objects(text: bytes | None, unusable: Collection[str]) -> list[dict[str, Any]]:
    """Nothing for a bad text."""
    with suppress(ValueError, RecursionError):
        value = json.loads(text.decode()) if text else None
        objects: list[Any] = value if isinstance(value, list) else [value]
        if text and all(isinstance(each, dict) and each.keys().isdisjoint(unusable) for each in objects):
            if _SURROGATE.search(text):
                json.dumps(value, ensure_ascii=False).encode()  # half a pair is no character
            return objects if text.count(b"{") + text.count(b"[") <= _DEEPEST or _depth(value) <= _DEEPEST else []
    return []


def _depth(value: Any) -> int:
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)


def _decoded(piece: _Piece) -> Iterator[dict[str, Any]]:
    return (each for text in piece.texts.to_pylist() for each in _objects(text, ()))


def _unusable_names(pieces: list[_Piece]) -> set[str]:
    """SQL cannot tell apart names that differ only in their letter case, so the commonest spelling wins."""
    names = {field.name for piece in pieces if piece.type != pa.null() for field in piece.type}
    if len(set(map(str.lower, names)) - {""}) == len(names):
        return set()
    uses = Counter(name for piece in pieces for each in _decoded(piece) for name in each if name)
    return names - set({name.lower(): name for name, _ in reversed(uses.most_common())}.values())


def _in_schema(piece: _Piece, schema: pa.Schema) -> pa.Table:
    def fits(table: pa.Table) -> bool:
        return all(own.type in (pa.null(), schema.field(own.name).type) for own in table.schema)

    table = piece.table
    if table is not None and not fits(table):
        table = again.table if (again := _by_arrow(piece.texts, schema)) else None
    if table is None:
        return pa.Table.from_struct_array(array_of(list(_decoded(piece)), pa.struct(schema)))
    given = {name: table[name] for name in table.column_names if table[name].type != pa.null()}
    return pa.table([given.get(field.name, pa.nulls(len(piece.texts), field.type)) for field in schema], schema=schema)
