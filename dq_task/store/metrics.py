"""Griffin's metric documents: one for each name, time and measure."""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from importlib import import_module
from itertools import accumulate
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, func, select

from dq_task.areas import Area, areas_in, spelled
from dq_task.caller import caller
from dq_task.errors import InputError
from dq_task.results import exact_json
from dq_task.store.rows import microseconds
from dq_task.store.server_tables.metrics import metric_documents, metric_origins
from dq_task.store.tables import NAME_LENGTH
from dq_task.text import digest, printable

MOST_BYTES = 4_000_000
"""Of one document."""
MOST_BYTES_READ = 32_000_000
_DELETED_AT_ONCE = 2000

Document = dict[str, Any]

_documents = metric_documents.c


@dataclass(frozen=True)
class Origin:
    """Who wrote some of a name's documents, and from which data."""

    key: str
    name: str
    areas: frozenset[Area]
    caller: str
    last_tmst: int


class TooLargeError(InputError):
    pass


def name_of(document: Document) -> str:
    return str(document["name"] if "name" in document else document["job_name"])


def exact_float(text: str) -> Decimal | float:
    """For `json.loads`. One with an exponent stays a float, which is written back as briefly."""
    return float(text) if "e" in text.lower() else Decimal(text)


def put_documents(connection: Connection, documents: Iterable[Document], areas: Iterable[Area], by: str = "") -> None:
    """Each takes the place of one with its name, time and measure. `areas` are those that the run read."""
    source = {"areas": spelled(areas), "caller": (by or caller())[:NAME_LENGTH]}
    origins, rows = {}, {}
    for document in documents:
        name, text = name_of(document), exact_json(document)
        if (size := len(text.encode())) > MOST_BYTES:
            raise TooLargeError(f"a metric document of {name} has {size:,} bytes, and the limit is {MOST_BYTES:,}")
        keys = {"origin_key": digest(name, source), "name_key": digest(name)}
        origins[name] = keys | source | {"name": printable(name)[:NAME_LENGTH], "written_at": microseconds()}
        place = {"tmst": document["tmst"], "measure_key": digest(document.get("measure_name"))}
        rows[name, *place.values()] = keys | place | {"size": size, "document": text}
    # Always in one order, so that two writers cannot deadlock.
    _put(connection, metric_origins, [origins[name] for name in sorted(origins)])
    _put(connection, metric_documents, [rows[key] for key in sorted(rows)])


def revised(connection: Connection, document: Document, areas: frozenset[Area]) -> Document:
    """A stream's revision has only the metrics that changed. This adds the others, from the same data."""
    name, tmst = name_of(document), document["tmst"]
    origins = [origin for origin in read_origins(connection, name) if origin.areas == areas]
    earlier = read_documents(connection, name, 1, since=tmst, before=tmst + 1, origins=origins)
    return document | {"value": earlier[0].get("value", {}) | document["value"]} if earlier else document


def read_origins(connection: Connection, name: str | None = None) -> list[Origin]:
    """Those that have documents, the last written first."""
    last = select(func.max(_documents.tmst)).where(_documents.origin_key == metric_origins.c.origin_key)
    query = select(metric_origins, last.scalar_subquery().label("last")).order_by(metric_origins.c.written_at.desc())
    rows = connection.execute(query if name is None else query.where(metric_origins.c.name_key == digest(name)))
    return [
        Origin(row.origin_key, row.name, areas_in(row.areas), row.caller, row.last)
        for row in rows
        if row.last is not None
    ]


def read_documents(
    connection: Connection,
    name: str,
    limit: int,
    offset: int = 0,
    *,
    since: int | None = None,
    before: int | None = None,
    origins: Collection[Origin] | None = None,
    may_cut: bool = False,
) -> list[Document]:
    """The newest first. Past MOST_BYTES_READ it raises TooLargeError, unless it `may_cut` the older ones off."""
    conditions = [_documents.name_key == digest(name)]
    conditions += [] if since is None else [_documents.tmst >= since]
    conditions += [] if before is None else [_documents.tmst < before]
    conditions += [] if origins is None else [_is_from(origins)]
    query = select(_documents.size).where(*conditions).limit(limit).offset(offset)
    query = query.order_by(_documents.tmst.desc(), _documents.measure_key.desc())
    sizes = list(accumulate(connection.scalars(query)))
    if (fitting := sum(size <= MOST_BYTES_READ for size in sizes)) < len(sizes):
        if not may_cut:
            raise TooLargeError(f"these metrics have over {MOST_BYTES_READ:,} bytes, and only {fitting:,} of them fit")
        query = query.limit(fitting)
    texts = connection.scalars(query.with_only_columns(_documents.document))
    return [json.loads(text, parse_float=exact_float) for text in texts]


def has_documents_at(connection: Connection, origins: Collection[Origin], times: Collection[int]) -> bool:
    query = select(_documents.tmst).where(_is_from(origins), _documents.tmst.in_(times))
    return connection.scalar(query.limit(1)) is not None


def delete_documents(connection: Connection, origins: Collection[Origin]) -> int:
    return connection.execute(metric_documents.delete().where(_is_from(origins))).rowcount


def count_documents_before(connection: Connection, tmst: int) -> int:
    return connection.scalar(select(func.count()).where(_documents.tmst < tmst)) or 0


def delete_some_documents_before(connection: Connection, tmst: int) -> int:
    """Says how many."""
    oldest = select(_documents.name_key, _documents.tmst).where(_documents.tmst < tmst)
    found = connection.execute(oldest.order_by(_documents.name_key, _documents.tmst).limit(_DELETED_AT_ONCE)).all()
    return sum(
        connection.execute(
            metric_documents.delete().where(_documents.name_key == key, _documents.tmst <= last)
        ).rowcount
        for key, last in {row.name_key: row.tmst for row in found}.items()
    )


def _is_from(origins: Collection[Origin]) -> ColumnElement[bool]:
    return _documents.origin_key.in_([origin.key for origin in origins])


def _put(connection: Connection, table: Table, rows: Sequence[dict[str, Any]]) -> None:
    if not rows:
        return
    kind, others = connection.dialect.name, [column.name for column in table.c if not column.primary_key]
    insert = import_module(f"sqlalchemy.dialects.{kind}").insert(table)
    if kind == "mysql":
        statement = insert.on_duplicate_key_update({name: insert.inserted[name] for name in others})
    else:
        changes = {name: insert.excluded[name] for name in others}
        statement = insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes)
    connection.execute(statement, rows)
