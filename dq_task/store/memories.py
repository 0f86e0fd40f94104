"""Reads the earlier runs of a check that keeps more than a value: its groups, a distribution, a list of columns."""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, select

from dq_task.check import Check, PastValue
from dq_task.fail_when import Comparison
from dq_task.results import Outcome
from dq_task.store.exclusions import OCCASION, occasion_of
from dq_task.store.rows import naive
from dq_task.store.tables import results, runs
from dq_task.verdict.baselines import window
from dq_task.verdict.omissions import Omissions
from dq_task.verdict.usual import comparable

_MOST_GROUP_VALUES = 2_000_000
_LEAST_RUNS = 28
"""A band is learnt from fewer weeks where all of them would not fit in memory, but from no fewer runs than this."""
_RUNS_A_QUERY = 500


def read_memories(connection: Connection, check: Check, time: datetime, omissions: Omissions) -> list[PastValue]:
    """In the order recorded: those that the check recalls or averages, and at least the last earlier one."""
    assert check.series is not None and check.recall is not None
    when, now = results.c.business_time, naive(time)
    is_in_series = results.c.unique_code == check.series.unique_code, results.c.memory.is_not(None)

    def counting(*conditions: ColumnElement[bool]) -> list[Any]:
        query = select(*OCCASION, runs.c.sequence_number).join_from(results, runs).where(*is_in_series, *conditions)
        found = connection.execute(query.order_by(runs.c.sequence_number))
        return [row for row in found if not omissions.why(occasion_of(row))]

    def remembered(rows: Sequence[Row[Any]]) -> dict[str, PastValue]:
        ours, ids, found = results.c, [row.run_id for row in rows], {}
        query = select(ours.run_id, when, ours.actual, ours.outcome, ours.memory).where(*is_in_series)
        for first in range(0, len(ids), _RUNS_A_QUERY):
            for row in connection.execute(query.where(ours.run_id.in_(ids[first : first + _RUNS_A_QUERY]))):
                failed, memory = row.outcome == Outcome.FAILED, json.loads(row.memory)
                found[row.run_id] = PastValue(row.business_time, Decimal(row.actual or 0), failed, "", memory)
        return found

    last: list[Row[Any]] = []
    before: datetime | None = now
    while not last and (before := connection.scalar(select(func.max(when)).where(*is_in_series, when < before))):
        last = counting(when == before)[-1:]
    start, end = window(check.comparison, time) if check.comparison.uses_history else (now, now)
    rows = counting(when >= min(start, now - timedelta(days=check.recall)), when < max(end, now))
    found = remembered(last)
    if check.comparison is Comparison.USUAL and not check.recall:
        groups = max((len(past.memory) for past in found.values()), default=0)
        most = max(_MOST_GROUP_VALUES // (groups or 1), _LEAST_RUNS)
        rows = [rows[position] for _, position in comparable(tuple(row.business_time for row in rows), now)[-most:]]
    found |= remembered([row for row in rows if row.run_id not in found])
    in_order = sorted({row.run_id: row for row in (*rows, *last)}.values(), key=lambda row: row.sequence_number)
    return [found[row.run_id] for row in in_order if row.run_id in found]
