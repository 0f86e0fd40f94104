"""Gathers a file's mistakes, so that the user hears of them all at once."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from dq_application.errors import nearest
from dq_task.errors import Mistake, MistakesError, Place, field_name
from dq_task.inputs.documents import Document, Location
from dq_task.rules.fields import Scope

Inherited = Mapping[str, Location]
"""For each key that a check takes from further out, the mapping in which it stands."""
NOTHING_INHERITED: Inherited = {}

_PLAINER = {
    "missing": "is missing",
    "list_type": "must be a list",
    "dict_type": "must be a mapping of keys to values",
    "model_type": "must be a mapping of keys to values",
}


class Origin(NamedTuple):
    """Where a value is written."""

    document: Document
    location: Location
    used_at: str = ""


class Problems:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._found: list[Mistake] = []
        self._origins: dict[Location, Origin] = {}

    def about(self, document: Document) -> Problems:
        """For another file, whose mistakes are told together with these."""
        other = Problems(document)
        other._found = self._found
        return other

    def redirect(self, location: Location, origin: Origin) -> None:
        """What is read at `location`, and within it, was written elsewhere."""
        self._origins[location] = origin

    def origin(self, location: Location) -> Origin:
        for outer in _outwards(location):
            if found := self._origins.get(outer):
                return found._replace(location=(*found.location, *location[len(outer) :]))
        return Origin(self._document, location)

    def place(self, location: Location) -> Place:
        document, written, used_at = self.origin(location)
        line = next(filter(None, map(document.lines.get, _outwards(written))), 0)
        return Place(document.label, line, field_name(written), used_at)

    def add(self, location: Location, complaint: str) -> None:
        self._found.append(Mistake(self.place(location), complaint))

    def extend(self, mistakes: Iterable[Mistake]) -> None:
        self._found += mistakes

    def fatal(self, location: Location, complaint: str) -> MistakesError:
        """For a mistake after which nothing more can be read."""
        self.add(location, complaint)
        return self.error()

    def refuse_unknown_keys(self, values: Mapping[str, Any], known: Collection[str], location: Location) -> None:
        for key, value in values.items():
            if key not in known:
                # Inside braces, a comma makes a key of the rest of the value.
                hint = " Put quotes around a value that holds a comma." if value is None else nearest(key, known)
                self.add((*location, key), f"is not a known key.{hint}")

    def validate[Model: BaseModel](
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

    def error(self) -> MistakesError:
        return MistakesError(self._found)


def _outwards(location: Location) -> Iterator[Location]:
    return (location[:length] for length in range(len(location), 0, -1))
