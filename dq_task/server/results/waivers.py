"""Waivers, as `dq waive` gives them, for users who may see the check."""

from datetime import datetime
from typing import Annotated

from pydantic import StringConstraints
from sqlalchemy import Connection

from dq_task.errors import InputError
from dq_task.operations.waiving import announce, new_waiver
from dq_task.results import Outcome, PastResult, Waiver
from dq_task.server.access.audit import audit
from dq_task.server.access.principal import Principal
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.refusals import ConflictError, ForbiddenError
from dq_task.server.results.failing import LATEST
from dq_task.server.results.listing import on_the_clock
from dq_task.server.results.model import WaivedCheck
from dq_task.server.results.reading import result_of, result_row
from dq_task.server.results.summing import catch_up
from dq_task.server.results.visibility import granted_to, may_see
from dq_task.server.site import Site
from dq_task.server.values import Form, Page, Paging
from dq_task.store.past_results import results_of_check
from dq_task.store.server_tables.summaries import standings
from dq_task.store.waivers import add_waiver, waivers_in_force


class WaiverEnd(Form):
    reason: Annotated[str, StringConstraints(max_length=1000)]


class WaiverForm(WaiverEnd):
    until: datetime
    """Without an offset, it is in the configured time zone."""


def list_waivers(site: Site, who: Principal, paging: Paging) -> Page[WaivedCheck]:
    """Those in force, the first to expire first."""
    zone = site.file_config().timezone
    catch_up(site)

    def read(connection: Connection) -> list[WaivedCheck]:
        waived = waivers_in_force(connection, zone)
        query = LATEST.where(standings.c.check_key.in_(waived), granted_to(connection, who, standings.c.areas_key))
        return [WaivedCheck(result_of(row), waived[row.check_key].waiver) for row in connection.execute(query)]

    return paging.of(sorted(site.transact(read), key=lambda each: (each.waiver.until, each.result.check_key)))


def waive(site: Site, who: Principal, run_id: str, check_number: int, form: WaiverForm) -> Waiver:
    """The check of this failed result. It replaces the waiver that the check has."""
    zone = site.file_config().timezone
    until = on_the_clock(form.until, zone).replace(tzinfo=zone)
    return _record(site, who, run_id, check_number, form.reason, until)


def end_waiver(site: Site, who: Principal, run_id: str, check_number: int, form: WaiverEnd) -> None:
    """That of the check of this result."""
    _record(site, who, run_id, check_number, form.reason, None)


def _record(site: Site, who: Principal, run_id: str, check_number: int, reason: str, until: datetime | None) -> Waiver:
    config = current_config(site)
    waiver = new_waiver(config, reason, until, who.name)
    catch_up(site)

    def record(connection: Connection) -> PastResult:
        row = result_row(connection, who, run_id, check_number)
        latest = connection.execute(LATEST.where(standings.c.check_key == row.check_key)).first()
        if latest and not may_see(who, latest):
            raise ForbiddenError(
                "the check now reads data that you have no grant for", "该检查现在读取的数据你没有授权"
            )
        if until and row.outcome != Outcome.FAILED:
            raise ConflictError("only a result that failed can be waived", "只能豁免检查失败的结果")
        if not until and row.check_key not in waivers_in_force(connection, config.timezone):
            raise ConflictError(f"{row.name} is not waived", f"{row.name} 未被豁免")
        if not (
            found := [each for each in results_of_check(connection, row.name, run_id) if each.key == row.check_key]
        ):
            raise InputError("this result was only seeded; name one that was judged")
        add_waiver(connection, found[0], waiver)
        term = f"until {until.isoformat()}" if until else "ended"
        subject = f"{row.name}, of {row.run_name} on {row.scope}, {term}: {waiver.reason}"
        audit(connection, who, "waiver.create" if until else "waiver.end", subject)
        return found[0]

    announce(config, site.transact(record), waiver, is_ended=until is None)
    return waiver
