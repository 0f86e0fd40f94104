"""One mapping of a job, however it is spelt."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from dq_task.inputs.documents import Location, parse_json
from dq_task.inputs.problems import Problems
from dq_task.rules.fields import Scope


@dataclass(frozen=True)
class Section:
    """Keys are found in any letter case, with or without underscores. An empty value is no value."""

    values: dict[str, Any]
    at: Location
    problems: Problems
    _taken: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, value: Any, at: Location, problems: Problems) -> Section:
        value = {} if value is None else unpacked(value)
        if not isinstance(value, dict):
            problems.add(at, "must be a JSON object")
            raise problems.error()
        seen: dict[str, str] = {}
        for key in value:
            if seen.setdefault(_folded(key), key) != key:
                problems.add((*at, key), f"is given twice, also as {seen[_folded(key)]}")
        return cls({key: item for key, item in value.items() if not _is_empty(item)}, at, problems)

    def get(self, key: str) -> Any:
        self._taken.add(_folded(key))
        return next((value for written, value in self.values.items() if _folded(written) == _folded(key)), None)

    def pick(self, keys: Iterable[str]) -> dict[str, Any]:
        return {key: value for key in keys if (value := self.get(key)) is not None}

    def section(self, key: str) -> Section:
        return Section.of(self.get(key), (*self.at, key), self.problems)

    def read[Model: BaseModel](self, model: type[Model], scope: Scope) -> Model | None:
        return self.problems.validate(model, self.pick(model.model_fields), self.at, scope)

    def refuse(self, key: str, complaint: str) -> None:
        self.problems.add((*self.at, key), complaint)

    @property
    def unread(self) -> list[str]:
        return [key for key in self.values if _folded(key) not in self._taken]


def unpacked(value: Any) -> Any:
    """Datavines keeps many lists and mappings as JSON in a string."""
    try:
        return parse_json(value) if isinstance(value, str) else value
    except ValueError:
        return value


def _folded(key: str) -> str:
    return key.lower().replace("_", "")


def _is_empty(value: Any) -> bool:
    return value in (None, [], {}) or (isinstance(value, str) and value in ("", "{}"))
