"""Writes the form's fields as a suite with one check."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from dq_task.fail_when import Formula
from dq_task.inputs.documents import MalformedError
from dq_task.inputs.yaml_values import parse_yaml
from dq_task.profiling.quoting import Bare, yaml_value
from dq_task.rules.fields import Numeral
from dq_task.server.page.drafts.draft import DEFAULTS, FIXED, KEY, THRESHOLDS, UNUSUAL, Draft
from dq_task.server.page.drafts.terms import FILL_IN
from dq_task.text import Phrase

_NUMERAL = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_PLAIN_CONDITION = re.compile(r"[a-z(][\w ()/<>=!.%-]*[\w%]")
_SEVERAL = ("columns", "list", "mapping")
_NOT_A_LIST = Phrase(
    "Put commas between the values, and quotes around one that holds any of , : # [ ] { }",
    "请用英文逗号分隔；含有 , : # [ ] { } 的值要加引号",
)


@dataclass(frozen=True)
class Written:
    text: str
    complaints: dict[str, Phrase]
    """By field, about what could not be written."""


def written(draft: Draft) -> Written:
    complaints: dict[str, Phrase] = {}
    check: dict[str, Any] = {"rule": draft["rule"]}
    target = _table(draft, "target_") if draft.has_target else {}
    for field, kind in ({KEY + field.name: field.kind for field in draft.fields} | {"group_by": "columns"}).items():
        try:
            if draft[field]:
                key = field.removeprefix(KEY)
                (target if key.startswith("target.") else check)[key.removeprefix("target.")] = _value(
                    draft[field], kind
                )
        except MalformedError:
            complaints[field] = _NOT_A_LIST
    if draft.has_target:
        check["target"] = _Block(target)
    check |= _judgement(draft, complaints)
    check |= {key: draft[key] for key in ("on_failure", "alerts") if draft[key] != DEFAULTS.get(key, "")}
    first, *rest = _lines(check)
    lines = [*_lines(_table(draft, "")), "checks:", f"  - {first}", *(f"    {line}" for line in rest)]
    return Written("".join(f"{line}\n" for line in lines), complaints)


class _Block(dict[str, Any]):
    """A mapping with a line for each key."""


def _table(draft: Draft, side: str) -> dict[str, Any]:
    return {key: draft[side + key] for key in ("datasource", "table", "filter") if draft[side + key]}


def _judgement(draft: Draft, complaints: dict[str, Phrase]) -> dict[str, Any]:
    """With no threshold, the rule's own limit holds."""
    if draft.formula is Formula.UNUSUAL:
        return {"expected": "usual", "fail_when": UNUSUAL}
    keys: dict[str, Any] = {}
    if draft.needs_expected and (expected := draft["expected_value" if draft["expected"] == FIXED else "expected"]):
        keys["expected"] = _value(expected, "number")
    keys |= {key: _condition(draft, draft[field]) for key, field in THRESHOLDS.items() if draft[field]}
    # With only `alert_when`, a check never blocks, whatever the strategy says.
    is_begun = draft["alert_threshold"] or any(draft[field] != DEFAULTS[field] for field in ("method", "operator"))
    if is_begun and not draft["threshold"]:
        complaints["threshold"] = FILL_IN
    return keys


def _condition(draft: Draft, threshold: str) -> str | Bare:
    percent = "%" * (draft.formula.is_percentage and not threshold.endswith("%"))
    condition = f"{draft['method']} {draft['operator']} {threshold}{percent}"
    return Bare(condition) if _PLAIN_CONDITION.fullmatch(condition) else condition


def _value(text: str, kind: str) -> Any:
    if (kind in _SEVERAL and text.startswith(("[", "{"))) or (kind == "number" and text.startswith("{")):
        return parse_yaml(text)[0]
    if kind in _SEVERAL:
        items = parse_yaml(f"[{text}]")[0]
        are_pairs = isinstance(items, list) and all(isinstance(item, dict) for item in items)
        return parse_yaml(f"{{{text}}}")[0] if are_pairs else items
    if kind == "boolean" and text in ("true", "false"):
        return text == "true"
    return Numeral(text) if _NUMERAL.fullmatch(text) and kind not in ("column", "pattern") else text


def _lines(keys: dict[str, Any]) -> Iterator[str]:
    for key, value in keys.items():
        if isinstance(value, _Block):
            yield f"{key}:"
            yield from (f"  {line}" for line in _lines(value))
        elif _suits_a_block(value):
            yield f"{yaml_value(key)}: |-"
            yield from (f"  {line}" for line in value.split("\n"))
        else:
            yield f"{yaml_value(key)}: {in_yaml(value)}"


def _suits_a_block(value: Any) -> bool:
    return isinstance(value, str) and "\n" in value and value == value.strip() and value.replace("\n", "").isprintable()


def in_yaml(value: Any) -> str:
    """On one line."""
    return yaml_value(_unquoted(value))


def _unquoted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _unquoted(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_unquoted, value))
    if value is None or isinstance(value, bool):
        return Bare({None: "null", True: "true", False: "false"}[value])
    return Bare(value) if isinstance(value, Numeral) else value
