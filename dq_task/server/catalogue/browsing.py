"""A datasource's databases, tables and columns, as far as they are granted."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from dq_task.areas import WHOLE, Area
from dq_task.check import Table
from dq_task.configuration.config import Config
from dq_task.errors import InputError
from dq_task.profiling.quoting import has_placeholder
from dq_task.reach.checks import area_of
from dq_task.server.access.connections import is_plain_database_name
from dq_task.server.access.principal import Principal
from dq_task.server.catalogue import listings
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.catalogue.datasources import Key, name_of
from dq_task.server.catalogue.looking import admit_table, looked
from dq_task.server.running.runs import Runs
from dq_task.server.site import Site
from dq_task.server.values import Page, Paging

SECONDS = 30
LONGEST_NAME = 1000


@dataclass(frozen=True)
class DatabaseName:
    name: str
    is_default: bool
    """The one in the datasource's URL."""


@dataclass(frozen=True)
class TableName:
    name: str
    """Within its database, as a task form gives it."""
    in_suite: str | None
    """As a suite's `table` gives it. None if no suite can reach that database through this datasource."""


@dataclass(frozen=True)
class ColumnDescription:
    name: str
    type: str
    """Spark's name for it."""
    kind: str
    """integer, number, date, timestamp, boolean, text or other"""
    sensitive: bool


def list_databases(site: Site, runs: Runs, who: Principal, key: Key) -> list[DatabaseName]:
    """None for files, Oracle and Kylin, which are granted and browsed as a whole."""
    config = current_config(site)
    datasource = name_of(config, who, key)
    if not (place := listings.divided(config, datasource)):
        return []
    look = partial(listings.database_names, config, datasource)
    names = runs.call(looked, who, config, datasource, look, seconds=SECONDS)
    # A server's own catalogues count as the whole datasource.
    databases = {listings.own_database(replace(place, name=name)) for name in names} - {WHOLE}
    granted = (name for name in sorted(databases) if who.may_read(Area(datasource, name)))
    return [DatabaseName(name, name == listings.own_database(place)) for name in granted]


def list_tables(
    site: Site, runs: Runs, who: Principal, key: Key, database: str, paging: Paging, search: str = ""
) -> Page[TableName]:
    """With no `database`, those of the datasource's own."""
    config, datasource, database = opened(site, who, key, database)
    who.require(area_of(Table(datasource, "", database), config))
    look = partial(listings.table_names, listings.turned_to(config, datasource, database), datasource)
    names = runs.call(looked, who, config, datasource, look, seconds=SECONDS)
    page = paging.of(sorted((name for name in names if search.lower() in name.lower()), key=str.lower))
    place = listings.divided(config, datasource)
    tables = [TableName(name, listings.name_in_suite(place, database, name)) for name in page.items]
    return Page(tables, page.page, page.size, page.has_more)


def list_columns(
    site: Site, runs: Runs, who: Principal, key: Key, database: str, table: str
) -> list[ColumnDescription]:
    config, datasource, database = opened(site, who, key, database, table)
    who.require(area_of(Table(datasource, table, database), config))
    look = partial(_columns, who, config, Table(datasource, table, database))
    return runs.call(looked, who, config, datasource, look, seconds=SECONDS)


def opened(site: Site, who: Principal, key: Key, database: str, table: str = "") -> tuple[Config, str, str]:
    """The configuration, the datasource's name, and the database if the datasource has such things."""
    config = current_config(site)
    datasource = name_of(config, who, key)
    if max(len(database), len(table)) > LONGEST_NAME:
        raise InputError(f"a name may have {LONGEST_NAME:,} characters")
    if has_placeholder(table):  # once filled, it might name a table in another database
        raise InputError("table: give its name, with no placeholder")
    if database == WHOLE or not listings.divided(config, datasource):
        return config, datasource, ""
    if not is_plain_database_name(database):
        raise InputError("database: its name may have only letters, digits, spaces and any of _ $ # @ . / -")
    return config, datasource, database


def _columns(who: Principal, config: Config, table: Table) -> list[ColumnDescription]:
    from dq_task.profiling.model import Kind
    from dq_task.profiling.subject import Subject

    datasource, now = table.datasource, datetime.now(config.timezone)
    if in_suite := listings.name_in_suite(listings.divided(config, datasource), table.database, table.name):
        admit_table(who, config, datasource, in_suite, "", now)
    turned = listings.turned_to(config, datasource, table.database)
    subject = Subject(turned, now, datasource, table.name, engine="embedded")
    return [
        ColumnDescription(name, type_, Kind.of(type_).value, subject.is_sensitive(name))
        for name, type_ in subject.column_types().items()
    ]
