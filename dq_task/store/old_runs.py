"""Finds the runs before a time, and removes them a day at a time, so that no other writer waits long."""

from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import Column, Connection, Row, Table, func, select

from dq_task.store import tables
from dq_task.store.rows import in_batches, insert_one, microseconds
from dq_task.store.server_tables.summaries import standings, strands, summing_turns, tallies
from dq_task.store.tables import results, runs, upstream_history, upstream_results


def runs_before(connection: Connection, end: datetime) -> Sequence[Any]:
    """Oldest first, each with its number of results."""
    count = select(func.count()).where(results.c.run_id == runs.c.id).scalar_subquery()
    query = select(runs.c.id, runs.c.business_time, count.label("results")).where(runs.c.business_time < end)
    return connection.execute(query.order_by(runs.c.business_time)).all()


def error_row_places(connection: Connection, end: datetime) -> Sequence[Any]:
    """For each run before `end` that wrote error rows, those of one of its checks."""
    ours = results.c
    query = select(
        ours.run_id, func.min(ours.datasource).label("datasource"), func.min(ours.error_rows).label("folder")
    )
    query = query.where(ours.business_time < end, ours.error_rows.is_not(None))
    return connection.execute(query.group_by(ours.run_id)).all()


def remove_runs(connection: Connection, day: date, run_ids: Collection[str]) -> None:
    """All of them are of that business day. Its other runs are left for a server to sum again."""
    _take_summing_turn(connection)
    strand_keys: set[str] = set()
    for ids in in_batches(run_ids):
        query = select(*results.c["strand_key", "result_id", "history_id"], *runs.c["finished_at", "time_zone"])
        found = connection.execute(query.join_from(results, runs).where(runs.c.id.in_(ids))).all()
        strand_keys.update(row.strand_key for row in found)
        _remove_own_rows(connection, upstream_results, {(row.result_id, _written_at(row)) for row in found})
        _remove_own_rows(connection, upstream_history, {(row.history_id, _written_at(row)) for row in found})
        for table in (tables.result_statements, tables.statements, results, standings):
            _remove(connection, table.c.run_id, ids)
        _remove(connection, runs.c.id, ids)
    _shorten_strands(connection, strand_keys)
    connection.execute(tallies.delete().where(tallies.c.day == day))
    start = datetime.combine(day, time())
    others = select(runs.c.id).where(runs.c.business_time >= start, runs.c.business_time < start + timedelta(days=1))
    for ids in in_batches(connection.scalars(others).all()):
        connection.execute(runs.update().where(runs.c.id.in_(ids)).values(is_summed=False))


def _take_summing_turn(connection: Connection) -> None:
    """It waits for a server that is summing, and makes the next one wait."""
    if not connection.execute(summing_turns.update().values(taken_at=microseconds())).rowcount:
        insert_one(connection, summing_turns, {"id": 1, "taken_at": microseconds()})


def _written_at(run: Row[Any]) -> datetime | None:
    try:
        finished_at: datetime = run.finished_at.replace(tzinfo=UTC).astimezone(ZoneInfo(run.time_zone))
    except KeyError, ValueError, OSError:  # the run's machine knew more zones
        return None
    return finished_at.replace(tzinfo=None)


def _remove_own_rows(connection: Connection, table: Table, own: set[tuple[int | None, datetime | None]]) -> None:
    """An id alone proves nothing: where the table was dropped and made anew, DolphinScheduler has used it again."""
    for ids in in_batches({number for number, written_at in own if number and written_at}):
        found = connection.execute(select(table.c.id, table.c.create_time).where(table.c.id.in_(ids)))
        _remove(connection, table.c.id, [row.id for row in found if tuple(row) in own])


def _shorten_strands(connection: Connection, keys: Iterable[str]) -> None:
    when, recency = results.c.business_time, results.c.recency
    for some in in_batches(keys):
        own = select(when).where(results.c.strand_key == strands.c.strand_key)
        is_touched, last = strands.c.strand_key.in_(some), own.order_by(when.desc(), recency.desc()).limit(1)
        connection.execute(strands.delete().where(is_touched, ~own.exists()))
        ends = {
            "first_time": own.order_by(when).limit(1).scalar_subquery(),
            "last_time": last.scalar_subquery(),
            "last_recency": last.with_only_columns(recency).scalar_subquery(),
        }
        connection.execute(strands.update().where(is_touched).values(ends))


def _remove(connection: Connection, column: Column[Any], values: Collection[Any]) -> None:
    connection.execute(column.table.delete().where(column.in_(values)))
