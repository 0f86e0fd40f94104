"""A function's types in SQL, from its annotations."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from decimal import Decimal
from typing import Any, get_args, get_origin, get_type_hints

from dq_application.algebra.types import BIGINT, BOOLEAN, DATE, DOUBLE, INSTANT, TEXT, Type, decimal
from dq_application.errors import UnavailableError
from dq_application.functions.calling import FunctionError, Parameter, caller, imported
from dq_application.job.model import Function

SQL_TYPES: dict[type, Type] = {
    str: TEXT,
    int: BIGINT,
    float: DOUBLE,
    bool: BOOLEAN,
    Decimal: decimal(38, 18),
    date: DATE,
    datetime: INSTANT,
}


@dataclass(frozen=True)
class Signature:
    function: Function
    parameters: tuple[Parameter, ...]
    fewest_arguments: int
    result: type

    @classmethod
    def of(cls, function: Function) -> Signature:
        """Imports it. Raises UnavailableError."""
        try:
            code = imported(function.name, function.reference, function.folder)
        except FunctionError as error:
            raise UnavailableError(str(error)) from None
        try:
            hints, listed = get_type_hints(code), inspect.signature(code).parameters.values()
        except (NameError, TypeError, ValueError) as error:
            raise UnavailableError(f"the annotations of {function.reference} cannot be read: {error}") from None
        if any(each.kind not in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD) for each in listed):
            raise UnavailableError(f"{function.reference} may have only plain parameters, with no * among them")
        parameters = tuple(_parameter(function, f"its parameter {each.name}", hints.get(each.name)) for each in listed)
        result = _parameter(function, "its result", hints.get("return"))
        return cls(function, parameters, sum(each.default is each.empty for each in listed), result.kind)

    def caller(self, zone: tzinfo) -> Callable[..., Any]:
        function = self.function
        return caller(function.name, function.reference, function.folder, self.parameters, self.result, zone)


def _parameter(function: Function, role: str, hint: Any) -> Parameter:
    is_union = getattr(get_origin(hint), "__name__", str(get_origin(hint))).endswith(("Union", "UnionType"))
    choices = get_args(hint) if is_union else (hint,)
    kinds = [choice for choice in choices if choice is not type(None)]
    if len(kinds) != 1 or kinds[0] not in list(SQL_TYPES):
        names = ", ".join(kind.__name__ for kind in SQL_TYPES)
        raise UnavailableError(f"{function.reference} must annotate {role} as one of {names}, perhaps with | None")
    return Parameter(kinds[0], len(choices) > 1)
