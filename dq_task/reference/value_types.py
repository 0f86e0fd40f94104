"""What a field of a model takes, in a word and as JSON Schema.

Pydantic's own schema would allow anything, since each field is read from text by a function of ours.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, PlainValidator
from pydantic.fields import FieldInfo

from dq_task.rules import fields
from dq_task.rules.own.parameters import TYPES

Schema = dict[str, Any]

PLACEHOLDER = r"\$[{\[]"
ONE_VALUE: Schema = {"type": ["string", "number", "boolean"]}


@dataclass(frozen=True)
class ValueType:
    name: str
    schema: Schema


def text_like(pattern: str, complaint: str, *other_types: str) -> Schema:
    """Any value may be written in quotes, or as a placeholder. Editors show `patternErrorMessage`."""
    types = [*other_types, "string"]
    return {"type": types, "pattern": rf"^\s*({pattern})\s*$|{PLACEHOLDER}", "patternErrorMessage": complaint}


NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
_TIME = "[0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9:.]+)?"
_WHOLE = "Must be a whole number."

_KNOWN = [
    (fields.Column, ValueType("column", ONE_VALUE)),
    (fields.Regex, ValueType("pattern", ONE_VALUE)),
    (fields.Sql, ValueType("SQL", {"type": ["string"]})),
    (fields.Condition, ValueType("SQL", ONE_VALUE)),
    (fields.Choice, ValueType("value", ONE_VALUE)),
    (fields.Seconds, ValueType("duration", {"type": ["string", "number"]})),
    (fields.Number, ValueType("number", text_like(NUMBER, "Must be a number.", "number"))),
    (fields.WholeNumber, ValueType("integer", {**text_like("[0-9]+", _WHOLE, "integer"), "minimum": 0})),
    (TYPES["integer"], ValueType("integer", text_like("-?[0-9]+", _WHOLE, "integer"))),
    (TYPES["time"], ValueType("time", text_like(_TIME, "Must be a date or a time."))),
    (
        fields.Bound,
        ValueType("number or time", text_like(f"{NUMBER}|{_TIME}", "Must be a number or a time.", "number")),
    ),
    (fields.Truth, ValueType("boolean", text_like("true|false|yes|no", "Must be true or false.", "boolean"))),
]


def type_of(field: FieldInfo) -> ValueType:
    return _type_of(field.annotation, field.metadata)


def mapping_schema(model_fields: Iterable[tuple[str, FieldInfo]]) -> Schema:
    """It says nothing of other keys."""
    found = dict(model_fields)
    required = [key for key, field in found.items() if field.is_required()]
    properties = {key: field_schema(field) for key, field in found.items()}
    return {"properties": properties, **({"required": required} if required else {})}


def field_schema(field: FieldInfo) -> Schema:
    schema = type_of(field).schema
    described = {"description": field.description} if field.description else {}
    return described | (schema if field.is_required() else or_null(schema))


def or_null(schema: Schema) -> Schema:
    """A key with no value is as if it were left out."""
    return {**schema, "type": [*schema["type"], "null"]} if "type" in schema else schema


def or_parameter(schema: Schema) -> Schema:
    """In a set, `${name}` may stand for a whole list or mapping."""
    complaint = f"Must be a {'list' if 'array' in schema['type'] else 'mapping'}."
    return {
        **schema,
        "type": [*schema["type"], "string"],
        "pattern": r"^\$\{[^}]+\}$",
        "patternErrorMessage": complaint,
    }


def _type_of(annotation: Any, validators: Sequence[Any] = ()) -> ValueType:
    origin, parts = get_origin(annotation), [part for part in get_args(annotation) if part is not NoneType]
    if origin is Annotated:
        return _type_of(parts[0], [*parts[1:], *validators])
    for known, value_type in _KNOWN:
        if get_args(known)[1] in validators:
            return value_type
    if origin in (Union, UnionType) and len(parts) == 1:
        return _type_of(parts[0], validators)
    if any(isinstance(validator, PlainValidator) for validator in validators):
        return _read_by_its_own_function(parts if origin in (Union, UnionType) else [annotation])
    takes_one = any(isinstance(validator, BeforeValidator) for validator in validators)
    if origin is list:
        return _list_of(_type_of(parts[0]), takes_one, fields.NOT_EMPTY in validators)
    mapping = ["object", *ONE_VALUE["type"]] if takes_one else ["object"]
    if origin is dict:
        return ValueType("mapping", {"type": mapping, "additionalProperties": _type_of(parts[1]).schema})
    if origin is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        keys = mapping_schema(annotation.model_fields.items())
        return ValueType("mapping", {"type": mapping, **keys, "additionalProperties": False})
    return ValueType("value", {}) if annotation is Any else ValueType("text", ONE_VALUE)


def _read_by_its_own_function(results: Sequence[Any]) -> ValueType:
    """Only what it gives is known, so the schema errs on the side of allowing."""
    names = {list: "list", tuple: "list", dict: "mapping", Decimal: "number", float: "number"}
    kinds = dict.fromkeys(names.get(get_origin(result) or result, "text") for result in results)
    return ValueType(" or ".join(kinds), {} if kinds.keys() & {"list", "mapping"} else ONE_VALUE)


def _list_of(item: ValueType, takes_one: bool, needs_one: bool) -> ValueType:
    name = {"column": "columns", "value": "list", "text": "list"}.get(item.name, f"list of {item.name}s")
    listed = ValueType(name, {"type": ["array"], "items": item.schema, **({"minItems": 1} if needs_one else {})})
    if not takes_one:
        return replace(listed, schema=or_parameter(listed.schema))
    # Each keyword bears only on values of its own type, so one schema can describe an item and a list of them.
    types = ["array", *(ONE_VALUE | item.schema)["type"]]
    return replace(listed, schema={**item.schema, **listed.schema, "type": list(dict.fromkeys(types))})
