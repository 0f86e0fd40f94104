"""Reads each check's recorded results over time."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, select

from dq_task.days import Days
from dq_task.errors import InputError
from dq_task.results import SEEDED, Outcome, label_of
from dq_task.store.exclusions import occasion_of, read_omissions
from dq_task.store.tables import results, runs
from dq_task.text import Phrase
from dq_task.verdict.omissions import Omissions

MOST_RESULTS = 200_000

type AnyRow = Row[*tuple[Any, ...]]

RECORDED = select(
    *(column for column in results.c if column is not results.c.memory),
    runs.c.name.label("run_name"),
    runs.c.finished_at,
).join_from(results, runs)


@dataclass(frozen=True)
class Wanted:
    """What is left out matches anything."""

    run_name: str | None = None
    check: str | None = None
    table: str | None = None
    until: datetime | None = None
    """By default, the newest business time that matches."""
    days: int = 30


@dataclass(frozen=True)
class Point:
    run_id: str
    time: datetime
    outcome: Outcome
    label: str
    message: str
    actual: Decimal | None
    expected: Decimal | None
    band: tuple[Decimal | None, Decimal | None]
    rows_checked: int | None
    error_rows: str | None
    error_row_count: int
    left_out: str | None = None
    """Why it is in no baseline."""


@dataclass(frozen=True)
class Trend:
    """One check, as its latest result names it."""

    run_name: str
    name: str
    datasource: str
    scope: str
    sensitive: tuple[str, ...]
    points: tuple[Point, ...]
    """By business time, and then as recorded."""

    @property
    def latest(self) -> Point:
        return self.standing[-1]

    @cached_property
    def standing(self) -> list[Point]:
        """Without those that a rerun superseded. A seed is no verdict, and so supersedes none."""
        judged = {point.time: point for point in self.points if point.label != SEEDED}
        return list(({point.time: point for point in self.points} | judged).values())


def read_trends(connection: Connection, wanted: Wanted, holidays: Sequence[Days]) -> list[Trend]:
    ours = results.c
    names = {runs.c.name: wanted.run_name, ours.name: wanted.check, ours.table_name: wanted.table}
    matches = [column == name for column, name in names.items() if name is not None]
    matches += [ours.business_time < wanted.until] if wanted.until else []
    newest = connection.scalar(select(func.max(ours.business_time)).join_from(results, runs).where(*matches))
    if newest is None:
        return []
    end = wanted.until or datetime(newest.year, newest.month, newest.day) + timedelta(days=1)
    by_check: dict[str, list[AnyRow]] = {}
    for row in _rows(connection, *matches, ours.business_time >= end - timedelta(days=wanted.days)):
        by_check.setdefault(row.check_key, []).append(row)
    omissions = read_omissions(connection, holidays)
    return sorted((trend_of(rows, omissions) for rows in by_check.values()), key=lambda trend: trend.run_name)


def run_names(connection: Connection) -> list[str]:
    return list(connection.scalars(select(runs.c.name).distinct().limit(1000)))


def _rows(connection: Connection, *conditions: ColumnElement[bool]) -> list[Any]:
    ours = results.c
    query = RECORDED.where(*conditions)
    query = query.order_by(ours.business_time, runs.c.sequence_number, ours.check_number).limit(MOST_RESULTS + 1)
    rows = list(connection.execute(query))
    if len(rows) > MOST_RESULTS:
        raise InputError(f"that is more than {MOST_RESULTS:,} results; name a suite or a table, or give fewer --days")
    return rows


def trend_of(rows: Sequence[AnyRow], omissions: Omissions) -> Trend:
    """Of one check's rows of RECORDED, the oldest first."""
    last = rows[-1]
    points = tuple(point_of(row, omissions.why(occasion_of(row))) for row in rows)
    return Trend(last.run_name, last.name, last.datasource, last.scope, declared_sensitive(last.definition), points)


def declared_sensitive(definition: str) -> tuple[str, ...]:
    """The columns that a recorded definition names so, for its table or its target."""
    check = json.loads(definition)
    declared = [side.get("sensitive") or [] for side in (check, check.get("target")) if isinstance(side, dict)]
    return tuple(str(name) for names in declared for name in (names if isinstance(names, list) else [names]))


def point_of(row: AnyRow, left_out: Phrase | None) -> Point:
    actual, expected, low, high = (
        None if text is None else Decimal(text) for text in (row.actual, row.expected, row.band_low, row.band_high)
    )
    is_seeded = row.is_seed and row.outcome != Outcome.ERROR
    return Point(
        run_id=row.run_id,
        time=row.business_time,
        outcome=Outcome(row.outcome),
        label=SEEDED if is_seeded else label_of(Outcome(row.outcome), row.blocking, bool(row.waiver)),
        message=row.message,
        actual=actual,
        expected=expected,
        band=(low, high),
        rows_checked=row.rows_checked,
        error_rows=row.error_rows,
        error_row_count=row.error_row_count,
        left_out=left_out.english if left_out else None,
    )
