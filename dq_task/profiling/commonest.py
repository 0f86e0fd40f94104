"""The commonest values of all columns in one pass: each row is turned into a row for each of its cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlglot import exp

from dq_application.job.report import Rows
from dq_task.compiler.views import select
from dq_task.profiling.model import ColumnProfile, Kind
from dq_task.profiling.totals import start_of
from dq_task.rules.column_types import as_text
from dq_task.rules.trees import call, case, column, compare, count, is_null, literal, negate

MOST_VALUES = 30
_MANY_VALUES = 10_000
MOST_CELLS = 10_000_000
"""The engine counts them, so that this is also the most that a warehouse has to send."""


@dataclass(frozen=True)
class Commonest:
    names: tuple[str, ...]
    rows: int
    """How many are looked at."""
    is_sample: bool
    varied: tuple[int, ...]
    """The places of the columns with so many values that one seen once is not worth ranking."""

    @classmethod
    def of(cls, columns: Sequence[ColumnProfile], rows: int) -> Commonest:
        columns = list(filter(_has_common_values, columns))
        names = tuple(each.name for each in columns)
        varied = tuple(place for place, each in enumerate(columns) if (each.distinct or 0) > _MANY_VALUES)
        most_rows = MOST_CELLS // max(1, len(names))
        return cls(names, min(rows, most_rows), rows > most_rows, varied)

    def query(self, view: str) -> exp.Expr:
        texts = (as_text(column(name)).as_(f"cell_{place}") for place, name in enumerate(self.names))
        rows = select(*texts, source=view)
        places, place, value, size = range(len(self.names)), column("place"), column("value"), column("size")
        cells = select(
            place,
            _cell(places).as_("value"),
            source=(rows.limit(self.rows) if self.is_sample else rows).subquery("texts"),
        )
        cells.set("joins", [exp.Join(this=_numbers(places).subquery("places"), kind="CROSS")])
        sizes = select(place, value, count().as_("size"), source=cells.subquery("cells"), where=negate(is_null(value)))
        order = exp.Order(expressions=[size.desc(False), value.asc()])
        rank = exp.Window(this=call("ROW_NUMBER"), partition_by=[place.copy()], order=order).as_("rank")
        is_lone = exp.and_(compare(size, "=", literal(1)), place.isin(*self.varied)) if self.varied else exp.false()
        ranked = select(exp.Star(), rank, source=sizes.group_by(place, value).subquery("sizes"), where=negate(is_lone))
        is_common = compare(column("rank"), "<=", literal(MOST_VALUES))
        start = start_of(value).as_("start")
        return select(place, column("rank"), start, size, source=ranked.subquery("ranked"), where=is_common)

    def added_to(self, columns: Sequence[ColumnProfile], answer: Rows) -> list[ColumnProfile]:
        found: dict[str, list[tuple[str, int]]] = {}
        rows: Sequence[tuple[Any, ...]] = answer.values
        for place, _, value, size in sorted(rows):
            found.setdefault(self.names[place], []).append((value, size))
        return [replace(each, commonest=tuple(found.get(each.name, ()))) for each in columns]


def _has_common_values(each: ColumnProfile) -> bool:
    return bool(each.distinct) and not (each.sensitive or each.is_unique or each.kind is Kind.OTHER)


def _halves(places: range) -> tuple[range, range]:
    """Balanced trees stay shallow however wide the table is."""
    return places[: len(places) // 2], places[len(places) // 2 :]


def _cell(places: range) -> exp.Expr:
    if len(places) == 1:
        return column(f"cell_{places[0]}")
    low, high = _halves(places)
    return case((compare(column("place"), "<", literal(high[0])), _cell(low)), otherwise=_cell(high))


def _numbers(places: range) -> exp.Query:
    if len(places) == 1:
        return exp.select(literal(places[0]).as_("place"))
    low, high = (exp.Subquery(this=_numbers(half)) for half in _halves(places))
    return exp.Union(this=low, expression=high, distinct=False)
