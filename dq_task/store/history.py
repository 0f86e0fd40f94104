"""Reads past values: those that DolphinScheduler recorded, and ours with their exact digits."""

import math
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from sqlalchemy import Connection, Row, select

from dq_task.check import Check, PastValue
from dq_task.form_place import FormPlace, form_place, recorded_form_place
from dq_task.results import Outcome
from dq_task.store.exclusions import OCCASION, occasion_of
from dq_task.store.memories import read_memories
from dq_task.store.tables import NAME_LENGTH, results, runs, upstream_history, upstream_results
from dq_task.store.upstream import STATES
from dq_task.verdict.baselines import window
from dq_task.verdict.omissions import Occasion, Omissions, data_lag


def read_history(
    connection: Connection, checks: Sequence[Check], time: datetime, omissions: Omissions
) -> list[list[PastValue]]:
    """Each check's series, in the order recorded. One pass serves all, as DolphinScheduler's table has no index."""
    keys = [_series_key(check) for check in checks]
    series: dict[tuple[str, str] | None, list[tuple[FormPlace | None, PastValue]]] = {key: [] for key in keys}
    lags = {key: data_lag(check, time) for check, key in zip(checks, keys, strict=True) if key}
    if codes := {code for code, _ in lags}:
        windows = [window(check.comparison, time) for check, key in zip(checks, keys, strict=True) if key]
        start, end = min(start for start, _ in windows), max(end for _, end in windows)
        rows = _history_rows(connection, codes, start, end)
        details = _details(connection, codes, start, end)
        same_time = time.replace(tzinfo=None)
        failed_tasks = _failed_tasks(connection, {row.task_instance_id for row in rows if row.data_time == same_time})
        for row in rows:
            if (key := (row.unique_code, row.statistics_name)) in series and math.isfinite(row.statistics_value):
                detail = details.get((row.id, row.unique_code, row.data_time))
                if not (omissions and omissions.why(_occasion(row, detail, lags[key]))):
                    place = recorded_form_place(detail.definition) if detail else None
                    series[key].append((place, _past_value(row, detail, failed_tasks)))
    return [
        _own(check, series[key])
        if check.recall is None
        else read_memories(connection, check, time, omissions.of(check))
        for check, key in zip(checks, keys, strict=True)
    ]


def _own(check: Check, values: list[tuple[FormPlace | None, PastValue]]) -> list[PastValue]:
    """The scheduler's own runs left no word of their tables."""
    own = form_place(check.definition)
    return [value for place, value in values if place in (own, None)]


def _occasion(row: Row[Any], detail: Row[Any] | None, lag: timedelta) -> Occasion:
    """A run of the scheduler's own is taken to have lagged as this one does."""
    return occasion_of(detail) if detail else Occasion(row.unique_code, row.data_time, row.data_time.date() - lag)


def _series_key(check: Check) -> tuple[str, str] | None:
    if check.series is None or not check.comparison.uses_history or check.recall is not None:
        return None
    return check.series.unique_code, check.series.statistics_name[:NAME_LENGTH]


def _history_rows(connection: Connection, codes: Collection[str], start: datetime, end: datetime) -> Sequence[Any]:
    past = upstream_history.c
    query = select(
        past.id, past.unique_code, past.statistics_name, past.statistics_value, past.data_time, past.task_instance_id
    ).where(
        past.unique_code.in_(codes), past.data_time >= start, past.data_time < end, past.statistics_value.is_not(None)
    )
    return sorted(connection.execute(query), key=lambda row: row.id)


def _details(connection: Connection, codes: Collection[str], start: datetime, end: datetime) -> dict[Any, Any]:
    """Matched here, not by a join: the tables' collations may differ. An id alone may have been used again."""
    ours = results.c
    query = select(*OCCASION, ours.history_id, ours.actual, ours.outcome, ours.parameters, ours.definition)
    query = query.join_from(results, runs)
    query = query.where(ours.unique_code.in_(codes), ours.business_time >= start, ours.business_time < end)
    return {(row.history_id, row.unique_code, row.business_time): row for row in connection.execute(query)}


def _failed_tasks(connection: Connection, task_ids: set[int | None]) -> set[int]:
    """Where the scheduler's master judged, only its result table has the verdict."""
    known = [task_id for task_id in task_ids if task_id]
    if not known:
        return set()
    task_id, state = upstream_results.c.task_instance_id, upstream_results.c.state
    return set(connection.scalars(select(task_id).where(task_id.in_(known), state == STATES[Outcome.FAILED])))


def _past_value(row: Row[Any], detail: Row[Any] | None, failed_tasks: set[int]) -> PastValue:
    recorded = Decimal(repr(row.statistics_value))
    if detail is None:
        return PastValue(row.data_time, recorded, row.task_instance_id in failed_tasks)
    # A value that someone has corrected by hand stays corrected.
    untouched = math.isclose(float(detail.actual), row.statistics_value, rel_tol=1e-14)
    value = Decimal(detail.actual) if untouched else recorded
    return PastValue(row.data_time, value, detail.outcome == Outcome.FAILED, detail.parameters or "")
