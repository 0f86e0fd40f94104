"""Keeps the datasources and alert groups that admins add."""

import json
from enum import StrEnum
from typing import Annotated, Any

from pydantic import StringConstraints
from sqlalchemy import Connection, Row, select
from sqlalchemy.exc import IntegrityError

from dq_task.errors import InputError
from dq_task.server.refusals import ConflictError
from dq_task.server.site import Site
from dq_task.store.rows import insert_one
from dq_task.store.server_tables.catalogue import catalogue
from dq_task.store.server_tables.columns import NAME_LENGTH
from dq_task.text import digest

LARGEST_GIVEN_ID = 1_000_000
"""The server's own ids lie above it, clear of those that dq.yaml or a migration may bring later."""
LONGEST_SETTINGS = 50_000

PlainName = Annotated[str, StringConstraints(max_length=NAME_LENGTH, pattern=r"^\w([\w ().-]*[\w)])?$")]
"""Fit for a URL's path, and free of placeholders."""


class Kind(StrEnum):
    DATASOURCE = "datasource"
    ALERT_GROUP = "alert_group"
    FILE_DATASOURCE = "file_datasource"
    """Only the id of one that has none in dq.yaml."""
    DELETED_DATASOURCE = "deleted"
    """Only where one was, since its results stay."""


def public_id(row: Row[Any]) -> int:
    return int(LARGEST_GIVEN_ID + row.id if row.given_id is None else row.given_id)


def revision_of(row: Row[Any]) -> str:
    """With the id, since one that is deleted and added again counts from 1."""
    return f"{row.id}-{row.revision}"


def find(connection: Connection, kind: Kind, name: str) -> Row[Any] | None:
    row = connection.execute(select(catalogue).where(catalogue.c.name_digest == _digest(kind, name))).first()
    return row if row and row.name == name else None


def add(connection: Connection, kind: Kind, name: str, settings: str | None, given_id: int | None = None) -> None:
    row = {"kind": kind.value, "name": name, "name_digest": _digest(kind, name), "given_id": given_id}
    try:
        insert_one(connection, catalogue, row | {"revision": 1, "settings": settings})
    except IntegrityError:
        raise ConflictError(f"the name or the id of {name} is taken", f"{name} 的名称或 ID 已被占用") from None


def rewrite(connection: Connection, row: Row[Any], settings: str) -> None:
    """Unless someone else has done so since `row` was read."""
    unchanged = catalogue.update().where(catalogue.c.id == row.id, catalogue.c.revision == row.revision)
    if not connection.execute(unchanged.values(settings=settings, revision=row.revision + 1)).rowcount:
        raise ConflictError(f"{row.name} has just been changed; try again", f"{row.name} 刚被修改，请重试")


def remove(connection: Connection, row: Row[Any]) -> None:
    connection.execute(catalogue.delete().where(catalogue.c.id == row.id))


def sealed(site: Site, settings: object) -> str:
    text = json.dumps(settings, ensure_ascii=False)
    if len(text) > LONGEST_SETTINGS:
        raise InputError(f"the settings are longer than the limit of {LONGEST_SETTINGS:,} characters")
    return site.vault.seal(text)


def settings_of(site: Site, row: Row[Any]) -> Any:
    return json.loads(site.vault.unseal(row.settings))


def read_only(name: str) -> ConflictError:
    return ConflictError(
        f"{name} is defined in dq.yaml; change it there", f"{name} 定义在 dq.yaml 中，请在该文件中修改"
    )


def _digest(kind: Kind, name: str) -> str:
    """Unique in the same way under every store's collation. Names in use may not differ only in letter case."""
    return digest(kind, name.lower() if kind in (Kind.DATASOURCE, Kind.ALERT_GROUP) else name)
