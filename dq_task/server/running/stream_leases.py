"""Streams in the store. A server holds one for as long as it renews its lease."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, select

from dq_task.griffin.findings import LOST_STATE
from dq_task.server.refusals import TooManyError
from dq_task.server.running.queue import fitted
from dq_task.server.values import moment
from dq_task.store.rows import microseconds
from dq_task.store.server_tables.griffin_running import streams

LEASE_SECONDS = 30
SECONDS_FOR_ITS_HOME = 120
"""After so long, the other servers say that it is down."""
MOST_STREAMS = 50

STRANDED = (
    f"{LOST_STATE} until the server that has it in its .dq/streams/ is back. To start afresh on another, "
    "which may skip messages or count them twice, stop the job and start it"
)

_ANY_HOME = "any"

_c = streams.c


@dataclass(frozen=True)
class StreamState:
    state: Literal["starting", "running", "waiting", "stopping", "stopped"]
    """It is `waiting` between a failure and its next start, and for the server that has its state."""
    started_at: datetime | None
    """Of its latest process."""
    failures: int
    """In a row."""
    error: str | None
    """Why it last failed."""


@dataclass(frozen=True)
class Lease:
    job_id: int
    revision: int
    user_id: int
    name: str
    failures: int
    sealed_order: str
    accepts_lost_state: bool
    """Someone has started it after being told of that."""


def want(connection: Connection, job_id: int, user_id: int, name: str, sealed_order: str) -> None:
    if len(connection.scalars(select(_c.id).where(_c.is_wanted, _c.id != job_id)).all()) >= MOST_STREAMS:
        raise TooManyError(f"at most {MOST_STREAMS} streaming jobs may run", f"最多同时运行 {MOST_STREAMS} 个流式作业")
    values = {"user_id": user_id, "name": fitted(name), "sealed_order": sealed_order, "is_wanted": True}
    values |= {"due_at": microseconds(), "failures": 0, "error": None}
    if (connection.scalar(select(_c.error).where(_c.id == job_id)) or "").startswith(LOST_STATE):
        values["home_id"] = _ANY_HOME
    again = streams.update().where(_c.id == job_id).values(revision=_c.revision + 1, **values)
    if not connection.execute(again).rowcount:
        connection.execute(streams.insert(), {"id": job_id, "revision": 1, **values})


def unwant(connection: Connection, job_id: int) -> None:
    connection.execute(streams.update().where(_c.id == job_id), {"is_wanted": False, "sealed_order": None})


def states(connection: Connection, job_ids: Iterable[int]) -> dict[int, StreamState]:
    query = select(_c.id, _c.is_wanted, _c.heard_at, _c.started_at, _c.failures, _c.error)
    return {row.id: _state_of(row) for row in connection.execute(query.where(_c.id.in_(list(job_ids))))}


def claim(connection: Connection, server_id: str, held: Iterable[int], home_id: Callable[[], str]) -> Lease | None:
    """One at a time, so that servers that start together share them. Only one that has its state may take it."""
    now = microseconds()
    is_free = _is_free_since(now)
    for row in connection.execute(select(streams).where(is_free, _c.id.not_in(list(held)))).all():
        if row.home_id not in (None, _ANY_HOME, home := home_id()):
            continue
        taking = streams.update().where(is_free, _c.id == row.id, _c.revision == row.revision)
        taking = taking.where(_c.home_id == row.home_id)
        values = {"server_id": server_id, "home_id": home, "heard_at": now, "started_at": now}
        if connection.execute(taking, values | ({"error": None} if row.error == STRANDED else {})).rowcount:
            return Lease(
                row.id, row.revision, row.user_id, row.name, row.failures, row.sealed_order, row.home_id == _ANY_HOME
            )
    return None


def newly_stranded(connection: Connection, home_id: Callable[[], str]) -> list[str]:
    """The names of those that no server with their state has taken up. Each is given once, to one server."""
    is_left = _is_free_since(microseconds() - SECONDS_FOR_ITS_HOME * 10**6)
    is_left &= _c.error.is_(None) | (_c.error != STRANDED)
    return [
        row.name
        for row in connection.execute(select(_c.id, _c.name, _c.home_id).where(is_left)).all()
        if row.home_id not in (None, _ANY_HOME, home_id())
        and connection.execute(streams.update().where(is_left, _c.id == row.id), {"error": STRANDED}).rowcount
    ]


def renew(connection: Connection, server_id: str, job_ids: Iterable[int]) -> set[tuple[int, int]]:
    """Gives the job and the revision of each that it still holds, and that is wanted."""
    own = (_c.server_id == server_id) & _c.id.in_(list(job_ids))
    connection.execute(streams.update().where(own), {"heard_at": microseconds()})
    return {(id, revision) for id, revision in connection.execute(select(_c.id, _c.revision).where(own, _c.is_wanted))}


def note(connection: Connection, server_id: str, lease: Lease, failures: int, error: str | None, pause: float) -> None:
    own = streams.update().where(_c.server_id == server_id, _c.id == lease.job_id, _c.revision == lease.revision)
    connection.execute(own, {"failures": failures, "error": error, "due_at": microseconds() + int(pause * 10**6)})


def release(connection: Connection, server_id: str, job_id: int) -> None:
    own, now = streams.update().where(_c.server_id == server_id, _c.id == job_id), microseconds()
    connection.execute(own.where(_c.due_at < now), {"due_at": now})
    connection.execute(own, {"server_id": None, "heard_at": None})


def _is_free_since(time: int) -> ColumnElement[bool]:
    return _c.is_wanted & (_c.due_at <= time) & (_c.heard_at.is_(None) | (_c.heard_at < min(time, _expiry())))


def _expiry() -> int:
    return microseconds() - LEASE_SECONDS * 10**6


def _state_of(row: Row[*tuple[Any, ...]]) -> StreamState:
    facts = moment(row.started_at) if row.started_at else None, row.failures, row.error
    if row.heard_at and row.heard_at >= _expiry():
        return StreamState("running" if row.is_wanted else "stopping", *facts)
    if not row.is_wanted:
        return StreamState("stopped", *facts)
    return StreamState("waiting" if row.error else "starting", *facts)
