"""A rule that is written as a typed Python function, and found through an entry point."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cache
from types import NoneType
from typing import Annotated, Any, TypedDict, Union, Unpack, get_args, get_origin, get_type_hints

from pydantic import AfterValidator
from sqlglot import exp

from dq_application.entry_points import Plugin, PluginError, fault_in
from dq_task.rules.fields import Number, Scope
from dq_task.rules.own.declaration import Declaration, Suits, rule_of
from dq_task.rules.own.parameters import REQUIRED, TYPES, Parameter, list_of
from dq_task.rules.own.values import Column, Value
from dq_task.rules.rule import Dimension, Rule
from dq_task.text import Phrase

Function = Callable[..., Value]

_PLAIN = {
    str: TYPES["text"],
    int: TYPES["integer"],
    Decimal: TYPES["number"],
    float: Annotated[Number, AfterValidator(float)],
    date: TYPES["time"],
    bool: TYPES["boolean"],
}
_TYPES: dict[Any, Any] = {Column: TYPES["column"], list[Column]: TYPES["columns"], **_PLAIN}
_TYPES |= {list[hint]: list_of(field) for hint, field in _PLAIN.items()}  # type: ignore[valid-type]


class Settings(TypedDict, total=False):
    title: str
    title_zh: str
    dimension: Dimension
    suits: Suits
    fail_when: str
    version: int
    """Raise it when the function comes to measure something else, so that its checks start a new history."""


@dataclass(frozen=True)
class RuleFunction:
    function: Function
    flags_rows: bool
    settings: Settings

    def __call__(self, *arguments: Any, **named: Any) -> Value:
        """One rule may build on another."""
        return self.function(*arguments, **named)


def row_rule(function: Function | None = None, /, **settings: Unpack[Settings]) -> Callable[..., Any]:
    """Makes a rule of a function that returns the condition that bad rows meet."""
    return _decorate(function, True, settings)


def aggregate_rule(function: Function | None = None, /, **settings: Unpack[Settings]) -> Callable[..., Any]:
    """Makes a rule of a function that returns one number for all the rows."""
    return _decorate(function, False, settings)


def _decorate(function: Function | None, flags_rows: bool, settings: Settings) -> Callable[..., Any]:
    """It checks nothing yet, so that one wrong rule leaves the rest of its module usable."""
    if function is None:
        return lambda later: RuleFunction(later, flags_rows, settings)
    return RuleFunction(function, flags_rows, settings)


@cache
def function_rule(plugin: Plugin) -> type[Rule]:
    """Raises ValueError."""
    try:
        found = plugin.load()
    except PluginError as error:
        raise ValueError(str(error)) from None
    try:
        if not isinstance(found, RuleFunction):
            raise ValueError("it must be a function under @row_rule or @aggregate_rule")
        return rule_of(_declaration(found, plugin))
    except Exception as error:
        raise ValueError(f"{plugin} is wrong: {error if isinstance(error, ValueError) else fault_in(error)}") from None


def _declaration(found: RuleFunction, plugin: Plugin) -> Declaration:
    function, settings = found.function, found.settings
    for key in sorted(settings.keys() - Settings.__annotations__.keys()):
        raise ValueError(f"{key} is not a setting; there are {', '.join(Settings.__annotations__)}")

    def build(values: dict[str, Any], _: Scope) -> exp.Expr:
        try:
            result = function(**{key: _wrapped(value) for key, value in values.items()})
        except ValueError:  # the rule's own complaint about its parameters
            raise
        except Exception as error:
            raise ValueError(f"{plugin} failed: {fault_in(error)}") from None
        if not isinstance(result, Value):
            raise ValueError(f"{plugin} returned a {type(result).__name__}, not an expression; for SQL, call sql(…)")
        return result.tree.copy()

    hints, english = get_type_hints(function, include_extras=True), str(settings.get("title", plugin.name))
    return Declaration(
        name=plugin.name,
        origin=plugin.package,
        title=Phrase(english, str(settings.get("title_zh", english))),
        description=inspect.getdoc(function) or "",
        dimension=settings.get("dimension", Rule.dimension),
        suits=settings.get("suits", ()),
        parameters={
            key: _parameter(each, hints.get(key)) for key, each in inspect.signature(function).parameters.items()
        },
        flags_rows=found.flags_rows,
        build=build,
        revision=f"{found.flags_rows} {settings.get('version', 1)}",
        fail_when=settings.get("fail_when", ""),
    )


def _parameter(declared: inspect.Parameter, hint: Any) -> Parameter:
    description = ""
    while get_origin(hint) in (Annotated, Union):
        parts = [part for part in get_args(hint) if part is not NoneType]
        if get_origin(hint) is Annotated:
            description = next((part for part in parts if isinstance(part, str)), description)
        elif len(parts) > 1:
            break
        hint = parts[0]
    if hint not in _TYPES or declared.kind not in (declared.POSITIONAL_OR_KEYWORD, declared.KEYWORD_ONLY):
        types = ", ".join(each.__name__ for each in (Column, *_PLAIN))
        raise ValueError(f"the parameter {declared.name} needs one of the types {types}, or a list of one")
    default = REQUIRED if declared.default is declared.empty else declared.default
    return Parameter(_TYPES[hint], list(default) if isinstance(default, tuple) else default, description)


def _wrapped(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_wrapped, value))
    return Column(value) if isinstance(value, exp.Expr) else value
