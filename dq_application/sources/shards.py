"""Makes one table of many, which must all have the same columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from dq_application.algebra.relations import Field, Scan
from dq_application.errors import QueryError


def as_one(label: str, shards: Sequence[Scan]) -> Scan:
    """Its `sql` is left to the caller. Raises QueryError."""
    first, seen = shards[0], dict[str, str]()
    for shard in shards:
        if shard.sql in seen:
            raise QueryError(f"the shards {seen[shard.sql]} and {shard.label} are the same table")
        seen[shard.sql] = shard.label
        for place, (own, usual) in enumerate(zip_longest(shard.fields, first.fields), 1):
            if not (own and usual and _meaning(own) == _meaning(usual)):
                raise QueryError(
                    f"the shard {shard.label} has other columns than {first.label}: "
                    f"column {place} is {_described(own)}, and not {_described(usual)}"
                )
    estimates = [shard.estimated_rows for shard in shards]
    return replace(
        first,
        label=label,
        sql="",
        fields=tuple(map(_common, zip(*(shard.fields for shard in shards)))),
        estimated_rows=None if None in estimates else sum(filter(None, estimates)),
    )


def _meaning(field: Field) -> object:
    return field.name.lower(), field.type, field.read, field.is_padded


def _described(field: Field | None) -> str:
    return f"{field.name} {field.declared or field.type}" if field else "absent"


def _common(fields: Sequence[Field]) -> Field:
    """A key holds only within its own shard."""
    lengths = [field.length for field in fields]
    return replace(
        fields[0],
        unique=False,
        nullable=any(field.nullable for field in fields),
        length=None if None in lengths else max(filter(None, lengths), default=0),
        collation=fields[0].collation if len({field.collation for field in fields}) == 1 else "",
        is_packable=all(field.is_packable for field in fields),
    )
