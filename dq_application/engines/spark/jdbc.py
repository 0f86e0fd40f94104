"""Reads a fetch's rows on Spark's executors, a large table in several ranges of its key at once."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from dq_application.algebra.building import wrapped
from dq_application.algebra.expressions import Aggregate, Column
from dq_application.algebra.relations import Group, Relation, Scan, Select
from dq_application.errors import InvalidJobError
from dq_application.planner.steps import Fetch
from dq_application.sources.databases.source import Source

if TYPE_CHECKING:
    from dq_application.engines.spark.executor_queries import ExecutorQueries
    from dq_application.sources.databases.jdbc import JdbcDrivers

ROWS_IN_A_RANGE = 250_000
_KEY = "dq_range_key"
_FETCH_ROWS = 10_000
_REPLACED_OPTIONS = ("query", "prepareQuery", "partitionColumn", "lowerBound", "upperBound", "numPartitions")


def read_jdbc(
    session: Any, drivers: JdbcDrivers, source: Source, step: Fetch, own: Mapping[str, str], queries: ExecutorQueries
) -> Any:
    """`own` holds the options that the job's reader gives."""
    own = {**{key: value for key, value in source.database.parameters if key in _REPLACED_OPTIONS}, **own}
    login, (query, ranges) = drivers.login(source.database, read_only=True), _in_ranges(source, step.relation, own)
    options = {
        "fetchsize": str(_FETCH_ROWS),
        **{key: value for key, value in {**login.properties, **own}.items() if key not in _REPLACED_OPTIONS},
        "driver": login.driver,
        "customSchema": ", ".join(f"{column.name} {column.type}" for column in query.outputs),
        # Spark would let the database compare text by its collation.
        "pushDownPredicate": "false",
    }
    options.pop("sessionInitStatement", None)
    bounds = queries.options_for(source)
    mark = f"/* {queries.mark} */ " * (source.database.kind == "mysql")
    table = f"({mark}{source.dialect.query(query)}) fetched"
    source.close_idle()
    return session.read.jdbc(login.url, table, predicates=ranges or None, properties=bounds | options).drop(_KEY)


def _in_ranges(source: Source, query: Relation, own: Mapping[str, str]) -> tuple[Relation, list[str]]:
    """`query` with its key as one more column, and conditions of which each row meets exactly one."""
    if not isinstance(query, Select) or not query.is_plain or not isinstance(scan := query.source, Scan):
        return query, []
    key = _key(scan, own.get("partitionColumn", ""))
    count = min(_range_count(scan, own.get("numPartitions", "")), source.limits.connections)  # each has its own
    if key is None or count < 2:
        return query, []
    # Without the filter, these are just the two ends of an index.
    ends = Group(
        replace(scan, own_filter=""), (), tuple((op, Aggregate(op, (key,), key.type)) for op in ("min", "max"))
    )
    ((low, high),) = source.ask(source.dialect.query(wrapped("encode", ends)))
    if low is None:
        return query, []
    cuts = sorted({int(low) + (int(high) - int(low)) * number // count for number in range(1, count)})
    name = source.dialect.identifier(_KEY)
    ranges = [
        f"{name} <= {cuts[0]} OR {name} IS NULL",
        *(f"{name} > {start} AND {name} <= {end}" for start, end in zip(cuts, cuts[1:])),
        f"{name} > {cuts[-1]}",
    ]
    return replace(query, columns=(*query.columns, (_KEY, key))), ranges


def _key(scan: Scan, named: str) -> Column | None:
    fields = (field for field in scan.fields if (field.name.lower() == named.lower() if named else field.unique))
    return next((Column(field.name, field.type) for field in fields if field.type.is_integer), None)


def _range_count(scan: Scan, given: str) -> int:
    if given and not given.isdecimal():
        raise InvalidJobError("jdbc.numPartitions must be a whole number")
    return int(given) if given else (scan.estimated_rows or 0) // ROWS_IN_A_RANGE
