"""Adds, finds and prunes rows in the server's tables."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, func, select
from sqlalchemy.exc import IntegrityError

from dq_task.server.refusals import ConflictError, NotFoundError
from dq_task.server.site import Site
from dq_task.store.rows import insert_one
from dq_task.text import Phrase

_PRUNED_AT_ONCE = 500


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


def prune_rows(site: Site, table: Table, is_old: ColumnElement[bool], *companions: Table) -> None:
    """Some at a time, so that no other writer waits long. The rows of `companions` that have the same ids go too."""

    def delete_some(connection: Connection) -> bool:
        ids = connection.scalars(select(table.c.id).where(is_old).limit(_PRUNED_AT_ONCE)).all()
        for each in (*companions, table) if ids else ():
            connection.execute(each.delete().where(each.c.id.in_(ids)))
        return bool(ids)

    while site.transact(delete_some):
        pass


def no_such(what: Phrase, key: object) -> NotFoundError:
    return NotFoundError(f"there is no {what.english} {key}", f"{what.chinese} {key} 不存在")


def _taken(name: str, what: Phrase) -> ConflictError:
    return ConflictError(f"another {what.english} is named {name}", f"已有名为 {name} 的{what.chinese}")
