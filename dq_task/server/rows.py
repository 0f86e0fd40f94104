"""Adds and finds rows in the server's tables."""

from typing import Any

from sqlalchemy import Connection, Row, Table, func, select
from sqlalchemy.exc import IntegrityError

from dq_task.server.refusals import ConflictError, NotFoundError
from dq_task.store.rows import insert_one
from dq_task.text import Phrase


def insert_named(connection: Connection, table: Table, row: dict[str, Any], what: Phrase) -> int:
    """Into a table whose `name` is unique. Gives the new id."""
    refuse_taken_name(connection, table, row["name"], what)
    try:
        id = insert_one(connection, table, row)
    except IntegrityError:
        raise _taken(row["name"], what) from None
    assert id is not None
    return id


def refuse_taken_name(connection: Connection, table: Table, name: str, what: Phrase, own_id: int = 0) -> None:
    """In any letter case, as MySQL would, so that all stores agree."""
    if connection.scalar(select(table.c.id).where(func.lower(table.c.name) == func.lower(name), table.c.id != own_id)):
        raise _taken(name, what)


def row_by_id(connection: Connection, table: Table, id: int, what: Phrase) -> Row[Any]:
    if row := connection.execute(select(table).where(table.c.id == id)).first():
        return row
    raise no_such(what, id)


def no_such(what: Phrase, key: object) -> NotFoundError:
    return NotFoundError(f"there is no {what.english} {key}", f"{what.chinese} {key} 不存在")


def _taken(name: str, what: Phrase) -> ConflictError:
    return ConflictError(f"another {what.english} is named {name}", f"已有名为 {name} 的{what.chinese}")
