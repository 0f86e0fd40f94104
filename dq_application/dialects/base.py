"""What all dialects write alike."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import tzinfo
from typing import Any, ClassVar

from dq_application.algebra.expressions import (
    Aggregate,
    Call,
    Column,
    Expression,
    Literal,
    Order,
    Subquery,
    Window,
    all_of,
    columns_in,
)
from dq_application.algebra.relations import Field, Group, Join, Relation, Row, Scan, Select, SetOperation, Staged
from dq_application.algebra.types import INTEGER_BITS, TEXT, Kind, Type
from dq_application.algebra.wire import PACK_MARK, PACK_SEPARATOR, PACKED_MARK, PACKED_NULL
from dq_application.errors import UnsupportedError

Scope = dict[Column, tuple[str, Field]]
"""For each column in reach: its quoted name, and how it is stored."""

LONGEST_TRANSLATION = 5_000_000
SPREADS = ("stddev_samp", "stddev_pop", "var_samp", "var_pop")

_METHODS = {
    **dict.fromkeys(("=", "<>", "<", "<=", ">", ">=", "<=>"), "comparison"),
    **dict.fromkeys(("+", "-", "*", "/", "%"), "arithmetic"),
    **dict.fromkeys(("and", "or"), "connective"),
    "display": "encode",
}


class Dialect:
    """An operation is written by the method `_write_<op>`, else from `templates`, else not at all."""

    name: ClassVar[str]
    quote: ClassVar[str] = '"'
    null_safe_equal: ClassVar[str] = "IS NOT DISTINCT FROM"
    type_names: ClassVar[dict[Kind, str]]
    templates: ClassVar[dict[str, str]] = {
        "not": "(NOT {0})",
        "coalesce": "COALESCE({all})",
        "abs": "ABS({0})",
        "negative": "(- {0})",
    }
    aggregates: ClassVar[dict[str, str]] = {op: op.upper() for op in ("count", "sum", "min", "max")}
    encodings: ClassVar[dict[Kind, str]]
    """How each kind becomes its wire type, where it does not travel as it is."""
    joins: ClassVar[dict[str, str]] = {}
    groups_by_position: ClassVar[bool] = True

    def __init__(self, zone: tzinfo) -> None:
        self.zone = zone
        self._scopes: dict[tuple[Scan, str], Scope] = {}
        self._last_derived: tuple[object, Scope] = None, {}

    def identifier(self, name: str) -> str:
        return self.quote + name.replace(self.quote, self.quote * 2) + self.quote

    def text(self, value: str) -> str:
        return "'" + value.replace("'", "''") + "'"

    def type_name(self, type_: Type) -> str:
        if type_.kind is Kind.DECIMAL:
            return str(type_).upper()
        if type_.kind not in self.type_names:
            raise UnsupportedError(f"the type {type_}")
        return self.type_names[type_.kind]

    def query(self, relation: Relation) -> str:
        if isinstance(relation, SetOperation):
            return f"({self.query(relation.left)}) {relation.op} ({self.query(relation.right)})"
        if isinstance(relation, Row):
            cells = zip(relation.outputs, relation.values)
            return self._select_list([(column.name, self.literal(value, column.type)) for column, value in cells])
        if not isinstance(relation, (Select, Group)):
            return f"SELECT * FROM {self._from(relation)[0]}"
        source, scope = self._from(relation.source)
        conditions = [self.expression(term, scope) for term in relation.where]
        if isinstance(relation.source, Scan) and relation.source.own_filter:
            conditions.insert(0, f"({relation.source.own_filter})")
        rows = f" FROM {source}" + (f" WHERE {' AND '.join(conditions)}" if conditions else "")
        if isinstance(relation, Group):
            keys = [(name, self.key(key, scope)) for name, key in relation.keys]
            values = [(name, self.expression(value, scope)) for name, value in relation.aggregates]
            query = self._select_list(keys + values) + rows + self._group_by([sql for _, sql in keys])
            return self.hinted(query, relation)
        columns = self._select_list([(name, self.expression(value, scope)) for name, value in relation.columns])
        query = columns + rows + self._order_by(relation.order_by, scope)
        return query if relation.limit is None else self.limited(query, relation.limit)

    def limited(self, select: str, rows: int) -> str:
        return f"{select} LIMIT {rows}"

    def hinted(self, query: str, grouping: Group) -> str:
        return query

    def scope_of(self, scan: Scan, alias: str = "") -> Scope:
        if (scan, alias) not in self._scopes:
            prefix = f"{alias}." if alias else ""
            self._scopes[scan, alias] = {
                column: (field.computed or prefix + self.identifier(field.name), field)
                for column, field in zip(scan.outputs, scan.fields)
            }
        return self._scopes[scan, alias]

    def expression(self, node: Expression, scope: Scope) -> str:
        if isinstance(node, Column):
            name, field = scope[node]
            return field.read.replace("{}", name)
        if isinstance(node, Literal):
            return self.literal(node.value, node.type)
        if isinstance(node, Subquery):
            return f"({self.query(node.relation)})"
        if isinstance(node, Aggregate):
            return self.aggregate(node, scope)
        if isinstance(node, Window):
            return self._window(node, scope)
        method = getattr(self, f"_write_{_METHODS.get(node.op, node.op)}", self.from_template)
        sql: str = method(node, scope)
        if len(sql) > LONGEST_TRANSLATION:  # a cast may write its argument several times, so nested ones multiply
            raise UnsupportedError(f"SQL whose translation passes the limit of {LONGEST_TRANSLATION:,} characters")
        return sql

    def from_template(self, node: Call, scope: Scope) -> str:
        if node.op not in self.templates:
            raise UnsupportedError(node.op)
        args = self.arguments(node, scope)
        return self.templates[node.op].format(*args, all=", ".join(args))

    def arguments(self, node: Call | Aggregate, scope: Scope) -> list[str]:
        return [self.expression(arg, scope) for arg in node.args]

    def literal(self, value: Any, type_: Type) -> str:
        if value is None:
            return "NULL"
        if type_.kind is Kind.TEXT:
            return self.text(value)
        if type_.kind is Kind.BOOLEAN:
            return "TRUE" if value else "FALSE"
        if type_.is_exact:
            return f"{value:f}" if type_.kind is Kind.DECIMAL else str(value)
        if type_.is_float:
            return self.float_literal(value, type_)
        if type_.is_time:
            return self.time_literal(value, type_)
        raise UnsupportedError(f"a constant of type {type_}")

    def float_literal(self, value: float, type_: Type) -> str:
        text = "NaN" if math.isnan(value) else repr(value).replace("inf", "Infinity")
        return f"CAST('{text}' AS {self.type_name(type_)})"

    def time_literal(self, value: Any, type_: Type) -> str:
        return f"{self.type_name(type_)} '{value}'"

    def comparable(self, node: Expression, scope: Scope) -> str:
        """`node` in a form that compares and sorts as it does in Spark."""
        return self.expression(node, scope)

    def key(self, node: Expression, scope: Scope) -> str:
        if not self.groups_by_position and not columns_in(node):
            raise UnsupportedError("grouping by a constant")
        return self.comparable(node, scope)

    def aggregate(self, node: Aggregate, scope: Scope) -> str:
        if node.op not in self.aggregates:
            raise UnsupportedError(node.op)
        write = self.comparable if node.distinct or node.op in ("min", "max") else self.expression
        args = ", ".join(write(arg, scope) for arg in node.args) or ("*" if node.op == "count" else "")
        return f"{self.aggregates[node.op]}({'DISTINCT ' * node.distinct}{args})"

    def stored(self, node: Expression, scope: Scope) -> str:
        return scope[node][0] if isinstance(node, Column) else self.expression(node, scope)

    def _select_list(self, columns: Sequence[tuple[str, str]]) -> str:
        return "SELECT " + (", ".join(f"{value} AS {self.identifier(name)}" for name, value in columns) or "1")

    def _from(self, source: Relation, alias: str = "t", side: str = "") -> tuple[str, Scope]:
        if isinstance(source, Scan):
            # A database's table keeps its own name, which the user's filter may use.
            alias = "" if source.database else alias
            return f"{source.sql} {alias}".rstrip(), self.scope_of(source, alias)
        if isinstance(source, Join):
            left, left_scope = self._from(source.left, "l", "left")
            right, right_scope = self._from(source.right, "r", "right")
            scope = {**left_scope, **right_scope}
            kind = self.joins.get(source.kind, source.kind.upper())
            return f"{left} {kind} JOIN {right} ON {self.expression(all_of(source.on), scope)}", scope
        table = self.identifier(source.name) if isinstance(source, Staged) else f"({self.query(source)})"
        return f"{table} {alias}", self._derived_scope(source.outputs, alias, side)

    def _derived_scope(self, outputs: tuple[Column, ...], alias: str, side: str) -> Scope:
        """The last is remembered: each check reads the same kept rows, which have a column for each check."""
        key, scope = self._last_derived
        if key != (outputs, alias, side):
            scope = {
                Column(column.name, column.type, side): (
                    f"{alias}.{self.identifier(column.name)}",
                    Field(column.name, column.type),
                )
                for column in outputs
            }
            self._last_derived = (outputs, alias, side), scope
        return scope

    def _group_by(self, keys: Sequence[str]) -> str:
        if self.groups_by_position:
            keys = [str(position + 1) for position in range(len(keys))]
        return f" GROUP BY {', '.join(keys)}" if keys else ""

    def _order_by(self, keys: Sequence[tuple[Expression, Order]], scope: Scope) -> str:
        sorts = [
            self.comparable(key, scope)
            + " DESC" * order.descending
            + (" NULLS FIRST" if order.nulls_first else " NULLS LAST")
            for key, order in keys
        ]
        return f" ORDER BY {', '.join(sorts)}" if sorts else ""

    def _window(self, node: Window, scope: Scope) -> str:
        sort_start = len(node.args) - len(node.orders)
        partition_start = sort_start - node.partition_keys
        function = self.aggregate(Aggregate(node.op, node.args[:partition_start], node.type), scope)
        keys = ", ".join(self.key(key, scope) for key in node.args[partition_start:sort_start])
        order = self._order_by(list(zip(node.args[sort_start:], node.orders)), scope)
        clauses = (f"PARTITION BY {keys}" if keys else "", order.strip(), node.frame)
        return f"{function} OVER ({' '.join(filter(None, clauses))})"

    def _write_stored(self, node: Call, scope: Scope) -> str:
        return self.stored(node.args[0], scope)

    def _write_encode(self, node: Call, scope: Scope) -> str:
        (value,) = node.args
        sql = self.stored(value, scope) if value.type.kind is Kind.DECIMAL else self.expression(value, scope)
        return self.encodings.get(value.type.kind, "{}").replace("{}", sql)

    def _write_packed(self, node: Call, scope: Scope) -> str:
        parts = [self.text(PACK_SEPARATOR)]
        for value in node.args:
            sql = self._in_a_pack(value, scope)
            if value.type.kind is Kind.TEXT:
                sql = f"REPLACE({sql}, {self.text(PACK_MARK)}, {self.text(PACKED_MARK)})"
            is_nullable = not isinstance(value, Column) or scope[value][1].nullable
            parts.append(f"COALESCE({sql}, {self.text(PACKED_NULL)})" if is_nullable else sql)
        return f"CONCAT_WS({', '.join(parts)})"

    def _in_a_pack(self, value: Expression, scope: Scope) -> str:
        """Its wire value, as text."""
        sql = self.expression(Call("encode", (value,), value.type.wire), scope)
        return sql if value.type.wire == TEXT else f"CAST({sql} AS {self.type_name(TEXT)})"

    def _write_abs(self, node: Call, scope: Scope) -> str:
        sql = self.from_template(node, scope)
        if not node.type.is_integer:
            return sql
        # The lowest integer has no opposite, and Spark leaves it as it is.
        value, lowest = self.expression(node.args[0], scope), -(1 << (INTEGER_BITS[node.type.kind] - 1))
        return f"CASE WHEN {value} = {lowest} THEN {value} ELSE {sql} END"

    _write_negative = _write_abs

    def _write_connective(self, node: Call, scope: Scope) -> str:
        return "(" + f" {node.op.upper()} ".join(self.arguments(node, scope)) + ")"

    def _write_is_null(self, node: Call, scope: Scope) -> str:
        return f"({self.stored(node.args[0], scope)} IS NULL)"

    def _write_comparison(self, node: Call, scope: Scope) -> str:
        left, right = self._operands(node, scope)
        return f"({left} {self.null_safe_equal if node.op == '<=>' else node.op} {right})"

    def _write_in(self, node: Call, scope: Scope) -> str:
        value, *choices = self._operands(node, scope)
        return f"({value} IN ({', '.join(choices)}))"

    def _operands(self, node: Call, scope: Scope) -> list[str]:
        first = node.args[0]
        if isinstance(first, Call) and first.op == "stored":
            return self.arguments(node, scope)
        return [self.comparable(arg, scope) for arg in node.args]

    def _write_case(self, node: Call, scope: Scope) -> str:
        *pairs, default = self.arguments(node, scope)
        branches = " ".join(f"WHEN {when} THEN {then}" for when, then in zip(pairs[::2], pairs[1::2]))
        return f"CASE {branches}{'' if default == 'NULL' else f' ELSE {default}'} END"


def constant(node: Expression) -> Any:
    """The value of an argument that must be known in advance."""
    if not isinstance(node, Literal) or node.value is None:
        raise UnsupportedError("an argument that is not a constant")
    return node.value
