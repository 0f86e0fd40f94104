"""The runs that later runs and the server still read, however old they are."""

import json
from collections.abc import Collection, Iterator
from datetime import datetime, timedelta

from sqlalchemy import Connection, func, select

from dq_task.store.exclusions import OCCASION, occasion_of
from dq_task.store.past_results import FAILING
from dq_task.store.rows import in_batches
from dq_task.store.server_tables.summaries import standings
from dq_task.store.tables import results, runs
from dq_task.verdict.omissions import Omissions

_TIMES_REMEMBERED = 2
"""The next run is compared with the last one, and a retry of that with the one before."""

_ours = results.c


def needed_runs(connection: Connection, omissions: Omissions, yesterday: datetime | None) -> set[str]:
    """Each check's last runs. With `yesterday`, also those within the `days` that a check recalls from then."""
    last = select(_ours.check_key, func.max(_ours.business_time).label("time")).where(~_ours.is_seed)
    times = last.group_by(_ours.check_key).subquery()
    is_last = (_ours.check_key == times.c.check_key) & (_ours.business_time == times.c.time)
    needed = set(connection.scalars(select(_ours.run_id).join(times, is_last).union(select(standings.c.run_id))))
    for code in connection.scalars(select(_ours.unique_code).where(_ours.memory.is_not(None)).distinct()).all():
        needed.update(_remembered(connection, code, omissions, yesterday))
    added = needed
    while added := {run for some in in_batches(added) for run in _sequels(connection, some)} - needed:
        needed |= added
    return needed


def _sequels(connection: Connection, run_ids: Collection[str]) -> set[str]:
    """Without its reruns, and its check's last run that went well, an old failure would seem to have lasted."""
    later = results.alias()
    sequels = select(later.c.run_id).where(later.c.check_key == _ours.check_key, ~later.c.is_seed)
    reruns = sequels.where(later.c.business_time == _ours.business_time, later.c.recency > _ours.recency)
    good = sequels.where(later.c.business_time > _ours.business_time, later.c.outcome.not_in(FAILING))
    recoveries = select(good.order_by(later.c.business_time.desc()).limit(1).scalar_subquery()).where(
        _ours.outcome.in_(FAILING)
    )
    queries = (query.where(_ours.run_id.in_(run_ids)) for query in (reruns, recoveries))
    return {run for query in queries for run in connection.scalars(query) if run}


def _remembered(connection: Connection, code: str, omissions: Omissions, yesterday: datetime | None) -> Iterator[str]:
    is_in_series = _ours.unique_code == code, _ours.memory.is_not(None)
    query = select(*OCCASION).join_from(results, runs).where(*is_in_series).order_by(_ours.business_time.desc())
    rows = connection.execute(query).all()
    counting = sorted({row.business_time for row in rows if not omissions.why(occasion_of(row))})
    starts = counting[-_TIMES_REMEMBERED:]
    if yesterday and rows:
        latest = select(_ours.definition).where(*is_in_series, _ours.business_time == rows[0].business_time)
        recalls = (json.loads(definition).get("days") for definition in connection.scalars(latest))
        starts += [yesterday - timedelta(days=int(days)) for days in recalls if str(days).isdecimal()]
    start = min(starts, default=datetime.max)
    return (row.run_id for row in rows if row.business_time >= start)
