"""Runs and days that users have taken out of baselines. Rows are only ever added, so that an undoing is on record too.

To tell whether a result is left out, and why: `read_omissions(connection, holidays).why(occasion_of(row))`.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Row, select

from dq_task.days import Days
from dq_task.store.rows import insert_one, naive
from dq_task.store.tables import exclusions, results, runs
from dq_task.verdict.omissions import Exclusion, Occasion, Omissions

OCCASION = (
    *(results.c.unique_code, results.c.business_time, results.c.data_day, results.c.run_id),
    runs.c.name.label("run_name"),
)
"""The columns that `occasion_of` reads."""


def occasion_of(row: Any) -> Occasion:
    return Occasion(row.unique_code, row.business_time, row.data_day, row.run_id, row.run_name)


def read_omissions(connection: Connection, holidays: Sequence[Days] = ()) -> Omissions:
    """With the exclusions that are in force, oldest first."""
    rows = connection.execute(select(exclusions).order_by(exclusions.c.id)).all()
    undone = {row.undoes for row in rows}
    return Omissions(holidays, [_exclusion(row) for row in rows if row.undoes is None and row.id not in undone])


def add_exclusion(connection: Connection, exclusion: Exclusion, undoes: int | None = None) -> Exclusion:
    row = {
        "subject": exclusion.subject,
        "run_id": exclusion.run_id,
        "first_day": exclusion.days and exclusion.days.first,
        "last_day": exclusion.days and exclusion.days.last,
        "unique_codes": json.dumps(sorted(exclusion.codes)),
        "run_name": exclusion.run_name,
        "undoes": undoes,
        "reason": exclusion.reason,
        "made_by": exclusion.by,
        "created_at": naive(exclusion.at.astimezone(UTC)),
    }
    return replace(exclusion, number=insert_one(connection, exclusions, row) or 0)


def recorded_checks(
    connection: Connection, *, run_id: str | None = None, run_name: str | None = None, name: str | None = None
) -> list[Row[Any]]:
    """The distinct checks that match all that is given."""
    wanted = {"run_id": run_id, "run_name": run_name, "name": name}
    columns = {"run_id": results.c.run_id, "run_name": runs.c.name, "name": results.c.name}
    query = select(results.c.unique_code, results.c.name, runs.c.name.label("run_name")).join_from(results, runs)
    query = query.where(*(columns[key] == value for key, value in wanted.items() if value is not None))
    found = connection.execute(query.distinct())
    # A collation may ignore case.
    return [row for row in found if run_name in (None, row.run_name) and name in (None, row.name)]


def results_at_time_of(connection: Connection, run_id: str, codes: frozenset[str]) -> list[Occasion]:
    """Of all runs that measured these series at that run's business time."""
    time: datetime | None = connection.scalar(select(runs.c.business_time).where(runs.c.id == run_id))
    is_twin = results.c.business_time == time, results.c.unique_code.in_(codes), results.c.actual.is_not(None)
    return list(map(occasion_of, connection.execute(select(*OCCASION).join_from(results, runs).where(*is_twin))))


def _exclusion(row: Row[Any]) -> Exclusion:
    return Exclusion(
        subject=row.subject,
        reason=row.reason,
        by=row.made_by,
        at=row.created_at.replace(tzinfo=UTC),
        run_id=row.run_id,
        days=row.first_day and Days(row.first_day, row.last_day),
        codes=frozenset(json.loads(row.unique_codes)),
        run_name=row.run_name,
        number=row.id,
    )
