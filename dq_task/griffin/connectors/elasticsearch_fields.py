"""Columns from an index's mapping, and their values from a document, which keeps them as they were sent."""

import base64
import json
from collections.abc import Callable, Sequence
from decimal import Decimal
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from dq_task.griffin.connectors.elasticsearch_times import time_reader
from dq_task.griffin.findings import RunError
from dq_task.griffin.parts import Part

Mapping = dict[str, Any]

_INTEGERS = {"byte": pa.int8(), "short": pa.int16(), "integer": pa.int32(), "long": pa.int64()}
_FLOATS = {"half_float": pa.float32(), "float": pa.float32(), "scaled_float": pa.float64(), "double": pa.float64()}
_DATES = ("date", "date_nanos")
_TEXTS = ("string", "text", "keyword", "constant_keyword", "wildcard", "match_only_text", "search_as_you_type", "ip")
_TRUTHS = {"true": True, "false": False}


class FieldOptions(Part):
    es_read_field_include: str = ""
    es_read_field_exclude: str = ""
    es_read_field_as_array_include: str = ""
    es_read_metadata: bool = False
    es_field_read_empty_as_null: bool = True
    es_mapping_date_rich: bool = True


class _Column(NamedTuple):
    type: pa.DataType
    read: Callable[[Any], Any]
    keeps_lists: bool = False
    """A list is one value of some types, such as a point."""


class Shape:
    def __init__(self, mappings: Sequence[Mapping], options: FieldOptions) -> None:
        self._options = options
        whole = self._object("", mappings)
        if not whole.type.num_fields:
            raise RunError("no index of that name has any field to read")
        metadata = [pa.field("_metadata", pa.map_(pa.string(), pa.string()))] if options.es_read_metadata else []
        self.schema, self._read = pa.schema([*whole.type, *metadata]), whole.read

    def row(self, hit: dict[str, Any]) -> dict[str, Any]:
        if "_source" not in hit:
            raise RunError(f"the index {hit['_index']} does not keep its documents' _source")
        row: dict[str, Any] = self._read(hit["_source"])
        if self._options.es_read_metadata:
            row["_metadata"] = {key: hit[key] for key in ("_index", "_type", "_id", "_routing") if key in hit}
        return row

    def _object(self, prefix: str, mappings: Sequence[Mapping]) -> _Column:
        by_name: dict[str, list[Mapping]] = {}
        for mapping in mappings:
            for name, field in mapping.get("properties", {}).items():
                if field.get("type") != "alias" and self._is_wanted(prefix + name, "properties" in field):
                    by_name.setdefault(name, []).append(field)
        found = {name: self._field(prefix + name, by_name[name]) for name in sorted(by_name)}
        columns = {name: column for name, column in found.items() if column}

        def read(source: dict[str, Any]) -> dict[str, Any]:
            if not source.keys() <= columns.keys():
                source = _without_dots(source, columns)
            return {name: column.read(source.get(name)) for name, column in columns.items()}

        return _Column(pa.struct({name: column.type for name, column in columns.items()}), read)

    def _is_wanted(self, path: str, has_fields: bool) -> bool:
        wanted = self._options.es_read_field_include
        is_included = not wanted or has_fields or _is_listed(path, wanted) or _is_listed(path, wanted, ".*")
        return is_included and not _is_listed(path, self._options.es_read_field_exclude)

    def _field(self, path: str, mappings: Sequence[Mapping]) -> _Column | None:
        """None for an object with no field that is wanted."""
        kinds = {mapping.get("type", "object") for mapping in mappings}
        if kinds <= {"object", "nested"} and any("properties" in mapping for mapping in mappings):
            single = self._object(f"{path}.", mappings)
            if not single.type.num_fields:
                return None
        else:
            single = self._value(path, kinds, mappings)
        is_array = "nested" in kinds or _is_listed(path, self._options.es_read_field_as_array_include)
        drops_blanks = self._options.es_field_read_empty_as_null or single.type != pa.string()

        def read(value: Any) -> Any:
            if isinstance(value, list) and not single.keeps_lists:
                if len(value) > 1:
                    raise RunError(f"the field {path} holds a list; name it in es.read.field.as.array.include")
                return read(value[0]) if value else None
            if value is None or (isinstance(value, str) and not value.strip() and drops_blanks):
                return None
            try:
                return single.read(value)
            except ValueError, TypeError, ArithmeticError, LookupError, AttributeError:
                option = "es.mapping.date.rich" if kinds & {*_DATES} else "es.read.field.exclude"
                raise RunError(f"the field {path} cannot be read as {min(kinds)}; see the option {option}") from None

        def read_list(value: Any) -> Any:
            return value if value is None else list(map(read, value if isinstance(value, list) else [value]))

        return _Column(pa.list_(single.type), read_list) if is_array else _Column(single.type, read)

    def _value(self, path: str, kinds: set[str], mappings: Sequence[Mapping]) -> _Column:
        if kinds <= _INTEGERS.keys():
            widest = max((_INTEGERS[kind] for kind in kinds), key=lambda type_: type_.bit_width)
            return _Column(widest, partial(_integer, limit=1 << widest.bit_width - 1))
        if kinds <= _INTEGERS.keys() | _FLOATS.keys():
            return _Column(_FLOATS[min(kinds)] if len(kinds) == 1 else pa.float64(), float)
        if kinds <= {*_DATES} and self._options.es_mapping_date_rich:
            return _Column(pa.timestamp("us", "UTC"), time_reader(path, mappings))
        if kinds <= {*_TEXTS, *_DATES}:
            return _Column(pa.string(), _as_json)
        if len(kinds) > 1:
            raise RunError(f"the field {path} is {' in one index and '.join(sorted(kinds)[:2])} in another")
        others = {
            "boolean": _Column(pa.bool_(), lambda value: _TRUTHS[str(value).lower()]),
            "binary": _Column(pa.binary(), base64.b64decode),
            "unsigned_long": _Column(pa.decimal128(20, 0), partial(_integer, limit=1 << 64)),
        }
        return others.get(min(kinds), _Column(pa.string(), _as_json, keeps_lists=True))


def _is_listed(path: str, patterns: str, ending: str = "") -> bool:
    return any(fnmatchcase(path, pattern.strip().removesuffix(":1") + ending) for pattern in patterns.split(","))


def _without_dots(source: dict[str, Any], columns: dict[str, _Column]) -> dict[str, Any]:
    """To Elasticsearch, `{"a.b": 1}` is `{"a": {"b": 1}}`."""
    nested = dict(source)
    for key, value in source.items():
        outer, dot, inner = key.partition(".")
        if dot and outer in columns and key not in columns:
            nested[outer] = {**(nested.get(outer) or {}), inner: value}
    return nested


def _as_json(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _integer(value: Any, limit: int) -> int:
    """Elasticsearch takes text too, and drops a fraction."""
    number = value if type(value) is int else Decimal(value)
    if not -limit <= number < limit:
        raise ValueError
    return int(number)
