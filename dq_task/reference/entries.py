"""A rule's entry in the reference, made of its own declarations."""

import inspect
from dataclasses import dataclass
from typing import Any

from pydantic import AliasPath
from pydantic.fields import FieldInfo

from dq_task.reference.value_types import type_of
from dq_task.rules.fields import plain_text
from dq_task.rules.rule import Rule


@dataclass(frozen=True)
class Key:
    name: str
    type: str
    required: bool
    default: str | None
    """As a suite would write it."""
    description: str


@dataclass(frozen=True)
class RuleEntry:
    name: str
    title: dict[str, str]
    """By language."""
    dimension: str
    suits: tuple[str, ...]
    description: str
    origin: str
    """Empty for a built-in rule."""
    fail_when: str | None
    """An own rule's default."""
    keys: tuple[Key, ...]


_TARGET = Key("target", "mapping", True, None, "The other `table`, and optionally its `datasource` and `filter`")


def entry_of(rule: type[Rule]) -> RuleEntry:
    keys = [_key(name, field) for name, field in rule.model_fields.items()] + [_TARGET] * rule.has_target
    return RuleEntry(
        rule.name,
        {"en": rule.title.english, "zh": rule.title.chinese},
        rule.dimension,
        rule.suits,
        inspect.cleandoc(rule.__doc__ or ""),
        rule.origin,
        getattr(rule, "written_fail_when", "") or None,
        tuple(sorted(keys, key=lambda key: not key.required)),
    )


def _key(name: str, field: FieldInfo) -> Key:
    alias = field.validation_alias
    written = ".".join(map(str, alias.path)) if isinstance(alias, AliasPath) else name
    default = None if field.is_required() else _written(field.default)
    return Key(written, type_of(field).name, field.is_required(), default, (field.description or "").removesuffix("."))


def _written(default: Any) -> str | None:
    if isinstance(default, list | tuple):
        return f"[{', '.join(map(str, default))}]" if default else None
    return None if default in (None, "", {}) else plain_text(default)
