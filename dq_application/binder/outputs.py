"""What a writer shows of its input: the rows with some values masked, or only the list of columns."""

from __future__ import annotations

from dataclasses import replace

from dq_application.algebra.building import select
from dq_application.algebra.expressions import Call, Column, Expression, Literal, is_null, negated, only_when
from dq_application.algebra.relations import Field, Scan, Select
from dq_application.algebra.types import INSTANT, TEXT, TIMESTAMP, Kind
from dq_application.binder.scope import Scope, View
from dq_application.job.model import MASK, FileWriter, is_condition
from dq_application.job.report import Rows


def as_written(view: View, writer: FileWriter) -> View:
    shown = _masked(view, writer)
    if writer.serializer != "parquet":
        return shown
    columns = [(column.name, _for_parquet(column)) for column in shown.relation.outputs]
    return replace(shown, relation=select(shown.relation, columns))


def _for_parquet(column: Column) -> Expression:
    """So that both engines write the same type. DuckDB's sums are wider than Parquet's integers."""
    if column.type.kind is Kind.NULL:
        return Literal(None, TEXT)
    if column.type == TIMESTAMP:
        return Call("cast", (column,), INSTANT)
    return Call("cast", (column,), column.type) if column.type.is_exact else column


def _masked(view: View, writer: FileWriter) -> View:
    scope = Scope.of(view, "")
    for name in writer.must_mask:
        scope.find(name)
    hidden = {name.lower() for name in (*writer.masked, *writer.must_mask)}
    shown = own_columns(view)
    if not hidden and len(shown) == len(view.names):
        return view
    columns = [(column.name, masked(column) if name.lower() in hidden else column) for name, column, _ in shown]
    return View(select(view.relation, columns), tuple(name for name, *_ in shown), view.label)


def masked(value: Expression) -> Expression:
    """NULL stays NULL, since it is often the very fault."""
    return only_when(negated(is_null(value)), Literal(MASK, TEXT))


def column_list(view: View) -> Rows:
    """Each column's name and Spark type and, where the catalogue gives them, its greatest length and its own type."""
    rows = (
        (
            name,
            "timestamp" if column.type.kind is Kind.INSTANT else str(column.type),
            field and field.length,
            field.declared if field else "",
        )
        for name, column, field in own_columns(view)
    )
    return Rows(("name", "type", "length", "declared"), tuple(rows))


def own_columns(view: View) -> list[tuple[str, Column, Field | None]]:
    """Each with its name and, if it comes straight from a table, how it is stored."""
    fields: dict[str, Field] = {}
    if isinstance(view.relation, Select) and isinstance(view.relation.source, Scan):
        stored = {field.name: field for field in view.relation.source.fields}
        fields = {name: stored[value.name] for name, value in view.relation.columns if isinstance(value, Column)}
    named = zip(view.names, view.relation.outputs)
    return [(name, column, fields.get(column.name)) for name, column in named if not is_condition(name)]
