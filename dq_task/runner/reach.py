"""Which data a check reads."""

from dataclasses import replace

from dq_application.dialects.database import name_parts
from dq_application.job.database import Database
from dq_task.areas import Area
from dq_task.check import Table
from dq_task.config import Config
from dq_task.rules.user_sql import split_name
from dq_task.runner.preparation import Attempt
from dq_task.runner.table_names import database_of, has_databases


def area_of(table: Table, config: Config) -> Area:
    """Where the table is, whatever its filter reads. With an empty name, it gives the area of `table.database`.

    A database is what a form's `src_database` names, and by default the one in the datasource's URL:

    - MySQL, ClickHouse, Hive (in lower case), StarRocks and Doris: the `sales` of `sales.orders`, or `catalog.sales`.
    - PostgreSQL and SQL Server: the database, with all its schemas.
    - Trino and Presto: `catalog/schema`, in lower case.
    - SQLite: always `main`.
    - Files, Oracle, Kylin and any other kind have none, so the area is the whole datasource.

    So it is for a catalogue such as information_schema, and wherever the database cannot be told.
    """
    place, name = _place(table, config), name_parts(table.name)
    # The compiler and the application each split a name, and they differ on odd ones.
    if place is None or name != [part.name for part in split_name(table.name)]:
        return Area(table.datasource)
    return Area(table.datasource, database_of(place, name))


def reach_of(attempt: Attempt) -> frozenset[Area]:
    return frozenset(area_of(check.table, attempt.config) for check in attempt.file.checks)


def _place(table: Table, config: Config) -> Database | None:
    place = config.address(table.datasource)
    if not isinstance(place, Database) or not has_databases(place.kind):
        return None
    return replace(place, name=table.database or place.name)
