"""What is said of an own rule, in dq.yaml or in Python, and the rule that is made of it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, ClassVar, get_args

from pydantic import PrivateAttr, TypeAdapter, ValidationError, create_model, model_validator
from sqlglot import exp

from dq_task.check import Wording
from dq_task.fail_when import FailWhen
from dq_task.inputs.fail_when import parse_fail_when
from dq_task.placeholders import Placeholders
from dq_task.rules.fields import Scope, choose
from dq_task.rules.measures import Aggregate, MatchingRows, Measure
from dq_task.rules.own.parameters import REQUIRED, Parameter
from dq_task.rules.own.readings import Reading, read_as
from dq_task.rules.rule import ColumnKind, Dimension, Rule, value_of
from dq_task.rules.trees import any_of, call
from dq_task.text import Phrase

Suits = str | Sequence[str] | Mapping[str, str | Sequence[str]]
"""For all of the rule's columns, or for each by its parameter."""

_NAME = re.compile(r"[^\W\d_]\w{0,63}")


@dataclass(frozen=True)
class Declaration:
    name: str
    origin: str
    """`dq.yaml`, or the package."""
    title: Phrase
    description: str
    dimension: str
    suits: Suits
    parameters: Mapping[str, Parameter]
    flags_rows: bool
    build: Callable[[dict[str, Any], Scope], exp.Expr]
    """Given the parameters' values, with columns as trees. Raises ValueError."""
    revision: str
    """Changes when what the rule measures does."""
    fail_when: str = ""


