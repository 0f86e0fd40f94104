"""One result, and its check's history."""

import json
from datetime import UTC, timedelta
from decimal import Decimal

from sqlalchemy import Connection, select

from dq_task.server.access.principal import Principal
from dq_task.server.results.model import Result, ResultDetail, Statement
from dq_task.server.results.newest import Span, newest_places, results_at
from dq_task.server.results.summing import catch_up
from dq_task.server.results.visibility import granted_to, may_see
from dq_task.server.rows import no_such
from dq_task.server.site import Site
from dq_task.store.exclusions import read_omissions
from dq_task.store.server_tables.summaries import strands
from dq_task.store.tables import result_statements, results, runs, statements
from dq_task.store.trends import RECORDED, AnyRow, Trend, point_of, trend_of
from dq_task.store.waivers import waivers_in_force
from dq_task.text import Phrase

USUAL_POINTS = 90


def read_result(site: Site, who: Principal, run_id: str, check_number: int) -> ResultDetail:
    zone = site.file_config().timezone

    def read(connection: Connection) -> ResultDetail:
        row = result_row(connection, who, run_id, check_number)
        run = connection.execute(select(runs).where(runs.c.id == run_id)).one()
        waived = waivers_in_force(connection, zone).get(row.check_key)
        return ResultDetail(
            result=result_of(row),
            definition=json.loads(row.definition, parse_float=Decimal),
            statements=_statements(connection, who, row),
            caller=run.caller,
            engine=run.engine,
            version=run.version,
            time_zone=run.time_zone,
            owner=row.owner,
            waived_then=row.waiver,
            waiver=waived.waiver if waived else None,
        )

    return site.transact(read)


def read_trend(site: Site, who: Principal, run_id: str, check_number: int, most: int = USUAL_POINTS) -> Trend:
    """The check's last results up to this one's business time. Draw it with `lay_out(trend.standing)`."""
    holidays = site.file_config().entries.holidays
    catch_up(site)

    def read(connection: Connection) -> Trend:
        row = result_row(connection, who, run_id, check_number)
        picks = [strands.c.check_key == row.check_key, granted_to(connection, who, strands.c.areas_key)]
        span = Span(until=row.business_time + timedelta(seconds=1))
        rows = {row, *results_at(connection, newest_places(connection, picks, span, most))}
        oldest_first = sorted(rows, key=lambda each: (each.business_time, each.recency))
        return trend_of(oldest_first, read_omissions(connection, holidays))

    return site.transact(read)


def result_row(connection: Connection, who: Principal, run_id: str, check_number: int) -> AnyRow:
    row = connection.execute(RECORDED.where(results.c.run_id == run_id, results.c.check_number == check_number)).first()
    if row is None or not may_see(who, row):
        raise no_such(Phrase("result", "结果"), f"{run_id}/{check_number}")
    return row


def result_of(row: AnyRow) -> Result:
    """Of a row of RECORDED."""
    point = point_of(row, None)
    return Result(
        run_id=row.run_id,
        check_number=row.check_number,
        check_key=row.check_key,
        run_name=row.run_name,
        name=row.name,
        datasource=row.datasource,
        table=row.table_name,
        scope=row.scope,
        dimension=row.dimension,
        time=point.time,
        recorded_at=row.finished_at.replace(tzinfo=UTC),
        outcome=point.outcome,
        label=point.label,
        blocking=row.blocking,
        actual=point.actual,
        expected=point.expected,
        band_low=point.band[0],
        band_high=point.band[1],
        rows_checked=row.rows_checked,
        message=row.message,
        chinese_message=row.chinese_message or row.message,
        has_error_rows=bool(row.error_rows),
        error_row_count=row.error_row_count,
        error_rows_capped=row.error_rows_capped,
    )


def _statements(connection: Connection, who: Principal, row: AnyRow) -> list[Statement]:
    links, number = result_statements.c, statements.c.statement_number
    is_served = (results.c.run_id == links.run_id) & (results.c.check_number == links.check_number)
    served = select(links.statement_number, results.c.areas_key, results.c.areas).join_from(
        result_statements, results, is_served
    )
    readers = connection.execute(served.where(links.run_id == row.run_id).distinct())
    withheld = {reader.statement_number for reader in readers if not may_see(who, reader)}
    own = select(links.statement_number).where(links.run_id == row.run_id, links.check_number == row.check_number)
    query = select(statements).where(statements.c.run_id == row.run_id, number.in_(own)).order_by(number)
    return [
        Statement(each.place, None if each.statement_number in withheld else each.sql_text)
        for each in connection.execute(query)
    ]
