"""The list of results."""

from dataclasses import dataclass
from datetime import datetime, tzinfo

from sqlalchemy import ColumnElement, Connection, Table

from dq_task.errors import InputError
from dq_task.results import Outcome
from dq_task.server.access.principal import Principal
from dq_task.server.results.model import Result
from dq_task.server.results.newest import Span, newest_places, results_at
from dq_task.server.results.reading import result_of
from dq_task.server.results.summing import catch_up
from dq_task.server.results.visibility import granted_to, may_see
from dq_task.server.site import Site
from dq_task.server.values import Page, Paging
from dq_task.store.rows import naive
from dq_task.store.server_tables.summaries import strands
from dq_task.store.tables import results
from dq_task.store.trends import RECORDED

DEEPEST = 10_000
LONGEST_FILTER = 1000

_YEARS = range(1900, 3000)


@dataclass(frozen=True)
class ResultFilter:
    """What is left out matches anything."""

    datasource: str | None = None
    table: str | None = None
    outcome: Outcome | None = None
    run_id: str | None = None
    check_key: str | None = None
    name: str | None = None
    """A part of the check's name, in any letter case."""
    since: datetime | None = None
    until: datetime | None = None
    """The first business time that is left out."""


def list_results(site: Site, who: Principal, paging: Paging, wanted: ResultFilter) -> Page[Result]:
    """The latest business time first, and then the latest run. A run's checks are in their order."""
    if any(isinstance(value, str) and len(value) > LONGEST_FILTER for value in vars(wanted).values()):
        raise InputError(f"a filter may have at most {LONGEST_FILTER:,} characters")
    zone = site.file_config().timezone
    span = Span(**{end: on_the_clock(time, zone) for end in ("since", "until") if (time := getattr(wanted, end))})
    if wanted.run_id:
        return site.transact(lambda connection: _of_one_run(connection, who, paging, wanted, span))
    if paging.offset >= DEEPEST:
        raise InputError(f"pages end after {DEEPEST:,} results; give `until` to see older ones")
    catch_up(site)

    def read(connection: Connection) -> Page[Result]:
        picks = _matches(strands, wanted)
        if wanted.name:
            picks.append(strands.c.folded_name.contains(wanted.name.casefold(), autoescape=True))
        if not who.is_admin:
            picks.append(granted_to(connection, who, strands.c.areas_key))
        page = paging.of(newest_places(connection, picks, span, paging.offset + paging.size + 1))
        return Page(list(map(result_of, results_at(connection, page.items))), page.page, page.size, page.has_more)

    return site.transact(read)


def on_the_clock(time: datetime, zone: tzinfo) -> datetime:
    """As business times are recorded."""
    if time.year not in _YEARS:
        raise InputError(f"a time should be in the years {_YEARS[0]} to {_YEARS[-1]}")
    return naive(time.astimezone(zone) if time.tzinfo else time)


def _of_one_run(
    connection: Connection, who: Principal, paging: Paging, wanted: ResultFilter, span: Span
) -> Page[Result]:
    query = RECORDED.where(results.c.run_id == wanted.run_id, *_matches(results, wanted))
    name = (wanted.name or "").casefold()
    return paging.of(
        [
            result_of(row)
            for row in connection.execute(query.order_by(results.c.check_number))
            if may_see(who, row) and span.since <= row.business_time < span.until and name in row.name.casefold()
        ]
    )


def _matches(table: Table, wanted: ResultFilter) -> list[ColumnElement[bool]]:
    given = {
        "datasource": wanted.datasource,
        "table_name": wanted.table,
        "outcome": wanted.outcome and str(wanted.outcome),
        "check_key": wanted.check_key,
    }
    return [table.c[column] == value for column, value in given.items() if value]
