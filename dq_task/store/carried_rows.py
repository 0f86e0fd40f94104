"""Brings rows of the two result tables over from a scheduler's database, each of them once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Table, select

from dq_task.store.rows import insert_all, naive
from dq_task.store.tables import upstream_history, upstream_results, versions

Row = dict[str, Any]

_PAGE = 5000
# Ids are given anew. Values and verdicts take no part, since someone may have corrected one.
_IDENTITY = {
    upstream_results: ("task_instance_id", "process_instance_id", "rule_name", "create_time"),
    upstream_history: ("task_instance_id", "unique_code", "statistics_name", "data_time", "create_time"),
}
_JUDGED_LATER = ("state", "user_id", "process_definition_id", "update_time")


@dataclass(frozen=True)
class Past:
    """Each list is in the order recorded."""

    results: Sequence[Row] = ()
    history: Sequence[Row] = ()


def all_rows(connection: Connection, table: Table) -> Iterator[Row]:
    """A page at a time, so that no query runs long. Times are in whole seconds, which every store keeps."""
    query = select(table).order_by(table.c.id).limit(_PAGE)
    page = connection.execute(query).all()
    while page:
        for row in page:
            yield {key: naive(value) if isinstance(value, datetime) else value for key, value in row._asdict().items()}
        page = connection.execute(query.where(table.c.id > page[-1].id)).all()


def carry(connection: Connection, past: Past) -> int:
    """How many rows the store lacked. The caller holds the transaction, and has read nothing in it yet."""
    connection.execute(select(versions).with_for_update())  # else two migrations at once would both add a row
    return _carry(connection, upstream_results, past.results) + _carry(connection, upstream_history, past.history)


def _carry(connection: Connection, table: Table, rows: Sequence[Row]) -> int:
    def identity(row: Row) -> tuple[Any, ...]:
        return tuple(row[column] for column in _IDENTITY[table])

    lacking: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
    for row in rows:
        lacking[identity(row)].append(row)
    for stored in all_rows(connection, table) if rows else ():
        if twins := lacking.get(identity(stored)):
            row = twins.pop(0)
            if row.get("state") and not stored["state"]:  # it was copied before the master had judged it
                verdict = {column: row[column] for column in _JUDGED_LATER}
                connection.execute(table.update().where(table.c.id == stored["id"]).values(verdict))
    new = sorted((row for twins in lacking.values() for row in twins), key=lambda row: row["id"])
    for start in range(0, len(new), _PAGE):
        insert_all(connection, table, [_without_id(row) for row in new[start : start + _PAGE]])
    return len(new)


def _without_id(row: Row) -> Row:
    return {column: value for column, value in row.items() if column != "id"}
