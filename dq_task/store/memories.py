"""Reads the earlier runs of a check that keeps more than a value: its groups, a distribution, a list of columns."""

from __future__ import annotations

import json
from datetime import datetime, timedelta
from decimal import Decimal

from sqlalchemy import Connection, func, select

from dq_task.check import Check, PastValue
from dq_task.results import Outcome
from dq_task.store.rows import naive
from dq_task.store.tables import results, runs
from dq_task.verdict.baselines import window


def read_memories(connection: Connection, check: Check, time: datetime) -> list[PastValue]:
    """In the order recorded: those that the check recalls or averages, and at least the last earlier one."""
    assert check.series is not None and check.recall is not None
    ours, now = results.c, naive(time)
    is_in_series = ours.unique_code == check.series.unique_code, ours.memory.is_not(None)
    last = connection.scalar(select(func.max(ours.business_time)).where(*is_in_series, ours.business_time < now))
    start, end = window(check.comparison, time) if check.comparison.uses_history else (now, now)
    start = min(start, now - timedelta(days=check.recall), last or now)
    query = (
        select(ours.business_time, ours.actual, ours.outcome, ours.memory)
        .join_from(results, runs)
        .where(*is_in_series, ours.business_time >= start, ours.business_time < max(end, now))
        .order_by(runs.c.sequence_number)
    )
    return [
        PastValue(
            row.business_time, Decimal(row.actual or 0), row.outcome == Outcome.FAILED, "", json.loads(row.memory)
        )
        for row in connection.execute(query)
    ]
