"""Users and their grants. A user is disabled and never deleted, since runs and the audit log name them."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

from pydantic import Field
from sqlalchemy import Connection, Row, select

from dq_task.areas import WHOLE, Area
from dq_task.server.access import lockout, passwords
from dq_task.server.access.audit import audit
from dq_task.server.access.principal import USER, Principal
from dq_task.server.access.tokens import end_sessions
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.refusals import ConflictError
from dq_task.server.rows import insert_named, no_such, row_by_id
from dq_task.server.site import Site
from dq_task.server.values import Form, Name, Page, Paging, moment
from dq_task.store.rows import insert_all, microseconds
from dq_task.store.server_tables.accounts import grants, users
from dq_task.text import Phrase

FIRST_ADMIN = "admin"

Password = Annotated[str, Field(min_length=10, max_length=256)]


class Grant(Form):
    datasource: Name
    database: Name = Field(WHOLE, description="By default, all that the datasource can read")


Grants = Annotated[list[Grant], Field(max_length=1000)]


class UserForm(Form):
    name: Name
    password: Password | None = Field(None, description="Without one, the user signs in only with a token")
    is_admin: bool = False
    grants: Grants = []


class UserChange(Form):
    """What is left out stays as it is."""

    password: Password | None = None
    is_admin: bool | None = None
    is_active: bool | None = None
    grants: Grants | None = None


@dataclass(frozen=True)
class User:
    id: int
    name: str
    is_admin: bool
    is_active: bool
    has_password: bool
    grants: list[Grant]
    created_at: datetime


def list_users(site: Site, who: Principal, paging: Paging) -> Page[User]:
    who.require_admin()
    query = select(users).order_by(users.c.id)
    return site.transact(lambda connection: paging.read(connection, query, lambda row: _user(connection, row)))


def read_user(site: Site, who: Principal, id: int) -> User:
    if id != who.id:
        who.require_admin()
    return site.transact(lambda connection: _read(connection, id))


def create_user(site: Site, who: Principal, form: UserForm) -> User:
    who.require_admin()
    areas, password_hash = _areas(site, form.grants), form.password and passwords.hashed(form.password)

    def create(connection: Connection) -> User:
        id = add_user(connection, form.name, form.is_admin, password_hash)
        audit(connection, who, "user.create", form.name + " (admin)" * form.is_admin)
        if areas:
            _set_grants(connection, who, _read(connection, id), areas)
        return _read(connection, id)

    return site.transact(create)


def change_user(site: Site, who: Principal, id: int, change: UserChange) -> User:
    who.require_admin()
    values = change.model_dump(include={"is_admin", "is_active"}, exclude_none=True)
    areas = None if change.grants is None else _areas(site, change.grants)
    password_hash = change.password and passwords.hashed(change.password)

    def apply(connection: Connection) -> User:
        user = _read(connection, id)
        if not all(values.values()) and (user.name == FIRST_ADMIN or id == who.id):
            raise ConflictError(f"{user.name} must stay an admin", f"{user.name} 必须保持为启用的管理员")
        if values:
            connection.execute(users.update().where(users.c.id == id).values(values))
            audit(connection, who, "user.change", f"{user.name}: {', '.join(f'{k}={v}' for k, v in values.items())}")
        if change.is_active is False:
            end_sessions(connection, id)
        if password_hash:
            set_password(connection, who, user.id, user.name, password_hash)
        if areas is not None:
            _set_grants(connection, who, user, areas)
        return _read(connection, id)

    return site.transact(apply)


def add_user(connection: Connection, name: str, is_admin: bool, password_hash: str | None = None) -> int:
    row = {"name": name, "is_admin": is_admin, "is_active": True, "password_hash": password_hash}
    return insert_named(connection, users, row | {"created_at": microseconds()}, USER)


def set_password(connection: Connection, who: Principal, id: int, name: str, password_hash: str) -> None:
    connection.execute(users.update().where(users.c.id == id).values(password_hash=password_hash))
    end_sessions(connection, id)
    lockout.unlock(connection, name)
    audit(connection, who, "user.password", name)


def _areas(site: Site, given: Iterable[Grant]) -> list[Area]:
    areas, known = (
        sorted({Area(each.datasource, each.database) for each in given}),
        current_config(site).datasource_names,
    )
    for area in areas:
        if area.datasource not in known:
            raise no_such(Phrase("datasource", "数据源"), area.datasource)
    return areas


def _set_grants(connection: Connection, who: Principal, user: User, areas: list[Area]) -> None:
    connection.execute(grants.delete().where(grants.c.user_id == user.id))
    rows = [{"user_id": user.id, "datasource": area.datasource, "database_name": area.database} for area in areas]
    insert_all(connection, grants, rows)
    audit(connection, who, "user.grants", f"{user.name}: {', '.join(map(str, areas)) or 'none'}")


def _read(connection: Connection, id: int) -> User:
    return _user(connection, row_by_id(connection, users, id, USER))


def _user(connection: Connection, row: Row[Any]) -> User:
    own = connection.execute(select(grants).where(grants.c.user_id == row.id).order_by(grants.c.id))
    granted = [Grant.model_construct(datasource=each.datasource, database=each.database_name) for each in own]
    return User(row.id, row.name, row.is_admin, row.is_active, bool(row.password_hash), granted, moment(row.created_at))
