"""Which data a check reads."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from dq_application.dialects.database import name_parts
from dq_application.errors import InvalidJobError
from dq_application.job.database import Database
from dq_application.job.shards import shard_names
from dq_task.areas import WHOLE, Area
from dq_task.check import Check, CheckFile, Table
from dq_task.compiler.sources import Sources
from dq_task.compiler.views import Views
from dq_task.configuration.config import Config
from dq_task.reach.opaque_sql import opaque_part
from dq_task.reach.table_names import database_of, has_databases, tables_in
from dq_task.rules.measures import BrokenCondition, Query, QueryPair
from dq_task.rules.user_sql import SOURCE_MARK, expression_tree, query_tree, split_name

_MAY_READ_MORE = re.compile(r"\(|from|in\b", re.IGNORECASE)


def area_of(table: Table, config: Config) -> Area:
    """Where the table is, whatever its filter reads. With an empty name, it gives the area of `table.database`.

    A database is what a form's `src_database` names, and by default the one in the datasource's URL:

    - MySQL, ClickHouse, Hive (in lower case), StarRocks and Doris: the `sales` of `sales.orders`, or `catalog.sales`.
    - PostgreSQL and SQL Server: the database, with all its schemas.
    - Trino and Presto: `catalog/schema`, in lower case.
    - SQLite: always `main`.
    - Files, Oracle, Kylin and any other kind have none, so the area is the whole datasource.

    So it is for a catalogue such as information_schema, and wherever the database cannot be told,
    and for shards in several databases.
    """
    first, *others = areas_of(table, config)
    return Area(table.datasource) if others else first


def areas_of(table: Table, config: Config) -> set[Area]:
    """One for each database that its shards are in."""
    try:
        return {_area(replace(table, name=name), config) for name in shard_names(table.name)}
    except InvalidJobError:
        return {Area(table.datasource)}


def _area(table: Table, config: Config) -> Area:
    place, name = _place(table, config), name_parts(table.name)
    # The compiler and the application each split a name, and they differ on odd ones.
    if place is None or name != [part.name for part in split_name(table.name)]:
        return Area(table.datasource)
    return Area(table.datasource, database_of(place, name))


def reach_of(file: CheckFile, config: Config) -> frozenset[Area]:
    return frozenset(area for check in file.checks for area in reach_of_check(check, config))


def reach_of_check(check: Check, config: Config) -> frozenset[Area]:
    """Its tables, and those that its SQL names. It connects to nothing, and never raises."""
    try:
        return frozenset(area for part in _parts(check) for area in _areas(part, config))
    except Exception:  # no run may fail over who can see its results
        return frozenset(Area(table.datasource) for table in tables_of(check))


def tables_of(check: Check) -> list[Table]:
    """Less those that only its SQL names."""
    return [table for part in _parts(check) for table in (part.table, part.target) if table]


def _parts(check: Check) -> list[Check]:
    return [check, *(part for other in (check.counterpart, check.aside) if other for part in _parts(other))]


def _areas(check: Check, config: Config) -> Iterator[Area]:
    for table in filter(None, (check.table, check.target)):
        yield from areas_of(table, config)
        if table.database:  # the session opens there, wherever the table is
            yield area_of(replace(table, name=""), config)
        yield from _named_in(table.filter, table, check, config)
    match check.measure:
        case BrokenCondition(sql):
            yield from _named_in(sql, check.table, check, config)
        case Query() as query:
            yield from _named_in(query, check.table, check, config)
        case QueryPair(actual, expected):
            yield from _named_in(actual, check.table, check, config)
            yield from _named_in(expected, check.target or check.table, check, config)


def _named_in(part: str | Query, home: Table, check: Check, config: Config) -> list[Area]:
    """`part` is a condition or a query. The SQL of rules, fixed values and lists can name no table."""
    sql = part.sql if isinstance(part, Query) else part
    if not _MAY_READ_MORE.search(sql) or (place := _place(home, config)) is None:
        return []
    if not home.own_sql:
        return [area for table in _Noting(config).tables_in(part, home, check) for area in areas_of(table, config)]
    tree = (query_tree if isinstance(part, Query) else expression_tree)(sql, place.kind)
    if opaque_part(sql, tree, place.kind):
        return [Area(home.datasource, WHOLE)]
    names = (name for name in tables_in(tree, place.kind) if name != [SOURCE_MARK])
    return [Area(home.datasource, database_of(place, name)) for name in names]


class _Noting(Sources):
    """Has the compiler itself resolve the names in Spark SQL."""

    def __init__(self, config: Config) -> None:
        super().__init__(config, Views())
        self._noted: list[Table] = []

    def tables_in(self, part: str | Query, home: Table, check: Check) -> list[Table]:
        if isinstance(part, Query):
            self.query_view(part, home, check)
        else:
            self.holds(part, home, check)
        return self._noted

    def view(self, table: Table, hidden: Collection[str] = ()) -> str:
        self._noted.append(table)
        return "noted"


def _place(table: Table, config: Config) -> Database | None:
    """None where only the whole datasource can be granted."""
    place = config.address(table.datasource)
    if not isinstance(place, Database) or not has_databases(place.kind):
        return None
    return replace(place, name=table.database or place.name)
