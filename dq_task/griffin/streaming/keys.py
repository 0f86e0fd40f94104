"""Keeps the number of columns bounded, though the keys of some objects never repeat."""

import json
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

MOST_FIELDS = 300
"""Of a connector, at all depths. Those that the measure names do not need room."""
OTHER_FIELDS = "_other_fields"

_SAMPLED, _LONGEST = 250, 10

KeyPath = tuple[str, ...]

_as_text = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Keys:
    """A key for which there is no room moves into the JSON text OTHER_FIELDS, in its own object."""

    def __init__(self, known: pa.StructType, names: Collection[str]) -> None:
        """`names` are those in the measure, in lower case."""
        fields = dict(fields_in(known))
        self._kept, self._names = set(fields), {*names, OTHER_FIELDS}
        self._texts = {path for path, kind in fields.items() if kind == pa.string()}

    def look_new(self, texts: pa.Array) -> bool:
        """Going by a sample, since parsing takes memory for each key times each message."""
        longest = pc.top_k_unstable(pc.binary_length(texts), _LONGEST).to_pylist()
        sample = texts.take(pa.array([*range(0, len(texts), len(texts) // _SAMPLED + 1), *longest], pa.int64()))
        return any(self._is_new(path) for text in sample.to_pylist() for path in _paths_in(text))

    def overflow(self, seen: pa.StructType) -> bool:
        return sum(self._is_new(path) for path, _ in fields_in(seen)) > max(0, MOST_FIELDS - len(self._kept))

    def fitted(self, texts: pa.Array) -> pa.Array:
        """The commonest new keys get the room that is left."""
        given = texts.to_pylist()
        uses = Counter(path for text in given for path in _paths_in(text) if self._is_new(path))
        self._kept |= {path for path, _ in uses.most_common(max(0, MOST_FIELDS - len(self._kept)))}
        return texts if uses.keys() <= self._kept else pa.array(map(self._fitted_text, given), texts.type)

    def _is_new(self, path: KeyPath) -> bool:
        return path not in self._kept and path[-1] not in self._names

    def _fitted_text(self, text: str | None) -> str | None:
        with suppress(ValueError, RecursionError):
            if text and (fitted := self._fitted(value := json.loads(text), ())) != value:
                return json.dumps(fitted)
        return text

    def _fitted(self, value: Any, path: KeyPath) -> Any:
        if not isinstance(value, dict | list):
            return value
        if path in self._texts:
            return _as_text(value)
        if isinstance(value, list):
            return [self._fitted(item, path) for item in value]
        others = {name: value[name] for name in sorted(value) if self._is_new((*path, name.lower()))}
        kept = {name: self._fitted(item, (*path, name.lower())) for name, item in value.items() if name not in others}
        if others and OTHER_FIELDS in kept:
            others[OTHER_FIELDS] = value[OTHER_FIELDS]
        return kept | {OTHER_FIELDS: _as_text(others)} if others else kept


def fields_in(kind: pa.DataType, path: KeyPath = ()) -> Iterator[tuple[KeyPath, pa.DataType]]:
    """At all depths, in lower case."""
    while pa.types.is_list(kind):
        kind = kind.value_type
    for field in kind if pa.types.is_struct(kind) else ():
        yield (*path, field.name.lower()), field.type
        yield from fields_in(field.type, (*path, field.name.lower()))


def _paths_in(text: str | None) -> list[KeyPath]:
    with suppress(ValueError, RecursionError):
        return list(_paths(json.loads(text or ""), ()))
    return []


def _paths(value: Any, path: KeyPath) -> Iterator[KeyPath]:
    if isinstance(value, list):
        for item in value:
            yield from _paths(item, path)
    elif isinstance(value, dict):
        for name, member in value.items():
            yield (*path, name.lower())
            yield from _paths(member, (*path, name.lower()))
