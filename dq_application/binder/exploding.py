"""Binds `explode`, in a select list or after LATERAL VIEW: a row for each element of an array."""

from __future__ import annotations

from dataclasses import replace

from sqlglot import exp

from dq_application.algebra.building import select, substitution
from dq_application.algebra.relations import distinct_names
from dq_application.binder.aggregates import AGGREGATES
from dq_application.binder.joins import Binders, Source
from dq_application.binder.nested import exploded
from dq_application.binder.scope import Entry, Scope
from dq_application.errors import UnsupportedError

_OWN_TABLE = "dq_exploded"


def with_lateral_view(binders: Binders, source: Source, clause: exp.Expr) -> Source:
    names = clause.alias_column_names or ["col"]
    if not clause.args.get("view") or clause.args.get("outer") or len(names) > 1 or not _is_explode(clause.this):
        raise UnsupportedError("a LATERAL VIEW other than explode of an array")
    return _with_elements(binders, source, clause.this, clause.alias.lower(), names[0], is_hidden=False)


def with_select_list(binders: Binders, source: Source, query: exp.Select) -> tuple[Source, list[exp.Expr]]:
    """The select list then reads the elements as a column."""
    nodes = list(query.expressions)
    places = [place for place, node in enumerate(nodes) if _is_explode(node.unalias())]
    if len(places) != 1 or query.args.get("group") or any(map(_needs_all_rows, query.expressions)):
        return source, nodes
    node = nodes[places[0]]
    nodes[places[0]] = exp.column("col", _OWN_TABLE).as_(node.alias or "col", quoted=True)
    return _with_elements(binders, source, node.unalias(), _OWN_TABLE, "col", is_hidden=True), nodes


def _needs_all_rows(node: exp.Expr) -> bool:
    """Spark would work it out before it explodes."""
    calls = node.find_all(exp.Anonymous)
    return bool(node.find(exp.Window)) or any(call.name.lower() in AGGREGATES for call in calls)


def _is_explode(node: exp.Expr) -> bool:
    return isinstance(node, exp.Anonymous) and node.name.lower() == "explode" and len(node.expressions) == 1


def _with_elements(binders: Binders, source: Source, call: exp.Expr, table: str, name: str, is_hidden: bool) -> Source:
    inner = source.relation.outputs
    values = [*inner, exploded(binders(source.scope).bind(call.expressions[0]))]
    relation = select(source.relation, zip(distinct_names([*(column.name for column in inner), name]), values))
    moved = substitution(dict(zip(inner, relation.outputs)))
    entries = (replace(entry, value=moved(entry.value)) for entry in source.scope.entries)
    return Source(relation, Scope((*entries, Entry(table, name, relation.outputs[-1], is_hidden)), source.scope.label))
