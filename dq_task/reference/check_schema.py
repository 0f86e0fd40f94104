"""The JSON Schema of one check: the keys that any check may have, and those of its rule."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pydantic import AliasPath
from pydantic.fields import FieldInfo

from dq_task.inputs.audience import AudienceKeys
from dq_task.inputs.check_entry import CHECK_KEYS, TABLE_KEYS
from dq_task.inputs.fail_when import FORMULAS, OPERATORS
from dq_task.inputs.judgement import BAND_SIDES, COMPARISONS, Judgement
from dq_task.inputs.suite_fields import Datasource, Groups, Labels, Rows
from dq_task.reference.entries import entry_of
from dq_task.reference.value_types import (
    NUMBER,
    PLACEHOLDER,
    Schema,
    mapping_schema,
    or_null,
    or_parameter,
    text_like,
    type_of,
)
from dq_task.rules.rule import Rule
from dq_task.rules.suite.comparisons import Compare, ComparingRule

_MODELS = (Labels, Datasource, Rows, Groups, Judgement, AudienceKeys)
_MEANINGS = {
    "rule": "What to check. `dq rules` lists them",
    "name": "It must be unique. By default, the rule and its column",
    "tags": "For choosing checks to run",
    "series": "Any text, to keep the history of equal checks apart",
    "error_columns": "The columns that error rows hold. By default, all",
    "datasource": "A name from dq.yaml",
    "table": "A table, or a file under the datasource's path",
    "filter": "A SQL condition that picks the rows to check",
    "sensitive": "Columns whose values are masked wherever they are shown or written",
    "group_by": "Judges each group of rows by itself",
    "min_group_size": "Groups with fewer rows are not judged",
    "include_groups": "Only these groups are judged",
    "exclude_groups": "These groups are not judged",
    "as_share": "Measures bad rows as a percentage of the rows checked",
    "expected": "A number, a count of rows, or a baseline from history",
    "fail_when": "A formula, an operator and a number, such as `actual > 0` or `deviation > 20%`",
    "alert_when": "A milder condition than fail_when, which only alerts",
    "on_failure": "Whether a failure blocks the pipeline or only alerts",
    "allow_empty": "Whether a check may pass with no row to check",
    "band_side": "For `expected: usual`: which side of the band fails",
    "band_width": "For `expected: usual`: 2 makes the band twice as wide",
    "data_lag": "By how many days the data is older than the business time. By default, the filter tells",
    "alerts": "An alert group from dq.yaml, or one for each of block, alert and error",
    "owner": "Whom alerts mention",
    "target": "Another table",
}


def reference(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def common_keys(keys: Iterable[str]) -> Schema:
    return {key: reference(f"key.{key}") for key in keys}


@dataclass(frozen=True)
class CheckSchema:
    rules: Mapping[str, type[Rule]]

    def definitions(self) -> Schema:
        """Among them is `check`."""
        by_rule = [_when("rule", name, self._only_its_keys(rule)) for name, rule in self.rules.items()]
        check = {"type": "object", "required": ["rule"], "properties": common_keys(CHECK_KEYS), "allOf": by_rule}
        return {
            "check": check,
            **{f"key.{key}": schema for key, schema in self._common().items()},
            **{f"rule.{name}": self._own_keys(rule) for name, rule in self.rules.items()},
            "measure": {"allOf": [_when("of", name, reference(f"rule.{name}")) for name in self._measuring]},
        }

    @property
    def _measuring(self) -> dict[str, type[Rule]]:
        return {name: rule for name, rule in self.rules.items() if not issubclass(rule, ComparingRule)}

    def _common(self) -> Schema:
        fields = {key: field for model in _MODELS for key, field in model.model_fields.items()}
        meanings = _MEANINGS | {key: field.description for key, field in fields.items() if field.description}
        schemas = {key: type_of(field).schema for key, field in fields.items()}
        condition = _condition()
        schemas |= {
            "rule": _one_of(self.rules),
            "expected": _one_of(COMPARISONS, text_like(NUMBER, "Must be a number or a known name.", "number")),
            "on_failure": _one_of(["block", "alert"]),
            "band_side": _one_of(BAND_SIDES),
            "fail_when": condition,
            "alert_when": condition,
            "target": or_parameter({"type": ["object"], "properties": common_keys(TABLE_KEYS), "required": ["table"]}),
        }
        described = {key: {"description": meanings[key]} if key in meanings else {} for key in CHECK_KEYS}
        return {key: described[key] | (schemas[key] if key == "rule" else or_null(schemas[key])) for key in CHECK_KEYS}

    def _own_keys(self, rule: type[Rule]) -> Schema:
        """It leaves other keys alone, since those of a comparing rule may stand beside these."""
        schema = mapping_schema((key, rule.model_fields[key]) for key in rule.own_keys())
        if rule.has_target:
            schema["required"] = [*schema.get("required", ()), "target"]
            inside = mapping_schema(_target_fields(rule))
            shared = self._measuring_keys() if issubclass(rule, Compare) else []
            closed = _no_other_keys([*TABLE_KEYS, *inside["properties"], *shared, *["group_by"] * bool(shared)])
            schema["properties"]["target"] = inside | closed
        if issubclass(rule, ComparingRule):
            schema["properties"]["of"] = {
                "description": rule.model_fields["of"].description,
                **_one_of(self._measuring),
            }
        entry = entry_of(rule)
        return {"title": " · ".join(dict.fromkeys(entry.title.values())), "description": entry.description, **schema}

    def _only_its_keys(self, rule: type[Rule]) -> Schema:
        parts, keys = [reference(f"rule.{rule.name}")], [*CHECK_KEYS, *rule.own_keys()]
        if issubclass(rule, ComparingRule):
            parts, keys = [*parts, reference("measure")], [*keys, *self._measuring_keys()]
        return {"allOf": parts, **_no_other_keys(keys)}

    def _measuring_keys(self) -> list[str]:
        return sorted({key for rule in self._measuring.values() for key in rule.own_keys()})


def _target_fields(rule: type[Rule]) -> list[tuple[str, FieldInfo]]:
    fields = [field for field in rule.model_fields.values() if isinstance(field.validation_alias, AliasPath)]
    return list(zip(rule.target_keys(), fields, strict=True))


def _when(key: str, value: str, schema: Schema) -> Schema:
    return {"if": {"properties": {key: {"const": value}}, "required": [key]}, "then": schema}


def _no_other_keys(keys: Iterable[str]) -> Schema:
    """Draft 7, which editors know best, does not see the keys that a `$ref` names."""
    return {"patternProperties": {f"^({'|'.join(dict.fromkeys(keys))})$": {}}, "additionalProperties": False}


def _one_of(words: Iterable[str], other: Schema | None = None) -> Schema:
    return {"anyOf": [{"enum": list(words)}, other or {"type": ["string"], "pattern": PLACEHOLDER}]}


def _condition() -> Schema:
    formulas = (r"\s*".join(re.sub(r"([()])", r"\\\1", word) for word in formula.split()) for formula in FORMULAS)
    pattern = rf"({'|'.join(formulas)})\s*({'|'.join(OPERATORS)})\s*[-+.0-9][^<>=!]*|unusual"
    return text_like(pattern, "Must be a formula, an operator and a number, such as `actual > 0`.")
