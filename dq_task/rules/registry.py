"""Finds a suite's rules by name."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING

from dq_task.rules import suite
from dq_task.rules.fields import choose
from dq_task.rules.rule import Rule

if TYPE_CHECKING:
    from dq_task.config import Config


def all_rules(config: Config) -> Mapping[str, type[Rule]]:
    return _built_in()


def find_rule(name: str, config: Config) -> type[Rule]:
    """Raises ValueError."""
    rules = all_rules(config)
    return rules[choose(name, rules, "a rule")]


@cache
def _built_in() -> dict[str, type[Rule]]:
    modules = (import_module(f"{suite.__name__}.{module.name}") for module in iter_modules(suite.__path__))
    return {rule.name: rule for module in modules for rule in module.RULES}
