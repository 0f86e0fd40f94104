"""Results go by a datasource's name, so a deleted one's name may not pass them on to the users of other data."""

from typing import Any

from sqlalchemy import Connection, select

from dq_task.areas import areas_in
from dq_task.server.catalogue import additions
from dq_task.server.catalogue.additions import Kind
from dq_task.server.catalogue.addresses import database_of
from dq_task.server.refusals import ConflictError
from dq_task.server.results.summing import IS_WAITING
from dq_task.server.site import Site
from dq_task.store.server_tables.catalogue import saved_checks
from dq_task.store.server_tables.metrics import metric_origins
from dq_task.store.server_tables.summaries import area_sets
from dq_task.store.tables import results, runs

# Fresh results come first, so that a run which is summed meanwhile is not missed.
_AREAS_IN_USE = (
    select(results.c.areas).join_from(runs, results).where(IS_WAITING),
    *(select(table.c.areas) for table in (area_sets, saved_checks, metric_origins)),
)


def retire_name(site: Site, connection: Connection, name: str, settings: dict[str, Any]) -> None:
    additions.add(connection, Kind.DELETED_DATASOURCE, name, additions.sealed(site, _place(settings)))


def reclaim_name(site: Site, connection: Connection, name: str, settings: dict[str, Any]) -> None:
    if not (row := additions.find(connection, Kind.DELETED_DATASOURCE, name)):
        return
    if (old := additions.settings_of(site, row)) != _place(settings) and _has_records(connection, name):
        raise ConflictError(
            f"name: the results and saved checks of a deleted {name}, at {old}, would pass to this one's users. "
            "Choose another name; or, if its data has only moved, add it at the old address and then change that",
            f"已删除的 {name}（{old}）的结果和检查会被新数据源的用户看到。"
            "请换一个名称；如果只是数据迁移，请先按原地址添加，再修改地址",
        )
    additions.remove(connection, row)


def _place(settings: dict[str, Any]) -> str:
    """With no login."""
    if not settings.get("url"):
        return str(settings["path"])
    database = database_of(settings)
    return f"{database.kind}://{database.address}/{database.name}" if database.host else str(database)


def _has_records(connection: Connection, name: str) -> bool:
    texts = {text for query in _AREAS_IN_USE for text in connection.scalars(query)}
    return any(area.datasource == name for text in texts for area in areas_in(text))
