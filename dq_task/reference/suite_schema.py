"""The JSON Schema of a suite, or of a file of sets."""

from collections.abc import Iterable, Mapping

from pydantic import BaseModel

from dq_task.inputs.check_entry import DEFAULT_KEYS
from dq_task.inputs.suite_fields import Contents, Parameters, SetEntry, Sets, TableEntry, Use
from dq_task.reference.check_schema import CheckSchema, common_keys, reference
from dq_task.reference.value_types import Schema, mapping_schema
from dq_task.rules.rule import Rule


def suite_schema(rules: Mapping[str, type[Rule]]) -> Schema:
    suite = _part([Contents, Parameters, Sets], DEFAULT_KEYS)
    suite["properties"]["tables"]["items"] = _part([TableEntry], DEFAULT_KEYS)
    long_set = _part([SetEntry])
    long_set["properties"]["parameters"]["type"].append("array")
    suite["properties"]["sets"]["additionalProperties"] = {**long_set, **_checks(), "type": ["object", "array"]}
    use = {**_part([Use], DEFAULT_KEYS), "additionalProperties": True}  # the set's parameters
    item = {"if": {"type": "object", "required": ["use"]}, "then": use, "else": reference("check")}
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "A suite of dq",
        **suite,
        "anyOf": [{"required": [key]} for key in ("checks", "tables", *Sets.model_fields)],
        "definitions": {"item": item, **CheckSchema(rules).definitions()},
    }


def _part(models: Iterable[type[BaseModel]], defaults: Iterable[str] = ()) -> Schema:
    schema = mapping_schema(pair for model in models for pair in model.model_fields.items())
    if "checks" in schema["properties"]:
        schema["properties"]["checks"] |= _checks()
    schema["properties"] |= common_keys(defaults)
    return {"type": ["object"], **schema, "additionalProperties": False}


def _checks() -> Schema:
    return {"items": reference("item"), "minItems": 1}
