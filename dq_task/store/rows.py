"""Puts values into the forms that all three databases take."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import batched
from time import time_ns
from typing import Any

from sqlalchemy import Connection, Table


def insert_one(connection: Connection, table: Table, row: dict[str, Any]) -> int | None:
    key = connection.execute(table.insert(), _storable(row)).inserted_primary_key
    return key[0] if key else None


def insert_each(connection: Connection, table: Table, rows: list[dict[str, Any]]) -> list[int | None]:
    """Gives their ids, in order. MySQL tells only one id for a statement."""
    if len(rows) < 2 or not connection.dialect.insert_executemany_returning_sort_by_parameter_order:
        return [insert_one(connection, table, row) for row in rows]
    statement = table.insert().returning(table.c.id, sort_by_parameter_order=True)
    return list(connection.scalars(statement, [_storable(row) for row in rows]))


def insert_all(connection: Connection, table: Table, rows: list[dict[str, Any]]) -> None:
    if rows:
        connection.execute(table.insert(), [_storable(row) for row in rows])


def _storable(row: dict[str, Any]) -> dict[str, Any]:
    """PostgreSQL refuses NUL in text, and no driver takes a file name's undecodable bytes."""
    return {
        column: value.replace("\0", "?").encode(errors="replace").decode() if isinstance(value, str) else value
        for column, value in row.items()
    }


def in_batches[T](values: Iterable[T]) -> Iterator[tuple[T, ...]]:
    """Each is short enough for an IN list."""
    return batched(values, 500, strict=False)


def naive(time: datetime) -> datetime:
    return time.replace(tzinfo=None, microsecond=0)


def microseconds() -> int:
    return time_ns() // 1000
