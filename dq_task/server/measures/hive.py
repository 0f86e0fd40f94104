"""Hive's metadata as Griffin's service gives it, from the datasource that dq.yaml's `griffin.hive` names."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from typing import Any

from sqlglot import exp

from dq_application.job.database import Database
from dq_task.areas import Area
from dq_task.configuration.config import Config
from dq_task.errors import InputError
from dq_task.server.access.principal import Principal
from dq_task.server.catalogue import browsing
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.catalogue.listings import divided
from dq_task.server.catalogue.looking import looked
from dq_task.server.refusals import ConflictError
from dq_task.server.rows import no_such
from dq_task.server.running.runs import Runs
from dq_task.server.site import Site
from dq_task.server.values import Paging
from dq_task.text import Phrase

Table = dict[str, Any]

MOST_DESCRIBED = 500
"""Tables in one answer, since each costs a query."""

_SECONDS = 120
_DATABASE, _TABLE = Phrase("database", "数据库"), Phrase("table", "表")
_ONLY_DATABASE = "default"
"""Of a datasource that has none, such as a folder."""


def database_names(site: Site, runs: Runs, who: Principal) -> list[str]:
    datasource, config = _datasource(site), current_config(site)
    if not who.may_see(datasource):
        return []
    names = [database.name for database in browsing.list_databases(site, runs, who, datasource)]
    return names if divided(config, datasource) else [_ONLY_DATABASE] * who.may_read(Area(datasource))


def table_names(site: Site, runs: Runs, who: Principal, database: str) -> list[str]:
    if not who.may_see(datasource := _datasource(site)):  # nor may they learn its name
        raise no_such(_DATABASE, database)
    page = browsing.list_tables(site, runs, who, datasource, database, Paging(1, sys.maxsize))
    return [each.name for each in page.items]


def all_table_names(site: Site, runs: Runs, who: Principal) -> dict[str, list[str]]:
    return {database: table_names(site, runs, who, database) for database in database_names(site, runs, who)}


def table(site: Site, runs: Runs, who: Principal, database: str, name: str) -> Table:
    found = [each for each in table_names(site, runs, who, database) if each.lower() == name.lower()]
    if not found:
        raise no_such(_TABLE, name)
    return _described(site, runs, who, {database: [name] if name in found else found[:1]})[database][0]


def tables(site: Site, runs: Runs, who: Principal, database: str) -> list[Table]:
    return _described(site, runs, who, {database: table_names(site, runs, who, database)})[database]


def all_tables(site: Site, runs: Runs, who: Principal) -> dict[str, list[Table]]:
    return _described(site, runs, who, all_table_names(site, runs, who))


def _datasource(site: Site) -> str:
    config = current_config(site)
    if (name := config.entries.griffin.hive) not in config.datasource_names:
        raise ConflictError(
            "there is no Hive to describe: set griffin.hive in dq.yaml to a datasource's name",
            "没有可供查询的 Hive：请在 dq.yaml 中将 griffin.hive 设为某个数据源的名称",
        )
    return name


def _described(site: Site, runs: Runs, who: Principal, names: dict[str, list[str]]) -> dict[str, list[Table]]:
    if (count := sum(map(len, names.values()))) > MOST_DESCRIBED:
        raise InputError(
            f"that would describe {count:,} tables, and the limit is {MOST_DESCRIBED}: "
            "list them with dbs/tables/names, and ask for each"
        )
    return {database: _tables(site, runs, who, database, own) if own else [] for database, own in names.items()}


def _tables(site: Site, runs: Runs, who: Principal, database: str, names: list[str]) -> list[Table]:
    """`names` are from a listing of the database, so it is granted."""
    config, datasource, _ = browsing.opened(site, who, _datasource(site), database)
    if (place := divided(config, datasource)) and place.kind == "hive":
        look = partial(_from_hive, config, datasource, database, names)
        return runs.call(looked, who, config, datasource, look, seconds=_SECONDS)
    columns = {name: browsing.list_columns(site, runs, who, datasource, database, name) for name in names}
    return [_shaped(database, name, {each.name: each.type for each in own}) for name, own in columns.items()]


def _from_hive(config: Config, datasource: str, database: str, names: list[str]) -> list[Table]:
    """In a worker. Only Hive's own description tells partition columns from the others."""
    from dq_application.dialects.hive_catalogue import describe_table
    from dq_application.sources.databases.drivers import connect
    from dq_application.sources.databases.source import Source

    place, shaped = config.datasource(datasource), []
    assert isinstance(place, Database)
    with closing(Source(place, connect, datetime.now(UTC))) as source:
        for name in names:
            description = describe_table(source.ask, exp.table_(name, database or None, quoted=True).sql("hive"))
            types = {field.name: field.declared for field in description.fields}
            shaped.append(_shaped(database, name, types, description.partition_columns))
    return shaped


def _shaped(database: str, name: str, types: Mapping[str, str], partition_columns: Sequence[str] = ()) -> Table:
    """The metastore's own object, which lists partition columns apart from the others."""
    fields = {column: {"name": column, "type": type_, "comment": None} for column, type_ in types.items()}
    keys = [fields.pop(column) for column in partition_columns if column in fields]
    storage = {"cols": list(fields.values()), "location": ""}
    return {"tableName": name, "dbName": database, "sd": storage, "partitionKeys": keys, "parameters": {}}
