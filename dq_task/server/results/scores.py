"""The share of checks that passed, by day, for each table and each quality dimension."""

from datetime import date, datetime, timedelta

from sqlalchemy import ColumnElement, Connection, func, select

from dq_task.errors import InputError
from dq_task.results import Outcome
from dq_task.server.access.principal import Principal
from dq_task.server.results.listing import on_the_clock
from dq_task.server.results.model import Score, Scores, Tally
from dq_task.server.results.summing import catch_up
from dq_task.server.results.visibility import granted_to
from dq_task.server.site import Site
from dq_task.server.values import Paging
from dq_task.store.server_tables.summaries import strands, tallies
from dq_task.store.trends import AnyRow

USUAL_DAYS = 30
MOST_DAYS = 366

_ours = tallies.c
_SUMS = {outcome.value: func.sum(_ours[outcome.value]) for outcome in Outcome}
_COUNTS = tuple(total.label(outcome) for outcome, total in _SUMS.items())
_JUDGED = _SUMS["passed"] + _SUMS["failed"] + _SUMS["error"]


def read_scores(
    site: Site, who: Principal, paging: Paging, days: int = USUAL_DAYS, last_day: date | None = None
) -> Scores:
    """`paging` is for the tables. The days end by default with the newest verdict, or today if that is later still."""
    if not 1 <= days <= MOST_DAYS:
        raise InputError(f"days: should be from 1 to {MOST_DAYS}")
    zone = site.file_config().timezone
    asked = last_day and on_the_clock(datetime.fromordinal(last_day.toordinal()), zone).date()
    is_complete = catch_up(site)

    def read(connection: Connection) -> Scores:
        end = asked or _last_day(connection, who, datetime.now(zone).date())
        span = [end - timedelta(days=back) for back in reversed(range(days))]
        is_wanted = _ours.day.between(span[0], end) & granted_to(connection, who, _ours.areas_key)
        dimensions = _daily(connection, _ours.dimension, is_wanted)
        names = func.min(_ours.datasource).label("datasource"), func.min(_ours.table_name).label("name")
        ranking = select(_ours.table_key, *names).where(is_wanted).group_by(_ours.table_key).having(_JUDGED > 0)
        worst = paging.read(connection, ranking.order_by(_SUMS["passed"] / _JUDGED, *names, _ours.table_key), tuple)
        tables = _daily(connection, _ours.table_key, is_wanted & _ours.table_key.in_([key for key, *_ in worst.items]))
        return Scores(
            days=span,
            overall=_score("", "", [row for rows in dimensions.values() for row in rows], span),
            dimensions=[_score(name, "", rows, span) for name, rows in sorted(dimensions.items())],
            tables=[_score(name, datasource, tables.get(key, []), span) for key, datasource, name in worst.items],
            has_more_tables=worst.has_more,
            is_complete=is_complete,
        )

    return site.transact(read)


def _last_day(connection: Connection, who: Principal, today: date) -> date:
    is_verdict = ~strands.c.is_seed & granted_to(connection, who, strands.c.areas_key)
    newest = connection.scalar(
        select(strands.c.last_time).where(is_verdict).order_by(strands.c.last_time.desc()).limit(1)
    )
    return min(newest.date(), today) if newest else today


def _daily(connection: Connection, key: ColumnElement[str], is_wanted: ColumnElement[bool]) -> dict[str, list[AnyRow]]:
    found: dict[str, list[AnyRow]] = {}
    query = select(key, _ours.day, *_COUNTS).where(is_wanted).group_by(_ours.day, key)
    for row in connection.execute(query.having(_JUDGED + _SUMS["no_baseline"] > 0)):
        found.setdefault(row[0], []).append(row)
    return found


def _score(name: str, datasource: str, rows: list[AnyRow], span: list[date]) -> Score:
    by_day: dict[date, list[AnyRow]] = {day: [] for day in span}
    for row in rows:
        by_day[row.day].append(row)
    return Score(name, datasource, _tally(rows), list(map(_tally, by_day.values())))


def _tally(rows: list[AnyRow]) -> Tally:
    passed, failed, no_baseline, error = (int(sum(getattr(row, outcome) for row in rows)) for outcome in _SUMS)
    judged = passed + failed + error
    # Rounded down, so that 100 means that nothing failed.
    return Tally(passed, failed, no_baseline, error, 1000 * passed // judged / 10 if judged else None)
