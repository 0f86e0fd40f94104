"""The form's lists: datasource, database, table and column, each filled from the one before."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from dq_task.check import Table
from dq_task.errors import InputError, UnreadableError
from dq_task.reach.checks import area_of
from dq_task.server.access.principal import Principal
from dq_task.server.catalogue import browsing
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.faults import explained
from dq_task.server.page.drafts.draft import KEY
from dq_task.server.refusals import RefusalError
from dq_task.server.running.runs import Runs
from dq_task.server.site import Site
from dq_task.server.values import Paging
from dq_task.text import Phrase

MOST_TABLES = 5000
WAS = "was_"
"""Goes before a hidden field that holds what a list was drawn with."""

_CHAIN = ("datasource", "database", "table")
_OUT_OF_REACH = Phrase(
    "A check reads only the database in this datasource's URL. An admin can add a datasource for this one.",
    "检查只能读取该数据源地址中的数据库，请管理员为这个数据库另建数据源。",
)


@dataclass
class Choices:
    database: str = ""
    databases: list[str] = field(default_factory=list)
    tables: dict[str, str] | None = field(default_factory=dict)
    """A suite's name for each, and its own. None if the user has to type one."""
    columns: list[browsing.ColumnDescription] | None = field(default_factory=list)
    trouble: Phrase | None = None


def without_stale(typed: Mapping[str, str]) -> dict[str, str]:
    """Less what was picked from a list that an earlier choice has replaced."""
    stale = set()
    for side, column in (("", f"{KEY}column"), ("target_", f"{KEY}target.column")):
        chain = [side + name for name in _CHAIN]
        for position, name in enumerate(chain, 1):
            if (was := typed.get(WAS + name)) and was != typed.get(name):
                stale |= {*chain[position:], column, f"{side}group_by"}
    return {name: text for name, text in typed.items() if name not in stale}


def choices_for(site: Site, runs: Runs, who: Principal, datasource: str, database: str, table: str) -> Choices:
    """What cannot be listed can still be typed."""
    if not datasource:
        return Choices()
    found = Choices(database, tables=None, columns=None)
    try:
        databases = browsing.list_databases(site, runs, who, datasource)
        found.databases = [each.name for each in sorted(databases, key=lambda each: not each.is_default)]
        wanted = database or _database_of(site, datasource, table)
        found.database = wanted if wanted in found.databases else next(iter(found.databases), "")
        page = browsing.list_tables(site, runs, who, datasource, found.database, Paging(size=MOST_TABLES))
        tables = {each.in_suite: each.name for each in page.items if each.in_suite}
        found.tables = None if page.has_more else tables
        found.trouble = _OUT_OF_REACH if page.items and not tables else None
        found.columns = browsing.list_columns(site, runs, who, datasource, "", table) if table else []
    except (RefusalError, InputError, UnreadableError) as error:
        found.trouble = explained(error)[1]
    return found


def _database_of(site: Site, datasource: str, table: str) -> str:
    with suppress(InputError, ValueError):
        return table and area_of(Table(datasource, table), current_config(site)).database
    return ""
