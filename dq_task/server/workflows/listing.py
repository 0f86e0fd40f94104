"""Pages that know their total, as DolphinScheduler's do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any, Self

from pydantic import Field
from sqlalchemy import ColumnElement, Connection, Row, Select, func, select

from dq_task.server.values import LARGEST_ID, stamp
from dq_task.server.workflows.fields import Fields, LocalTime

LARGEST_PAGE = 10_000


@dataclass(frozen=True)
class Listing[T]:
    items: Sequence[T]
    total: int
    page: int
    size: int


class Search(Fields):
    page_no: int = Field(1, ge=1, le=100_000)
    page_size: int = Field(10, ge=1, le=LARGEST_PAGE)
    search_val: str = ""

    @classmethod
    def for_all(cls, **filters: Any) -> Self:
        """For the calls that DolphinScheduler does not page."""
        return cls.model_construct(page_size=LARGEST_ID, **filters)

    @property
    def offset(self) -> int:
        return (self.page_no - 1) * self.page_size

    def finds(self, name: str) -> bool:
        return self.search_val.lower() in name.lower()

    def finds_in(self, column: ColumnElement[str]) -> ColumnElement[bool]:
        return column.icontains(self.search_val, autoescape=True)

    def of[T](self, items: Sequence[T]) -> Listing[T]:
        return Listing(items[self.offset : self.offset + self.page_size], len(items), self.page_no, self.page_size)

    def read[T](self, connection: Connection, query: Select[Any], item: Callable[[Row[Any]], T]) -> Listing[T]:
        total = connection.scalar(select(func.count()).select_from(query.order_by(None).subquery()))
        rows = connection.execute(query.offset(self.offset).limit(self.page_size)).all()
        return Listing(list(map(item, rows)), total or 0, self.page_no, self.page_size)


class DatedSearch(Search):
    start_date: LocalTime | None = None
    end_date: LocalTime | None = None

    def period(self, column: ColumnElement[int], zone: tzinfo) -> list[ColumnElement[bool]]:
        """Both ends count, the last with its whole second."""

        def at(time: datetime) -> int:
            return stamp(time.replace(tzinfo=zone))

        return [
            *([column >= at(self.start_date)] if self.start_date else []),
            *([column < at(self.end_date) + 10**6] if self.end_date else []),
        ]


def given(*pairs: tuple[ColumnElement[Any], object]) -> list[ColumnElement[bool]]:
    """That each column has its value, where there is one."""
    return [column == value for column, value in pairs if value is not None]
