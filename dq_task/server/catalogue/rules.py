"""The rules that a suite can use, as a form needs to know them."""

from dataclasses import dataclass

from dq_task.reference.entries import Key, entry_of
from dq_task.rules.registry import all_rules
from dq_task.rules.rule import Rule
from dq_task.server.rows import no_such
from dq_task.server.site import Site
from dq_task.text import Phrase

_KINDS = {"SQL": "sql", "value": "text", "number or time": "text", "number or mapping": "number"}
_CHOICES: dict[tuple[str, str], tuple[str, ...]] = {("drift", "treat_as"): ("auto", "categories", "numbers")}


@dataclass(frozen=True)
class RuleField:
    name: str
    """The key in a suite's check. `target.columns` stands inside `target`."""
    kind: str
    """column, columns, number, integer, text, pattern, sql, list, mapping, choice, boolean, duration, time or target"""
    required: bool
    default: str | None
    """As a suite would write it."""
    choices: tuple[str, ...]
    description: str


@dataclass(frozen=True)
class RuleDescription:
    name: str
    title: dict[str, str]
    """By language: `en` and `zh`."""
    dimension: str
    description: str
    suits: tuple[str, ...]
    """The kinds of column that it is meant for. If none is named, any."""
    is_own: bool
    fail_when: str | None
    """An own rule's default."""
    fields: tuple[RuleField, ...]


def list_rules(site: Site) -> list[RuleDescription]:
    """Less any own rule that is broken, which `dq rules` names."""
    return list(map(_described, all_rules(site.file_config())[0].values()))


def read_rule(site: Site, name: str) -> RuleDescription:
    if rule := all_rules(site.file_config())[0].get(name.lower()):
        return _described(rule)
    raise no_such(Phrase("rule", "规则"), name)


def _described(rule: type[Rule]) -> RuleDescription:
    entry = entry_of(rule)
    fields = tuple(_field(rule, key) for key in entry.keys)
    return RuleDescription(
        entry.name,
        entry.title,
        entry.dimension,
        entry.description,
        entry.suits,
        bool(entry.origin),
        entry.fail_when,
        fields,
    )


def _field(rule: type[Rule], key: Key) -> RuleField:
    choices = _CHOICES.get((rule.name, key.name), ())
    kind = "choice" if choices else "list" if "list" in key.type else _KINDS.get(key.type, key.type)
    if key.name == "target" and rule.has_target:
        kind = "target"
    choices = ("true", "false") if kind == "boolean" else choices
    return RuleField(key.name, kind, key.required, key.default, choices, key.description)
