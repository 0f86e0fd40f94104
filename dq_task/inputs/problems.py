"""Gathers a file's mistakes, so that the user hears of them all at once."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from dq_application.errors import nearest
from dq_task.errors import InputError
from dq_task.inputs.documents import Document, Location
from dq_task.rules.fields import Scope
from dq_task.text import printable, shorten

MAX_SHOWN = 20

Model = TypeVar("Model", bound=BaseModel)

Inherited = Mapping[str, Location]
"""For each key that a check takes from further out, the mapping in which it stands."""
NOTHING_INHERITED: Inherited = {}

_PLAINER = {
    "missing": "is missing",
    "list_type": "must be a list",
    "dict_type": "must be a mapping of keys to values",
    "model_type": "must be a mapping of keys to values",
}


class Problems:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._found: dict[str, int] = {}

    def add(self, location: Location, complaint: str) -> None:
        enclosing = (location[:length] for length in range(len(location), 0, -1))
        line = next(filter(None, map(self._document.lines.get, enclosing)), 0)
        field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).removeprefix(".")
        place = f"{self._document.label}:{line}" if line else self._document.label
        self._found[printable(f"{place}: {shorten(field, 200)}: {shorten(complaint, 600)}")] = line

    def refuse_unknown_keys(self, values: Mapping[str, Any], known: Collection[str], location: Location) -> None:
        for key, value in values.items():
            if key not in known:
                # Inside braces, a comma makes a key of the rest of the value.
                hint = " Put quotes around a value that holds a comma." if value is None else nearest(key, known)
                self.add((*location, key), f"is not a known key.{hint}")

    def validate(
        self,
        model: type[Model],
        values: Mapping[str, Any],
        location: Location,
        scope: Scope,
        inherited: Inherited = NOTHING_INHERITED,
    ) -> Model | None:
        """None if something is wrong."""
        given = {key: value for key, value in values.items() if value is not None}
        try:
            return model.model_validate(given, context=scope)
        except ValidationError as error:
            for detail in error.errors():
                field = detail["loc"]
                complaint = _PLAINER.get(detail["type"]) or detail["msg"].removeprefix("Value error, ")
                self.add((*(inherited.get(str(field[0]), location) if field else location), *field), complaint)
            return None

    def __bool__(self) -> bool:
        return bool(self._found)

    def error(self) -> InputError:
        found = sorted(self._found, key=self._found.__getitem__)
        more = [f"… and {len(found) - MAX_SHOWN} more"] if len(found) > MAX_SHOWN else []
        return InputError("\n".join(found[:MAX_SHOWN] + more))
