"""A user sees a result only with grants for all of its areas."""

from sqlalchemy import ColumnElement, Connection, select, true

from dq_task.areas import areas_in
from dq_task.server.access.principal import Principal
from dq_task.server.results.summing import IS_WAITING, RESULTS_AT_ONCE
from dq_task.store.server_tables.summaries import area_sets
from dq_task.store.tables import results, runs
from dq_task.store.trends import AnyRow


def may_see(who: Principal, result: AnyRow) -> bool:
    return who.may_read(*areas_in(result.areas))


def visible_to(connection: Connection, who: Principal) -> ColumnElement[bool]:
    """A condition on dq_result, which also knows the areas of results that are too fresh to be summed."""
    if who.is_admin:
        return true()
    fresh = select(results.c.areas_key, results.c.areas).join_from(runs, results).where(IS_WAITING)
    # In this order, so that a run which is summed meanwhile is not missed.
    known = {*connection.execute(fresh.order_by(runs.c.business_time.desc()).limit(RESULTS_AT_ONCE))}
    known.update(connection.execute(select(area_sets)))
    return results.c.areas_key.in_({row.areas_key for row in known if may_see(who, row)})


def granted_to(connection: Connection, who: Principal, areas_key: ColumnElement[str]) -> ColumnElement[bool]:
    """A condition on a summary."""
    if who.is_admin:
        return true()
    return areas_key.in_([row.areas_key for row in connection.execute(select(area_sets)) if may_see(who, row)])