class OwnRule(Rule):
    written_fail_when: ClassVar[str]
    _declared: ClassVar[Declaration]
    _default_verdict: ClassVar[FailWhen | None]
    _measure: Measure = PrivateAttr()

    @classmethod
    def identity(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """A default counts as if the check had given it."""
        parameters = cls._declared.parameters
        given = {key: each.default if values.get(key) is None else values[key] for key, each in parameters.items()}
        suits = {key: list(each.suits) for key, each in parameters.items() if each.suits}
        return {**given, "(revision)": cls._declared.revision, "(suits)": suits}

    @model_validator(mode="after")
    def _build(self) -> OwnRule:
        """Now, so that a complaint gets the check's line."""
        readings: list[Reading] = []

        def read(given: str | list[str], kinds: Sequence[ColumnKind]) -> Any:
            if isinstance(given, list):
                return [read(name, kinds) for name in given]
            readings.append(read_as(given, kinds))
            return readings[-1].value

        arguments = dict(self)
        for key, parameter in self._declared.parameters.items():
            if parameter.names_columns and arguments[key] is not None:
                arguments[key] = read(arguments[key], parameter.suits)
        tree = self._declared.build(arguments, self._scope)
        refuse_other_shape(tree, self._declared.flags_rows)
        self._measure = _measure_of(tree, self._declared.flags_rows, readings)
        return self

    def measure(self) -> Measure:
        return self._measure

    def subject(self) -> str:
        given = (getattr(self, key) for key, each in self._declared.parameters.items() if each.names_columns)
        return ", ".join(names if isinstance(names, str) else ", ".join(names) for names in given if names)

    def wording(self) -> Wording:
        (english, chinese), columns = self.title, self.subject()
        if not self._declared.flags_rows:
            return value_of(english + (columns and f" of {columns}"), (columns and f"{columns} 的") + chinese)
        what = f"“{english}”" + (columns and f" on {columns}")
        return Wording(
            f"{{}} row fails {what}",
            f"{{}} rows fail {what}",
            f"{{}} 行{columns and f'的 {columns} '}未通过“{chinese}”",
        )

    def fails_when(self, measure: Measure) -> FailWhen | None:
        return self._default_verdict or super().fails_when(measure)


def rule_of(declared: Declaration) -> type[Rule]:
    """Raises ValueError."""
    if not _NAME.fullmatch(declared.name):
        raise ValueError("its name must be up to 64 letters, digits and _, and start with a letter")
    for key, parameter in declared.parameters.items():
        _refuse_bad_parameter(key, parameter)
    parameters = _with_suits(declared.parameters, declared.suits)
    own_fields: dict[str, Any] = {key: parameter.field() for key, parameter in parameters.items()}
    rule: Any = create_model(declared.name, __base__=OwnRule, __doc__=declared.description, **own_fields)
    rule.name, rule.title, rule.origin = declared.name, declared.title, declared.origin
    rule.dimension = choose(declared.dimension, get_args(Dimension), "a dimension")
    rule.suits = tuple(dict.fromkeys(kind for parameter in parameters.values() for kind in parameter.suits))
    rule.written_fail_when = declared.fail_when
    rule._declared = replace(declared, parameters=parameters)
    try:
        rule._default_verdict = parse_fail_when(declared.fail_when) if declared.fail_when else None
    except ValueError as error:
        raise ValueError(f"fail_when: {error}") from None
    built: type[Rule] = rule
    return built


def refuse_other_shape(tree: exp.Expr, flags_rows: bool) -> None:
    """A function that SQLGlot does not know may be either kind, and is left to the engine."""
    called = {node.name: exp.FUNCTION_BY_NAME.get(node.name.upper()) for node in tree.find_all(exp.Anonymous)}
    aggregate = next((name for name, kind in called.items() if kind and issubclass(kind, exp.AggFunc)), None)
    if flags_rows and aggregate:
        raise ValueError(f"a condition on one row cannot call the aggregate {aggregate}")
    if not flags_rows and not aggregate and all(called.values()):
        raise ValueError("an aggregate must make one value of many rows, as sum(…) and count_if(…) do")


def _measure_of(tree: exp.Expr, flags_rows: bool, readings: Sequence[Reading]) -> Measure:
    """As with the built-in rules, a value that cannot be read is a bad row, or keeps an aggregate from being judged."""
    unreadable = [reading.unreadable for reading in readings if reading.unreadable is not None]
    if flags_rows:
        return MatchingRows(any_of(tree, *unreadable))
    if not unreadable:
        return Aggregate(tree)
    wanted = {reading.wanted for reading in readings if reading.wanted}
    return Aggregate(
        tree, call("count_if", any_of(*unreadable)), wanted=wanted.pop() if len(wanted) == 1 else "readable value"
    )


def _refuse_bad_parameter(key: str, parameter: Parameter) -> None:
    from dq_task.inputs.check_entry import CHECK_KEYS
    from dq_task.rules.suite.comparisons import Compare, Fluctuation

    if not _NAME.fullmatch(key) or key != key.lower():
        raise ValueError(f"the parameter {key} must be named in lower-case letters, digits and _")
    taken = (*CHECK_KEYS, "use", *Compare.own_keys(), *Fluctuation.own_keys(), *dir(OwnRule), *OwnRule.__class_vars__)
    if key in taken or key.startswith("model_"):
        raise ValueError(f"a parameter cannot be named {key}, since dq uses that name itself")
    if parameter.default in (None, REQUIRED) or "$" in str(parameter.default):
        return
    try:
        TypeAdapter(parameter.type).validate_python(parameter.default, context=Scope(Placeholders(datetime.now(), {})))
    except ValidationError as error:
        raise ValueError(f"the default of {key} {error.errors()[0]['msg'].removeprefix('Value error, ')}") from None


def _with_suits(parameters: Mapping[str, Parameter], suits: Suits) -> dict[str, Parameter]:
    columns = [key for key, parameter in parameters.items() if parameter.names_columns]
    if suits and not columns:
        raise ValueError("suits would be ignored, since no parameter is a column")
    suited = dict(parameters)
    for written, words in (suits if isinstance(suits, Mapping) else dict.fromkeys(columns, suits)).items():
        key = choose(written, columns, "a parameter that names a column")
        listed = [words] if isinstance(words, str) else words
        kinds: Any = dict.fromkeys(choose(word, get_args(ColumnKind), "a kind of column") for word in listed)
        suited[key] = replace(parameters[key], suits=tuple(kinds))
    return suited
