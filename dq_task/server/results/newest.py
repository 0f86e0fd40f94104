"""Finds the newest results that match, with work that does not grow with the length of history.

Grants and filters pick strands. Each strand is one range of an index, and the heads of those ranges are merged.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, bindparam, select

from dq_task.store.server_tables.summaries import strands
from dq_task.store.tables import results
from dq_task.store.trends import RECORDED, AnyRow

_ours = results.c
# Hidden from PostgreSQL's planner, which takes a short span for an empty one and reads all of it for each strand.
_SINCE = select(bindparam("since", type_=_ours.business_time.type)).scalar_subquery()
_PLACES = (
    select(_ours.business_time, _ours.recency, _ours.run_id, _ours.check_number)
    .where(_ours.business_time >= _SINCE, _ours.business_time < bindparam("until"))
    .order_by(_ours.business_time.desc(), _ours.recency.desc())
    .limit(bindparam("most"))
)
_PLACES_IN_STRAND = _PLACES.where(_ours.strand_key == bindparam("strand"))


@dataclass(frozen=True)
class Span:
    """Of business times. `until` is not part of it."""

    since: datetime = datetime(1000, 1, 1)
    until: datetime = datetime(9999, 12, 31)


def newest_places(connection: Connection, picks: Sequence[ColumnElement[bool]], span: Span, most: int) -> list[AnyRow]:
    """`picks` are conditions on strands."""
    bounds = {"since": span.since, "until": span.until, "most": most}
    if not picks:
        return list(connection.execute(_PLACES, bounds))
    found: list[AnyRow] = []
    for strand in _strands(connection, picks, span, most):
        if len(found) == most:
            if (strand.last_time, strand.last_recency) < found[-1][:2]:
                break
            bounds["since"] = found[-1].business_time
        found += connection.execute(_PLACES_IN_STRAND, bounds | {"strand": strand.strand_key})
        found = sorted(found, key=tuple, reverse=True)[:most]
    return found


def results_at(connection: Connection, places: Sequence[AnyRow]) -> list[AnyRow]:
    """In the same order. SQLite would use no index for a list of pairs."""
    keys = (column.in_({place._mapping[column] for place in places}) for column in (_ours.run_id, _ours.check_number))
    query = RECORDED.where(*keys, _ours.recency.in_([place.recency for place in places]))
    found = {(row.run_id, row.check_number): row for row in connection.execute(query)}
    return [row for place in places if (row := found.get((place.run_id, place.check_number)))]


def _strands(connection: Connection, picks: Sequence[ColumnElement[bool]], span: Span, most: int) -> list[AnyRow]:
    """By their ends, the latest first. Of those that end within the span, only `most` can have a part."""
    first, last, recency = strands.c.first_time, strands.c.last_time, strands.c.last_recency
    query = select(strands.c.strand_key, last, recency).where(*picks).order_by(last.desc(), recency.desc())
    going_on = connection.execute(query.where(first < span.until, last >= span.until)).all()
    return [*going_on, *connection.execute(query.where(last >= span.since, last < span.until).limit(most))]
