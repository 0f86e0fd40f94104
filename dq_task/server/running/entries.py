"""What a user may do with the queue's rows, each within a transaction."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, Select, select

from dq_task.server.access.audit import audit
from dq_task.server.access.principal import Principal
from dq_task.server.refusals import ConflictError
from dq_task.server.rows import no_such
from dq_task.server.running import queue
from dq_task.server.running.assigning import refuse_file
from dq_task.server.running.orders import Order
from dq_task.server.running.states import ALL_RUNS, RUN, WITH_ANSWERS, Answer, LogLine, Run, RunState
from dq_task.server.schedules.firings import follow_retry
from dq_task.server.values import Page, Paging, moment
from dq_task.server.vault import Vault
from dq_task.store.server_tables.running import queued_runs
from dq_task.text import digest

_c = queued_runs.c
_PASSED_TO_A_RETRY = ("user_id", "name", "origin", "saved_id", "needs", "sealed_order")


def row_for(who: Principal, order: Order, vault: Vault, needs: queue.Needs) -> dict[str, Any]:
    refuse_file(who, order)
    key = order.idempotency_key
    return {
        "user_id": who.id,
        "name": queue.fitted(
            order.name or (order.griffin.name if order.griffin else Path(order.file).stem) or "checks"
        ),
        "origin": order.origin,
        "saved_id": order.saved_id,
        "key_digest": digest(who.id, key) if key else None,
        "order_digest": digest(order.spelled()) if key else None,
        "needs": json.dumps(needs),
        "sealed_order": order.with_time_fixed().sealed(vault),
    }


def enter(connection: Connection, row: dict[str, Any]) -> int:
    """An idempotency key that is known gives its run again."""
    if row["key_digest"]:
        earlier = connection.execute(select(_c.id, _c.order_digest).where(_c.key_digest == row["key_digest"])).first()
        if earlier and earlier.order_digest != row["order_digest"]:
            raise ConflictError(
                f"this idempotency key belongs to run {earlier.id}, which was asked for differently",
                f"该幂等键已用于内容不同的运行 {earlier.id}",
            )
        if earlier:
            return int(earlier.id)
    return queue.add(connection, row)


def read(connection: Connection, who: Principal, id: int) -> Run:
    run = queue.run_by_id(connection, id)
    if not run or not who.may_manage(run.user_id):
        raise no_such(RUN, id)
    return run


def page_of(connection: Connection, who: Principal, paging: Paging, **wanted: object) -> Page[Run]:
    query = ALL_RUNS.where(*(_c[name] == value for name, value in wanted.items() if value is not None))
    query = query if who.is_admin else query.where(_c.user_id == who.id)
    return paging.read(connection, query.order_by(_c.id.desc()), Run.of)


def endings(connection: Connection, ids: Collection[int]) -> list[tuple[Run, Answer]]:
    """Of those that are over."""
    rows = connection.execute(WITH_ANSWERS.where(_c.id.in_(ids), _c.finished_at.is_not(None)))
    return [(Run.of(row), Answer.of(row)) for row in rows]


def log_of(connection: Connection, who: Principal, id: int) -> list[LogLine]:
    row = _own(connection, who, id, select(_c.user_id, _c.log))
    return [LogLine(moment(time), text) for time, text in json.loads(row.log or "[]")]


def cancel(connection: Connection, who: Principal, id: int, answer: Answer) -> Run:
    run = read(connection, who, id)
    if run.is_over or not queue.change(connection, id, run.state, queue.ended(RunState.CANCELLED, answer)):
        raise ConflictError(f"run {id} is already over", f"运行 {id} 已经结束")
    audit(connection, who, "run.cancel", f"{id} ({run.name})")
    return read(connection, who, id)


def retry(connection: Connection, who: Principal, id: int) -> int:
    """The order moves to a new run of the same user, so asking twice starts only one."""
    run = read(connection, who, id)
    if run.retried_as:
        raise ConflictError(f"run {id} was retried as run {run.retried_as}", f"运行 {id} 已重试为 {run.retried_as}")
    if not run.can_retry:
        raise ConflictError(
            "only a run that ended with exit status 1 or 3 can be retried", "只能重试退出状态为 1 或 3 的运行"
        )
    row = _own(connection, who, id, select(*(_c[name] for name in _PASSED_TO_A_RETRY)))
    new_id = queue.add(connection, row._asdict())
    queue.change(connection, id, run.state, {"retried_as": new_id, "sealed_order": None})
    follow_retry(connection, run.origin, id, new_id)
    audit(connection, who, "run.retry", f"{id} ({run.name}) as {new_id}")
    return new_id


def _own(connection: Connection, who: Principal, id: int, query: Select[Any]) -> Row[Any]:
    row = connection.execute(query.where(_c.id == id)).first()
    if not row or not who.may_manage(row.user_id):
        raise no_such(RUN, id)
    return row
