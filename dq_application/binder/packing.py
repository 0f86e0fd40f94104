"""Lets two databases send a diff's rows as one text each. Only the rows that differ are taken apart again.

A driver spends far more on each value than on each byte. Equal packs hold equal values, but not the other way round.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from dq_application.algebra.building import all_columns, select
from dq_application.algebra.expressions import Call, Column, Expression, Literal, call
from dq_application.algebra.relations import Field, Relation, Scan, Select
from dq_application.algebra.types import INT, TEXT

# Taking a value out reads its whole pack.
_MOST_IN_A_PACK = 12


@dataclass(frozen=True)
class Packs:
    members: dict[Column, Sequence[Column]]

    @classmethod
    def of(cls, sides: Sequence[Relation], columns: Collection[Column]) -> Packs:
        """For those of `columns` that every side reads from its database as they are."""
        stored = list(map(stored_fields, sides))
        fit = [column for column in columns if all(column in own and own[column].is_packable for own in stored)]
        runs = (fit[start : start + _MOST_IN_A_PACK] for start in range(0, len(fit), _MOST_IN_A_PACK))
        return cls({Column(f"pack_{number}", TEXT): run for number, run in enumerate(runs) if len(run) > 1})

    def holds(self, column: Column) -> bool:
        return any(column in members for members in self.members.values())

    def packed(self, side: Relation) -> Relation:
        packs = [(pack.name, Call("packed", tuple(members), TEXT)) for pack, members in self.members.items()]
        return select(side, [*packs, *((column.name, column) for column in side.outputs if not self.holds(column))])

    def unpacked(self, rows: Relation, labels: dict[Column, Field]) -> Relation:
        values = [
            (column.name, _taken_out(pack, place, column, labels[column].name))
            for pack, members in self.members.items()
            for place, column in enumerate(members, 1)
        ]
        return select(rows, [*values, *(pair for pair in all_columns(rows) if pair[1] not in self.members)])


def stored_fields(rows: Relation) -> dict[Column, Field]:
    """For those of its outputs that are a table's columns, unchanged."""
    if not isinstance(rows, Select) or not rows.is_plain or not isinstance(rows.source, Scan):
        return {}
    fields: dict[Expression, Field] = dict(zip(rows.source.outputs, rows.source.fields))
    return {Column(name, value.type): fields[value] for name, value in rows.columns if value in fields}


def _taken_out(pack: Column, place: int, column: Column, label: str) -> Expression:
    text = Call("unpacked", (pack, Literal(place, INT)), TEXT)
    return call("decode", [text, Literal(label, TEXT)], column.type)
