"""Metrics are found by name alone, here and in every sink. So a name stays with the first user who takes it."""

from sqlalchemy import Connection, select
from sqlalchemy.exc import IntegrityError

from dq_task.server.access.principal import Principal
from dq_task.server.measures.codes import Code, GriffinError
from dq_task.store.rows import insert_one
from dq_task.store.server_tables.measures import metric_owners
from dq_task.text import digest


def key_of(name: str) -> str:
    """The same in any letter case, since some stores and file systems see no difference."""
    return digest(name.casefold())


def metric_owner(connection: Connection, name: str) -> int | None:
    """The id of the user whose job or external measure has, or once had, exactly that name."""
    row = connection.execute(select(metric_owners).where(metric_owners.c.name_digest == key_of(name))).first()
    return row.user_id if row and row.name == name else None


def claim_metric_name(connection: Connection, owner: Principal, name: str, code: Code) -> None:
    taken = GriffinError(code, f"metrics named {name} exist already; take another name", f"已有名为 {name} 的指标")
    if row := connection.execute(select(metric_owners).where(metric_owners.c.name_digest == key_of(name))).first():
        if (row.user_id, row.name) != (owner.id, name):
            raise taken
        return
    try:
        insert_one(connection, metric_owners, {"name": name, "name_digest": key_of(name), "user_id": owner.id})
    except IntegrityError:
        raise taken from None
