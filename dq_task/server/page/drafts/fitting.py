"""Puts a saved document back into the form, if the form would lose nothing of it."""

import re
from collections.abc import Mapping
from typing import Any

from dq_task.errors import InputError
from dq_task.inputs.documents import load_document
from dq_task.inputs.judgement import COMPARISONS
from dq_task.rules.fields import Numeral
from dq_task.server.catalogue.rules import RuleDescription
from dq_task.server.page.drafts.draft import KEY, METHODS, UNUSUAL, Draft
from dq_task.server.page.drafts.writing import in_yaml, written

_CONDITION = re.compile(r"(?P<method>.+) (?P<operator>[<>]=?|!?=) (?P<threshold>.+?)%?")
_TABLE_KEYS = ("datasource", "table", "filter")


def fitted(document: str, rules: Mapping[str, RuleDescription]) -> Draft | None:
    keys = _only_check(document)
    if keys is None:
        return None
    draft = Draft(_fields(keys), rules)
    again = written(draft)
    has_comment = document.count("#") > again.text.count("#")
    is_offered = draft.rule and draft["method"] in METHODS and draft["on_failure"] in ("block", "alert")
    is_same = _typed(_only_check(again.text)) == _typed(keys)
    return draft if is_offered and is_same and not (again.complaints or has_comment) else None


def _only_check(document: str) -> dict[str, Any] | None:
    """Its keys, with those that it takes from the top."""
    try:
        top = dict(load_document(document.encode()).values)
    except InputError:
        return None
    match top.pop("checks", None):
        case [dict(check)] if not top.keys() & check.keys():
            keys = {"on_failure": "block"} | top | check
            return keys | ({"group_by": [keys["group_by"]]} if isinstance(keys.get("group_by"), str) else {})
    return None


def _fields(keys: dict[str, Any]) -> dict[str, str]:
    target = keys["target"] if isinstance(keys.get("target"), dict) else {}
    fields = {KEY + key: value for key, value in keys.items()}
    fields |= {f"{KEY}target.{key}": value for key, value in target.items()}
    fields |= {key: keys[key] for key in (*_TABLE_KEYS, "rule", "group_by", "on_failure", "alerts") if key in keys}
    fields |= {f"target_{key}": target[key] for key in _TABLE_KEYS if key in target}
    if "expected" in keys:
        fields["expected" if _text(keys["expected"]) in COMPARISONS else "expected_value"] = keys["expected"]
    if keys.get("fail_when") == UNUSUAL:
        fields["method"] = UNUSUAL
    elif condition := _CONDITION.fullmatch(str(keys.get("fail_when"))):
        fields |= condition.groupdict()
    if milder := _CONDITION.fullmatch(str(keys.get("alert_when"))):
        fields["alert_threshold"] = milder["threshold"]
    return {field: _text(value) for field, value in fields.items()}


def _text(value: Any) -> str:
    if isinstance(value, list) and value and not isinstance(value[0], list | dict):
        return in_yaml(value)[1:-1]
    return str(value) if isinstance(value, str) else in_yaml(value)


def _typed(value: Any) -> Any:
    """So that 1 differs from '1'."""
    if isinstance(value, dict):
        return {key: _typed(item) for key, item in value.items()}
    return list(map(_typed, value)) if isinstance(value, list) else (value, isinstance(value, Numeral))
