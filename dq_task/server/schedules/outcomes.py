"""A run that ends without a result alerts nobody by itself, so its schedule does."""

from dataclasses import replace
from functools import partial
from typing import Any

from sqlalchemy import Connection, Row, select

from dq_task.results import ExitStatus
from dq_task.server.running.states import RunState
from dq_task.server.schedules.firings import FiringOutcome, trouble_notice
from dq_task.server.schedules.notices import post
from dq_task.server.site import Site
from dq_task.server.values import moment
from dq_task.store.server_tables.running import queued_runs
from dq_task.store.server_tables.schedules import firings, schedules
from dq_task.text import Phrase

_ENDED = (
    select(schedules, firings.c.id.label("firing_id"), firings.c.fire_time, firings.c.started_id)
    .add_columns(queued_runs.c.origin, queued_runs.c.state, queued_runs.c.exit_status, queued_runs.c.error)
    .join_from(firings, schedules)
    .join(queued_runs, queued_runs.c.id == firings.c.started_id)
    .where(firings.c.is_followed == True, queued_runs.c.finished_at.is_not(None))  # noqa: E712 (for MySQL's index)
    .order_by(firings.c.id)
    .limit(500)
)


def follow_runs(site: Site) -> None:
    for row in site.transact(lambda connection: connection.execute(_ENDED).all()):
        site.transact(partial(_settle, row))


def _settle(row: Row[Any], connection: Connection) -> None:
    outcome: FiringOutcome = "not_started" if row.exit_status == ExitStatus.WRONG_INPUT else "no_result"
    values = {"is_followed": False} | ({"outcome": outcome, "reason": row.error} if row.error else {})
    claim = firings.update().where(firings.c.id == row.firing_id, firings.c.started_id == row.started_id)
    is_claimed = connection.execute(claim.where(firings.c.is_followed).values(values)).rowcount
    if is_claimed and row.error and row.state != RunState.CANCELLED:
        notice = trouble_notice(row, moment(row.fire_time), outcome, Phrase(row.error, row.error))
        # Someone waits for a retry, so its news is not held back as a repeat.
        post(connection, replace(notice, streak="") if _is_retry(connection, row) else notice)


def _is_retry(connection: Connection, row: Row[Any]) -> bool:
    earlier = queued_runs.c.origin == row.origin, queued_runs.c.retried_as == row.started_id
    return connection.scalar(select(queued_runs.c.id).where(*earlier)) is not None
