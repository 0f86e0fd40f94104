"""What a writer shows of its input: the rows with some values masked, or only the list of columns."""

from __future__ import annotations

from dq_application.algebra.building import select
from dq_application.algebra.expressions import Column, Literal, is_null, negated, only_when
from dq_application.algebra.relations import Scan, Select
from dq_application.algebra.types import TEXT, Kind
from dq_application.binder.scope import Scope, View
from dq_application.job.model import MASK, FileWriter, is_condition
from dq_application.job.report import Rows


def as_written(view: View, writer: FileWriter) -> View:
    """NULL stays NULL under a mask, since it is often the very fault."""
    scope = Scope.of(view, "")
    for name in writer.must_mask:
        scope.find(name)
    masked = {name.lower() for name in (*writer.masked, *writer.must_mask)}
    shown = _own_entries(view)
    if not masked and len(shown) == len(view.names):
        return view
    columns = [
        (column.name, only_when(negated(is_null(column)), Literal(MASK, TEXT)) if name.lower() in masked else column)
        for name, column in shown
    ]
    return View(select(view.relation, columns), tuple(name for name, _ in shown), view.label)


def column_list(view: View) -> Rows:
    """Each column's name, its Spark type and, where the catalogue gives one, its greatest length."""
    lengths: dict[str, int | None] = {}
    if isinstance(view.relation, Select) and isinstance(view.relation.source, Scan):
        stored = {field.name: field.length for field in view.relation.source.fields}
        lengths = {name: stored[value.name] for name, value in view.relation.columns if isinstance(value, Column)}
    rows = (
        (name, "timestamp" if column.type.kind is Kind.INSTANT else str(column.type), lengths.get(column.name))
        for name, column in _own_entries(view)
    )
    return Rows(("name", "type", "length"), tuple(rows))


def _own_entries(view: View) -> list[tuple[str, Column]]:
    return [(name, column) for name, column in zip(view.names, view.relation.outputs) if not is_condition(name)]
