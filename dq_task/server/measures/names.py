"""Metrics are found by name alone, here and in every sink. So a name stays with the first user who takes it."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Table, func, select
from sqlalchemy.exc import IntegrityError

from dq_task.server.access.principal import Principal
from dq_task.server.measures.codes import Code, GriffinError
from dq_task.server.refusals import TooManyError
from dq_task.store.metrics import read_origins
from dq_task.store.rows import insert_one
from dq_task.store.server_tables.measures import metric_owners
from dq_task.text import Phrase, digest

MOST_FOR_A_USER = 1000
"""Measures, and jobs."""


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
    if not owner.is_admin and read_origins(connection, name):  # `dq griffin` has written them
        raise taken
    try:
        insert_one(connection, metric_owners, {"name": name, "name_digest": key_of(name), "user_id": owner.id})
    except IntegrityError:
        raise taken from None


@contextmanager
def unless_taken(code: Code, what: Phrase, name: str) -> Iterator[None]:
    """Around a write to a `live_name`."""
    try:
        yield
    except IntegrityError:
        raise GriffinError(
            code, f"another {what.english} is named {name}", f"已有名为 {name} 的{what.chinese}"
        ) from None


def refuse_too_many(connection: Connection, table: Table, who: Principal, what: Phrase) -> None:
    count = select(func.count()).where(table.c.user_id == who.id, table.c.live_name.is_not(None))
    if not who.is_admin and connection.execute(count).scalar_one() >= MOST_FOR_A_USER:
        raise TooManyError(
            f"a user may have {MOST_FOR_A_USER} {what.english}s", f"每个用户最多有 {MOST_FOR_A_USER} 个{what.chinese}"
        )
