"""Finds a suite's rules by name: among the built-in ones, then in dq.yaml, and only then in installed packages."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING

from dq_application.entry_points import RULES, installed
from dq_task.rules import suite
from dq_task.rules.fields import choose
from dq_task.rules.rule import Rule

if TYPE_CHECKING:
    from dq_task.configuration.config import Config


def find_rule(name: str, config: Config) -> type[Rule]:
    """In any letter case. Raises ValueError, also for an own rule that is broken."""
    usual = name.lower()
    if templates := [written for written in config.entries.rules if written.lower() == usual]:
        return _from_template(templates, config)
    if usual in built_in_rules():
        return built_in_rules()[usual]
    from dq_task.rules.own.from_python import function_rule

    return function_rule(installed(RULES)[choose(name, rule_names(config), "a rule")])


def rule_names(config: Config) -> list[str]:
    """Those of broken rules too."""
    return list(dict.fromkeys([*built_in_rules(), *map(str.lower, config.entries.rules), *installed(RULES)]))


def all_rules(config: Config) -> tuple[dict[str, type[Rule]], list[str]]:
    """Those that can be used, and what is wrong with the others."""
    rules, faults = dict(built_in_rules()), []
    for name in rule_names(config):
        try:
            rules[name] = find_rule(name, config)
        except ValueError as error:
            faults.append(str(error))
    for name, plugin in installed(RULES).items():
        if name in built_in_rules() or name in map(str.lower, config.entries.rules):
            owner = "a built-in rule" if name in built_in_rules() else f"a rule in {config.file.name}"
            faults.append(plugin.refusal(owner))
    return rules, faults


@cache
def built_in_rules() -> Mapping[str, type[Rule]]:
    modules = (import_module(f"{suite.__name__}.{module.name}") for module in iter_modules(suite.__path__))
    return {rule.name: rule for module in modules for rule in module.RULES}


def _from_template(spellings: list[str], config: Config) -> type[Rule]:
    from dq_task.rules.own.from_yaml import broken_template, template_rule

    name = spellings[-1]
    if name.lower() in built_in_rules() or len(spellings) > 1:
        owner = f"the rule {spellings[0]}" if len(spellings) > 1 else "a built-in rule"
        raise broken_template(config.file, (name,), f"{owner} has that name; choose another")
    return template_rule(name, config.entries.rules[name], config.file)
