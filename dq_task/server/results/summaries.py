"""Adds runs to the summaries. The outcome is the same in whatever order and batches they come."""

from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, date, datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, Table, select

from dq_task.results import Outcome
from dq_task.store.past_results import FAILING
from dq_task.store.server_tables.summaries import area_sets, standings, strands, tallies
from dq_task.store.tables import results, runs
from dq_task.store.trends import AnyRow
from dq_task.text import digest

type _Summaries = dict[str, dict[str, Any]]

_ours = results.c
_FACTS = (
    *(_ours.check_key, _ours.business_time, _ours.recency, _ours.outcome),
    *(_ours.areas_key, _ours.datasource, _ours.table_name),
)


def add_to_summaries(connection: Connection, run_ids: Collection[str]) -> None:
    """The runs must not be marked as summed yet."""
    is_new = _ours.run_id.in_(run_ids)
    query = select(*_FACTS, _ours.strand_key, _ours.name, _ours.is_seed, _ours.areas).where(is_new)
    new = connection.execute(query).all()
    _add_area_sets(connection, new)
    _extend_strands(connection, new)

    standing = select(standings.c.check_key, standings.c.business_time)
    standing = standing.where(standings.c.check_key.in_({row.check_key for row in new}))
    times = select(_ours.check_key, _ours.business_time).where(is_new).union(standing).subquery()
    is_rival = (_ours.check_key == times.c.check_key) & (_ours.business_time == times.c.business_time)
    query = select(*_FACTS, _ours.scope, _ours.dimension, _ours.run_id, _ours.check_number, runs.c.is_summed)
    query = query.add_columns(runs.c.time_zone, runs.c.finished_at)
    query = query.select_from(times.join(results, is_rival).join(runs)).where(~_ours.is_seed)
    rivals = [row for row in connection.execute(query) if row.is_summed or row.run_id in run_ids]
    _change_tallies(connection, _unsuperseded(row for row in rivals if row.is_summed), _unsuperseded(rivals))
    _advance_standings(connection, rivals)


def _unsuperseded(rows: Iterable[AnyRow]) -> list[AnyRow]:
    """A rerun supersedes, unless a date among the parameters led it to other rows."""
    as_recorded = sorted(rows, key=lambda row: row.recency)
    return list({(row.check_key, row.business_time, row.scope): row for row in as_recorded}.values())


def _add_area_sets(connection: Connection, new: Sequence[AnyRow]) -> None:
    seen = {row.areas_key: row.areas for row in new}
    known = _read(connection, area_sets, seen)
    if rows := [{"areas_key": key, "areas": areas} for key, areas in seen.items() if key not in known]:
        connection.execute(area_sets.insert(), rows)


def _extend_strands(connection: Connection, new: Sequence[AnyRow]) -> None:
    found = _read(connection, strands, {row.strand_key for row in new})
    for row in new:
        end = {"last_time": row.business_time, "last_recency": row.recency}
        if (strand := found.get(row.strand_key)) is None:
            copied = {name: value for name, value in row._asdict().items() if name in strands.c}
            found[row.strand_key] = copied | end | {"folded_name": row.name.casefold(), "first_time": row.business_time}
            continue
        strand["first_time"] = min(strand["first_time"], row.business_time)
        if (row.business_time, row.recency) > (strand["last_time"], strand["last_recency"]):
            strand |= end
    _replace(connection, strands, found)


def _change_tallies(connection: Connection, before: list[AnyRow], after: list[AnyRow]) -> None:
    changes: dict[tuple[date, str, str, str, str], dict[str, int]] = {}
    nothing = {outcome.value: 0 for outcome in Outcome}
    for rows, step in ((before, -1), (after, 1)):
        for row in rows:
            place = (row.business_time.date(), row.areas_key, row.datasource, row.table_name, row.dimension)
            changes.setdefault(place, nothing.copy())[row.outcome] += step
    keys = {place: digest(str(place[0]), *place[1:]) for place, change in changes.items() if any(change.values())}
    found = _read(connection, tallies, keys.values())
    for place, key in keys.items():
        names = dict(zip(("day", "areas_key", "datasource", "table_name", "dimension"), place, strict=True))
        old = found.get(key, nothing)
        counts = {outcome: old[outcome] + change for outcome, change in changes[place].items()}
        found[key] = {"tally_key": key, "table_key": digest(*place[2:4])} | names | counts
    _replace(connection, tallies, found)


def _advance_standings(connection: Connection, verdicts: list[AnyRow]) -> None:
    """Where several results of a check stand at one business time, one that fails is not hidden."""
    ranks = {(row.check_key, row.business_time): rank for rank, row in enumerate(sorted(verdicts, key=_lateness))}
    ranked = sorted(
        _unsuperseded(verdicts),
        key=lambda row: (ranks[row.check_key, row.business_time], row.outcome in FAILING, row.recency),
    )
    latest = {row.check_key: row for row in ranked}
    advanced = {
        key: {name: value for name, value in row._asdict().items() if name in standings.c}
        | {"is_failing": row.outcome in FAILING}
        for key, row in latest.items()
    }
    _replace(connection, standings, advanced)


def _lateness(row: AnyRow) -> tuple[datetime, int]:
    """No later than its recording, or one run with a mistyped year would hide every failure until then."""
    try:
        zone: tzinfo = ZoneInfo(row.time_zone)
    except KeyError, ValueError, OSError:  # the run's machine knew more zones
        zone = UTC
    return min(row.business_time.replace(tzinfo=zone), row.finished_at.replace(tzinfo=UTC)), row.recency


def _read(connection: Connection, table: Table, keys: Iterable[str]) -> _Summaries:
    (key,) = table.primary_key
    return {row[key]: dict(row) for row in connection.execute(select(table).where(key.in_(list(keys)))).mappings()}


def _replace(connection: Connection, table: Table, rows: _Summaries) -> None:
    if rows:
        (key,) = table.primary_key
        connection.execute(table.delete().where(key.in_(list(rows))))
        connection.execute(table.insert(), list(rows.values()))
