"""The shapes of what callers send and get."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator
from sqlalchemy import Connection, Row, Select

from dq_task.store.server_tables.columns import NAME_LENGTH

LARGEST_ID = 2**31 - 1
LARGEST_PAGE = 200

Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=NAME_LENGTH, pattern=r"^[^\x00-\x1f\x7f]+$")
]
Id = Annotated[int, Field(ge=0, le=LARGEST_ID)]

_DEEPEST = 50
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


class Form(BaseModel):
    """What a caller fills in."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _hold_only_text(cls, values: Any) -> Any:
        return storable(values)


def storable(value: Any) -> Any:
    if _is_unstorable(value):
        raise ValueError("text may hold neither NUL nor half a character")
    return value


def _is_unstorable(value: Any, depth: int = 0) -> bool:
    if depth > _DEEPEST:
        raise ValueError(f"values may be nested {_DEEPEST} deep")
    if isinstance(value, dict):
        return any(_is_unstorable(each, depth + 1) for each in (*value, *value.values()))
    if isinstance(value, list):
        return any(_is_unstorable(each, depth + 1) for each in value)
    return isinstance(value, str) and bool(_UNSTORABLE.search(value))


@dataclass(frozen=True)
class Page[T]:
    items: list[T]
    page: int
    size: int
    has_more: bool


@dataclass(frozen=True)
class Paging:
    page: int = 1
    size: int = 50

    @property
    def offset(self) -> int:
        return (self.page - 1) * self.size

    def of[T](self, items: Sequence[T]) -> Page[T]:
        return self._page(items[self.offset :])

    def read[T](self, connection: Connection, query: Select[Any], item: Callable[[Row[Any]], T]) -> Page[T]:
        """`query` must be ordered. Nothing is counted, so the time does not grow with the table."""
        return self._page([item(row) for row in connection.execute(query.offset(self.offset).limit(self.size + 1))])

    def _page[T](self, rest: Sequence[T]) -> Page[T]:
        return Page(list(rest[: self.size]), self.page, self.size, len(rest) > self.size)


def moment(microseconds: int) -> datetime:
    """A time as the server's tables hold it."""
    return _EPOCH + timedelta(microseconds=microseconds)


def stamp(time: datetime) -> int:
    return (time - _EPOCH) // timedelta(microseconds=1)
