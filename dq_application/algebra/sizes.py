"""Refuses short SQL that is huge once written out, as when each of twenty steps uses the one before it twice."""

from __future__ import annotations

from dq_application.algebra.expressions import Expression, operations_in
from dq_application.algebra.relations import Group, Join, Relation, Select, SetOperation
from dq_application.errors import QueryError

MOST_OPERATIONS = 50_000
MOST_TABLE_READS = 2000

_IN_FULL = "counting each use of a named query or a repeated value in full"


def bounded_value(value: Expression) -> Expression:
    _check_operations(operations_in(value))
    return value


def check_query(relation: Relation) -> None:
    """It stops at a limit, so its own work is bounded too."""
    pending, reads, operations = [relation], 0, 0
    while pending:
        part = pending.pop()
        if isinstance(part, (Select, Group)):
            pending.append(part.source)
            operations += sum(map(operations_in, part.expressions))
            _check_operations(operations)
        elif isinstance(part, (Join, SetOperation)):
            pending += [part.left, part.right]
        elif (reads := reads + 1) > MOST_TABLE_READS:
            raise QueryError(f"the SQL reads tables more than the limit of {MOST_TABLE_READS:,} times, {_IN_FULL}")


def _check_operations(count: int) -> None:
    if count > MOST_OPERATIONS:
        raise QueryError(f"the SQL has more than the limit of {MOST_OPERATIONS:,} operations, {_IN_FULL}")
