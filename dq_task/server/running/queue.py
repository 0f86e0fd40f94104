"""The queue in the store. Whoever starts a run holds the turn, so that limits hold across servers."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from threading import Lock
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, func, select
from sqlalchemy.exc import IntegrityError

from dq_task.areas import spelled
from dq_task.results import ExitStatus
from dq_task.server.access.principal import Principal, principal_of
from dq_task.server.refusals import TooManyError
from dq_task.server.running.griffin_calls import GRIFFIN_SLOT
from dq_task.server.running.states import ALL_RUNS, OPEN_STATES, Answer, Run, RunState
from dq_task.server.site import Site
from dq_task.store.connection import LOCK_SECONDS
from dq_task.store.errors import StoreError
from dq_task.store.rows import insert_one, microseconds
from dq_task.store.server_tables.columns import NAME_LENGTH
from dq_task.store.server_tables.running import queue_turns, queued_runs
from dq_task.text import printable

MOST_WAITING = 2000
MOST_WAITING_FOR_A_USER = 500
LONGEST_SILENCE_IN_A_TURN = 10

Needs = Mapping[str, int]
"""Each datasource that a run reads, and how many runs that one takes at once."""

_c = queued_runs.c
_TAKE_TURN = queue_turns.update().values(turn=queue_turns.c.turn + 1)
_WAITING = select(_c.user_id, func.count()).where(_c.state == RunState.QUEUED.value).group_by(_c.user_id)
_OPEN = select(_c.id, _c.user_id, _c.state, _c.needs).where(_c.state.in_(OPEN_STATES))
_ORDER = select(_c.name, _c.sealed_order).where(_c.id == bindparam("wanted"))
_ONE = ALL_RUNS.where(_c.id == bindparam("wanted"))
_CHANGE = queued_runs.update().where(_c.id == bindparam("wanted"), _c.state == bindparam("was"))


@dataclass(frozen=True)
class Claim:
    """A run that this server has taken on."""

    id: int
    user_id: int
    who: Principal | None
    """With the rights of this moment. None for a user who is disabled."""
    name: str
    sealed_order: str
    needs: Needs


class Turns:
    def __init__(self, site: Site) -> None:
        self._site, self._lock = site, Lock()  # SQLite makes those who wait for its own lock sleep

        def add_row(connection: Connection) -> None:
            with suppress(IntegrityError):  # another server was first
                if not connection.scalar(select(queue_turns.c.id)):
                    connection.execute(queue_turns.insert(), {"id": 1, "turn": 0})

        site.transact(add_row)

    def take[T](self, step: Callable[[Connection], T]) -> T:
        def in_turn(connection: Connection) -> T:
            _limit_silence(connection)
            connection.execute(_TAKE_TURN)
            return step(connection)

        if not self._lock.acquire(timeout=LOCK_SECONDS):
            raise StoreError(f"the queue was busy for {LOCK_SECONDS} seconds")
        try:
            return self._site.transact(in_turn)
        finally:
            self._lock.release()


def _limit_silence(connection: Connection) -> None:
    """A server that freezes or loses its network during its turn would otherwise stop the queue for all."""
    dialect, seconds = connection.dialect, LONGEST_SILENCE_IN_A_TURN
    if dialect.name == "postgresql":
        connection.exec_driver_sql(f"SET LOCAL idle_in_transaction_session_timeout = '{seconds}s'")
    elif dialect.name == "mysql" and not connection.info.get("limits_silence"):
        setting = "idle_write_transaction_timeout" if getattr(dialect, "is_mariadb", False) else "wait_timeout"
        connection.exec_driver_sql(f"SET SESSION {setting} = {seconds}")
        connection.info["limits_silence"] = True


def add(connection: Connection, row: dict[str, Any]) -> int:
    waiting = {user_id: count for user_id, count in connection.execute(_WAITING)}  # noqa: C416
    if waiting.get(row["user_id"], 0) >= MOST_WAITING_FOR_A_USER:
        most = MOST_WAITING_FOR_A_USER
        raise TooManyError(f"a user may have {most} runs waiting", f"每个用户最多有 {most} 个排队中的运行")
    if sum(waiting.values()) >= MOST_WAITING:
        raise TooManyError(f"the queue is full: {MOST_WAITING} runs wait", f"队列已满：{MOST_WAITING} 个运行在排队")
    id = insert_one(connection, queued_runs, row | {"state": RunState.QUEUED.value, "queued_at": microseconds()})
    assert id is not None
    return id


def run_by_id(connection: Connection, id: int) -> Run | None:
    row = connection.execute(_ONE, {"wanted": id}).first()
    return Run.of(row) if row else None


def next_in_line(connection: Connection) -> Row[*tuple[Any, ...]] | None:
    """Of those whose datasources have room, the oldest of the user who has the fewest running.

    Griffin's jobs do not pass each other for that.
    """
    rows = connection.execute(_OPEN).all()
    running = [row for row in rows if row.state == RunState.RUNNING]
    load, by_user = _load(running), Counter(row.user_id for row in running)
    roomy = {needs for needs in {row.needs for row in rows} if _has_room(json.loads(needs), load)}
    ready = [row for row in rows if row.state == RunState.QUEUED and row.needs in roomy]
    slotted = {needs for needs in roomy if GRIFFIN_SLOT in json.loads(needs)}
    first = min((row.id for row in ready if row.needs in slotted), default=None)
    ready = [row for row in ready if row.needs not in slotted or row.id == first]
    return min(ready, key=lambda row: (by_user[row.user_id], row.id), default=None)


def claim(connection: Connection, server_id: str) -> Claim | None:
    row, now = next_in_line(connection), microseconds()
    values = {"state": RunState.RUNNING.value, "server_id": server_id, "started_at": now, "heard_at": now}
    if not row or not change(connection, row.id, RunState.QUEUED, values):
        return None
    name, sealed = connection.execute(_ORDER, {"wanted": row.id}).one()
    return Claim(row.id, row.user_id, principal_of(connection, row.user_id), name, sealed, json.loads(row.needs))


def find_room(connection: Connection, id: int, name: str, needs: Needs) -> bool:
    """For a run that turns out to have these needs. Without room, it goes back to its place in the queue."""
    others = [row for row in connection.execute(_OPEN) if row.state == RunState.RUNNING and row.id != id]
    has_room = _has_room(needs, _load(others))
    values = {} if has_room else {"state": RunState.QUEUED.value, "server_id": None, "started_at": None}
    values |= {"needs": json.dumps(needs), "name": fitted(name)}
    return change(connection, id, RunState.RUNNING, values) and has_room


def change(connection: Connection, id: int, was: RunState, values: Mapping[str, object]) -> bool:
    """False if it is no longer in that state."""
    return bool(connection.execute(_CHANGE, {"wanted": id, "was": was.value, **values}).rowcount)


def ended(state: RunState, answer: Answer) -> dict[str, object]:
    """The values of a row that is over."""
    has_no_retry = answer.exit_status in (ExitStatus.OK, ExitStatus.WRONG_INPUT)
    return {
        "state": state.value,
        "finished_at": microseconds(),
        "exit_status": answer.exit_status,
        "http_status": answer.http_status,
        "error": answer.error and "\n".join(map(printable, answer.error.split("\n"))),
        "answer": answer.result,
        "rendering": answer.rendering,
        "run_id": answer.run_id,
        "areas": spelled(answer.areas),
    } | ({"sealed_order": None} if has_no_retry else {})


def mark_lost(connection: Connection, which: ColumnElement[bool], why: str) -> Sequence[Run]:
    is_lost = which & (_c.state == RunState.RUNNING.value)
    values = ended(RunState.LOST, Answer.failure(why))
    ids = connection.scalars(select(_c.id).where(is_lost).order_by(_c.id)).all()
    marked = [id for id in ids if connection.execute(queued_runs.update().where(_c.id == id, is_lost), values).rowcount]
    return list(runs_by_id(connection, marked).values())


def runs_by_id(connection: Connection, ids: Iterable[int]) -> dict[int, Run]:
    wanted = list(ids)
    return {row.id: Run.of(row) for row in connection.execute(ALL_RUNS.where(_c.id.in_(wanted)))} if wanted else {}


def fitted(name: str) -> str:
    return printable(name)[:NAME_LENGTH]


def _load(running: Iterable[Row[*tuple[Any, ...]]]) -> Counter[str]:
    return Counter(name for row in running for name in json.loads(row.needs))


def _has_room(needs: Needs, load: Counter[str]) -> bool:
    return all(load[name] < most for name, most in needs.items())
