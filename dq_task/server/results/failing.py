"""What is failing now."""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Select, bindparam, exists, func, select

from dq_task.results import Outcome, RunKind
from dq_task.server.access.principal import Principal
from dq_task.server.results.model import Failing
from dq_task.server.results.newest import Span
from dq_task.server.results.reading import result_of
from dq_task.server.results.summing import catch_up
from dq_task.server.results.visibility import granted_to
from dq_task.server.site import Site
from dq_task.server.values import Page, Paging
from dq_task.store.past_results import FAILING
from dq_task.store.records import recency
from dq_task.store.rows import microseconds
from dq_task.store.server_tables.summaries import standings, strands
from dq_task.store.tables import results, runs
from dq_task.store.trends import RECORDED, AnyRow
from dq_task.store.waivers import waivers_in_force

FORGOTTEN_AFTER = timedelta(days=35)
"""Without a run. A monthly check stays in view."""

_ours, _rerun, _later_run = results.c, results.alias(), runs.alias()

LATEST = RECORDED.join(
    standings, (standings.c.run_id == _ours.run_id) & (standings.c.check_number == _ours.check_number)
)
"""Each check's standing result."""

# Had a later run of the whole file held the check, its result would be the standing one.
_IS_GONE_FROM_ITS_FILE = exists().where(
    _later_run.c.source == runs.c.source,
    _later_run.c.name == runs.c.name,  # a scheduler may write every task to the same path
    _later_run.c.time_zone == runs.c.time_zone,
    _later_run.c.business_time >= runs.c.business_time,
    _later_run.c.sequence_number > runs.c.sequence_number,
    _later_run.c.kind == RunKind.WHOLE.value,
    _later_run.c.is_summed.is_not(False),  # in this spelling, the index on it tempts no planner
)
_IS_SUPERSEDED = exists().where(
    *(_rerun.c[name] == _ours[name] for name in ("check_key", "business_time", "scope")),
    _rerun.c.recency > _ours.recency,
    ~_rerun.c.is_seed,
)
_TIMES = select(_ours.business_time).where(_ours.strand_key == bindparam("strand"), ~_IS_SUPERSEDED).limit(1)
_LAST_TIME = _TIMES.order_by(_ours.business_time.desc())
_FIRST_TIME = _TIMES.where(_ours.business_time > bindparam("after")).order_by(_ours.business_time)


def list_failing(site: Site, who: Principal, paging: Paging) -> Page[Failing]:
    """The checks that failed or could not run at their latest business time, the last to run first."""
    zone = site.file_config().timezone
    catch_up(site)

    def read(connection: Connection) -> Page[Failing]:
        page = paging.read(connection, _failing(connection, who).order_by(standings.c.recency.desc()), lambda row: row)
        judged = select(strands).where(strands.c.check_key.in_([row.check_key for row in page.items]))
        by_check: dict[str, list[AnyRow]] = {}
        for strand in connection.execute(
            judged.where(~strands.c.is_seed, granted_to(connection, who, strands.c.areas_key))
        ):
            by_check.setdefault(strand.check_key, []).append(strand)
        waivers = {key: each.waiver for key, each in waivers_in_force(connection, zone).items()}
        items = [
            Failing(
                result_of(row),
                _since(connection, by_check.get(row.check_key, [])) or row.business_time,
                waivers.get(row.check_key) if row.outcome == Outcome.FAILED else None,
            )
            for row in page.items
        ]
        return Page(items, page.page, page.size, page.has_more)

    return site.transact(read)


def count_failing(site: Site, who: Principal) -> int:
    def count(connection: Connection) -> int:
        return connection.execute(_failing(connection, who).with_only_columns(func.count())).scalar_one()

    catch_up(site)
    return site.transact(count)


def _failing(connection: Connection, who: Principal) -> Select[Any]:
    oldest = recency(microseconds() - FORGOTTEN_AFTER // timedelta(microseconds=1), 0)
    query = LATEST.where(standings.c.is_failing, standings.c.recency > oldest, ~_IS_GONE_FROM_ITS_FILE)
    return query.where(granted_to(connection, who, standings.c.areas_key))


def _since(connection: Connection, own: list[AnyRow]) -> datetime | None:
    """The first failure or error after the last time that all was well."""
    last_good = Span.since
    for strand in sorted(own, key=lambda strand: strand.last_time, reverse=True):
        if strand.outcome not in FAILING and strand.last_time > last_good:
            last_good = max(last_good, connection.scalar(_LAST_TIME, {"strand": strand.strand_key}) or last_good)
    starts = (
        connection.scalar(_FIRST_TIME, {"strand": strand.strand_key, "after": last_good})
        for strand in own
        if strand.outcome in FAILING and strand.last_time > last_good
    )
    return min(filter(None, starts), default=None)
