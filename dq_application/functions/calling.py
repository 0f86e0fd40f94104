"""Calls a user's function. Spark sends this module to its executors, so it imports only the standard library."""

from __future__ import annotations

import sys
import traceback
from collections.abc import Callable, Sequence
from datetime import date, datetime, tzinfo
from decimal import Decimal
from importlib import import_module
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple

_ACCEPTED: dict[type, Any] = {int: Integral, float: (Real, Decimal), Decimal: (int, Decimal)}
_BIGINT_END, _DECIMAL_END = 2**63, 10**20


class FunctionError(Exception):
    """Its text holds no row values."""


class Parameter(NamedTuple):
    kind: type
    takes_null: bool


def imported(name: str, reference: str, folder: str) -> Any:
    module, _, attribute = reference.partition(":")
    if folder and folder not in sys.path:
        sys.path.append(folder)
    try:
        return getattr(import_module(module), attribute)
    except Exception as error:
        raise FunctionError(
            f"the function {name} cannot be loaded from {reference}: {type(error).__name__}: {error}. "
            "Its module must be importable wherever the job runs: on a cluster, by the driver and every executor"
        ) from None


def caller(
    name: str, reference: str, folder: str, parameters: Sequence[Parameter], result: type, zone: tzinfo
) -> Callable[..., Any]:
    """It takes and gives moments. The user's function sees them as the clock reads in `zone`."""
    loaded: list[Callable[..., Any]] = []

    def call(*values: Any) -> Any:
        if not loaded:
            loaded.append(imported(name, reference, folder))
        if any(value is None and not parameter.takes_null for value, parameter in zip(values, parameters)):
            return None
        if len(values) > len(parameters):
            raise FunctionError(f"the function {name} cannot take {len(values)} arguments")
        arguments = [_argument(name, value, parameter.kind, zone) for value, parameter in zip(values, parameters)]
        try:
            answer = loaded[0](*arguments)
        except Exception as error:  # its text could quote a row
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{Path(place.filename).name}:{place.lineno}"
            raise FunctionError(f"the function {name} raised {type(error).__name__} at {where}") from None
        return None if answer is None else _answer(name, answer, result, zone)

    return call


def _argument(name: str, value: Any, kind: type, zone: tzinfo) -> Any:
    """Only SQL that Spark runs as written can bring another type."""
    if value is None:
        return None
    if not _is_a(value, kind):
        raise FunctionError(f"the function {name} takes {kind.__name__} and was given {type(value).__name__}: CAST it")
    if kind is datetime:
        return value.astimezone(zone).replace(tzinfo=None)
    return kind(value) if kind in _ACCEPTED else value


def _answer(name: str, value: Any, kind: type, zone: tzinfo) -> Any:
    """Spark would make NULL of a wrong one."""
    if not _is_a(value, kind):
        raise FunctionError(f"the function {name} should give {kind.__name__}, but gave {type(value).__name__}")
    if kind is datetime:
        return value if value.tzinfo else value.replace(tzinfo=zone)
    value = kind(value) if kind in _ACCEPTED else value
    if (kind is int and not -_BIGINT_END <= value < _BIGINT_END) or (
        kind is Decimal and not (value.is_finite() and value.copy_abs() < _DECIMAL_END)
    ):
        raise FunctionError(f"the function {name} gave a number that its type cannot hold")
    return value


def _is_a(value: Any, kind: type) -> bool:
    return isinstance(value, _ACCEPTED.get(kind, kind)) and not (kind is date and isinstance(value, datetime))
