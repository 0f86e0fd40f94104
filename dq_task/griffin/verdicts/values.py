"""Finds the values in a metric document by their paths: `miss`, `stats.age_max`, `by_city[city=Paris].orders`."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

from dq_application.errors import nearest
from dq_task.griffin.documents import Document
from dq_task.verdict.numbers import NotANumberError, read_number

_ROW = re.compile(r"\[(?:([0-9]{1,9})|([^\]=]+=[^\]]*))\]\.?")
_NEXT_FIELD = re.compile(r",(?=[^,=]+=)")


class NoSuchMetricError(LookupError):
    """Its words follow a full stop, and hold no value from a row."""


def values_of(document: Document) -> dict[str, Any]:
    """In one shape for rules and for measures."""
    listed = document.get("value", document.get("metrics"))
    if isinstance(listed, dict):
        return listed
    values: dict[str, Any] = {}
    for item in listed or ():
        values |= {item["metric_name"]: item["metric_value"]} if "metric_value" in item else item
    return values


def value_at(values: Any, path: str) -> Any:
    """A key may itself hold dots and brackets, as `max(a.b)` does."""
    if not path:
        return values
    if isinstance(values, list):
        found = _ROW.match(path)
        if not found:
            raise NoSuchMetricError(" It is in a list: choose a row, as in name[0].count or name[city=Paris].count.")
        rows = values[int(found[1]) :][:1] if found[1] else [row for row in values if _fits(row, found[2])]
        if len(rows) != 1:
            raise NoSuchMetricError(f" Its list has {'several such rows' if rows else 'no such row'}.")
        return value_at(rows[0], path[found.end() :])
    key = first_key(values, path) if isinstance(values, dict) else None
    if key is None:
        word = re.split(r"[.\[]", path)[0]
        raise NoSuchMetricError(nearest(word, map(str, values)) if isinstance(values, dict) else "")
    return value_at(values[key], path.removeprefix(key).removeprefix("."))


def first_key(keys: Iterable[str], path: str) -> str | None:
    fitting = (key for key in keys if key and (path == key or path.startswith((f"{key}.", f"{key}["))))
    return max(fitting, key=len, default=None)


def numbers_of(document: Document) -> dict[str, Decimal]:
    """By their paths. A measure gives its numbers as text."""
    numbers = {}
    for path, value in _leaves(values_of(document), ""):
        if value is not None and ("measure_name" in document or not isinstance(value, str)):
            with suppress(NotANumberError):
                numbers[path.removeprefix(".")] = read_number(value) or Decimal(0)
    return numbers


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, f"{path}.{key}")
    elif isinstance(value, list):
        for label, row in zip(_labels(value), value, strict=True):
            yield from _leaves(row, f"{path}[{label}]")
    else:
        yield path, value


def _labels(rows: list[Any]) -> list[str]:
    """Rows come in no fixed order, so they go by their texts, or by a first column that counts something else."""
    if all(isinstance(row, dict) for row in rows):
        keys = dict.fromkeys(key for row in rows for key, item in row.items() if isinstance(item, str | bool))
        keys = keys or {key: None for row in rows[:1] for key in list(row)[:1] if key in ("dup", "step")}
        labels = [",".join(f"{key}={_spelled(row.get(key))}" for key in keys) for row in rows]
        if keys and len(set(labels)) == len(labels):
            return labels
    return [str(position) for position in range(len(rows))]


def _fits(row: Any, selector: str) -> bool:
    wanted = (field.partition("=") for field in _NEXT_FIELD.split(selector))
    return isinstance(row, dict) and all(_spelled(row.get(key.strip())) == text for key, _, text in wanted)


def _spelled(value: Any) -> str:
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
