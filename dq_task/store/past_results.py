"""Finds recorded results. Each function lists the newest first: by business time, and then as recorded."""

from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, func, select

from dq_task.results import Outcome, PastResult, RunKind
from dq_task.store.rows import naive
from dq_task.store.tables import results, runs

FAILING = (Outcome.FAILED.value, Outcome.ERROR.value)
RECALL = timedelta(days=100)
"""How far back a check's last result is looked for."""

_JUST_BEFORE = timedelta(minutes=10)
"""Looked at first, since a stream may have millions of results within RECALL."""
_MOST_VERDICTS_OF_A_CHECK = 2500

_IS_JUDGED = runs.c.kind != RunKind.SEED.value


def last_results(
    connection: Connection, keys: Collection[str], time: datetime, outcomes: Collection[Outcome]
) -> dict[str, list[PastResult]]:
    """For each check, those of the last business time, up to `time`, at which it had one of `outcomes`."""
    found = _last_within(connection, keys, time, outcomes, _JUST_BEFORE)
    others = [key for key in keys if key not in found]
    return found | _last_within(connection, others, time, outcomes, RECALL) if others else found


def _last_within(
    connection: Connection, keys: Collection[str], time: datetime, outcomes: Collection[Outcome], span: timedelta
) -> dict[str, list[PastResult]]:
    key, when = results.c.check_key, results.c.business_time
    counts = results.c.outcome.in_([outcome.value for outcome in outcomes])
    window = key.in_(keys), when.between(naive(time) - span, naive(time)), counts
    times = select(key, func.max(when).label("last_time")).join_from(results, runs)
    last = times.where(*window, _IS_JUDGED).group_by(key).subquery()
    found: dict[str, list[PastResult]] = {}
    for result in _read(connection, _query(counts).join(last, (key == last.c.check_key) & (when == last.c.last_time))):
        found.setdefault(result.key, []).append(result)
    return found


def recent_verdicts(connection: Connection, keys: Collection[str], time: datetime) -> list[PastResult]:
    """The checks' latest passes and failures, up to `time`."""
    is_recent = results.c.business_time.between(naive(time) - RECALL, naive(time))
    is_verdict = results.c.outcome.in_([Outcome.PASSED.value, Outcome.FAILED.value])
    query = _query(results.c.check_key.in_(keys), is_recent, is_verdict)
    return _read(connection, query.limit(_MOST_VERDICTS_OF_A_CHECK * len(keys)))


def results_of_runs(
    connection: Connection, run_name: str, workflow_id: str | None, start: datetime, end: datetime
) -> list[PastResult]:
    query = _query(runs.c.name == run_name, runs.c.business_time >= naive(start), runs.c.business_time < naive(end))
    found = _read(connection, query.where(runs.c.workflow_id == workflow_id) if workflow_id else query)
    return [result for result in found if result.run_name == run_name]  # a collation may ignore case


def results_of_check(connection: Connection, name: str, run_id: str | None) -> list[PastResult]:
    """In one run, or else in any recent one."""
    recent = runs.c.started_at >= naive(datetime.now(UTC)) - RECALL
    found = _read(connection, _query(results.c.name == name, runs.c.id == run_id if run_id else recent))
    return [result for result in found if result.name == name]


def _query(*conditions: ColumnElement[bool]) -> Select[Any]:
    ours = results.c
    columns = (ours.check_key, ours.run_id, ours.name, ours.business_time, ours.outcome, ours.blocking, ours.message)
    more = (ours.scope, ours.block_group, ours.owner, runs.c.source, runs.c.kind, runs.c.name.label("run_name"))
    query = select(*columns, *more).join_from(results, runs).where(*conditions, _IS_JUDGED)
    return query.order_by(ours.business_time.desc(), runs.c.sequence_number.desc(), ours.check_number)


def _read(connection: Connection, query: Select[Any]) -> list[PastResult]:
    return [
        PastResult(
            key=row.check_key,
            run_id=row.run_id,
            run_name=row.run_name,
            run_source=row.source,
            name=row.name,
            time=row.business_time,
            outcome=Outcome(row.outcome),
            blocking=row.blocking,
            message=row.message,
            scope=row.scope,
            block_group=row.block_group,
            owner=row.owner,
            run_kind=RunKind(row.kind),
        )
        for row in connection.execute(query)
    ]
