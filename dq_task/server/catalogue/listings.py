"""Asks a datasource for its databases and tables."""

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

from dq_application.dialects.database import name_parts
from dq_application.errors import UnsupportedError
from dq_application.job.database import Database
from dq_task.configuration.config import Config
from dq_task.configuration.own_datasource import OwnDatasource
from dq_task.reach.table_names import SQLITE_DATABASE, database_of, has_databases

_DATABASES = {
    "postgresql": "SELECT datname FROM pg_database WHERE NOT datistemplate AND has_database_privilege(oid, 'CONNECT')",
    "sqlserver": "SELECT name FROM sys.databases WHERE HAS_DBACCESS(name) = 1",
    **dict.fromkeys(("trino", "presto"), "SELECT table_catalog || '/' || table_schem FROM system.jdbc.schemas"),
}
# Where a database has schemas: the tables of them all, and the schema that a name may leave out.
_TABLES = {
    "postgresql": (
        "SELECT n.nspname, c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace"
        " WHERE c.relkind IN ('r', 'v', 'm', 'f', 'p') AND n.nspname !~ '^(pg_|information_schema$)'",
        "SELECT current_schema()",
    ),
    "sqlserver": ("SELECT TABLE_SCHEMA, TABLE_NAME FROM INFORMATION_SCHEMA.TABLES", "SELECT SCHEMA_NAME()"),
}


def divided(config: Config, datasource: str) -> Database | None:
    """Its address, if it is of a kind that has databases."""
    place = config.address(datasource, with_password=True)
    return place if isinstance(place, Database) and has_databases(place.kind) else None


def turned_to(config: Config, datasource: str, database: str) -> Config:
    """In which the datasource's own database is this one."""
    place = divided(config, datasource)
    if not (place and database) or place.kind == "sqlite":
        return config
    own = OwnDatasource(replace(place, name=database), config.entries.datasources[datasource])
    return config.including({datasource: own})


def own_database(place: Database) -> str:
    return database_of(place, ["table"])


def database_names(config: Config, datasource: str) -> list[str]:
    place = config.datasource(datasource)
    assert isinstance(place, Database)
    if place.kind == "sqlite":
        return [SQLITE_DATABASE]
    (rows,) = _ask(place, _DATABASES.get(place.kind, "SHOW DATABASES"))
    catalog = place.name.split(".")[:-1] if place.kind in ("starrocks", "doris") else []
    return [".".join([*catalog, str(row[0])]) for row in rows]


def table_names(config: Config, datasource: str) -> list[str]:
    """In the datasource's own database, as a suite's `table` would name them."""
    from dq_task.profiling import connecting

    place = config.datasource(datasource)
    if not isinstance(place, Database):
        return connecting.table_names(config, datasource)
    if place.kind == "kylin":
        raise UnsupportedError("a list of Kylin's tables")
    if place.kind not in _TABLES:
        return [_spelled([name]) for name in connecting.table_names(config, datasource)]
    tables, ((usual, *_),) = _ask(place, *_TABLES[place.kind])
    return [_spelled([name] if schema == usual else [schema, name]) for schema, name in tables]


def name_in_suite(place: Database | None, database: str, table: str) -> str | None:
    """A suite has no key for the database. None for another of PostgreSQL's, which no name leads to."""
    if not (place and database) or place.kind == "sqlite" or database == own_database(place):
        return table
    if place.kind == "postgresql":
        return None
    schema = ["dbo"] if place.kind == "sqlserver" and len(name_parts(table)) == 1 else []
    separator = {"trino": "/", "presto": "/", "starrocks": ".", "doris": "."}.get(place.kind)
    return f"{_spelled([*(database.split(separator) if separator else [database]), *schema])}.{table}"


def _spelled(parts: Sequence[object]) -> str:
    names = map(str, parts)
    return ".".join(name if re.fullmatch(r"\w+", name) else '"' + name.replace('"', '""') + '"' for name in names)


def _ask(place: Database, *queries: str) -> list[list[tuple[object, ...]]]:
    from dq_application.sources.databases.drivers import connect
    from dq_application.sources.databases.source import Source

    with closing(Source(place, connect, datetime.now(UTC))) as source:
        return list(map(source.ask, queries))
