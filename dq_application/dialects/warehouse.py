"""What StarRocks, Doris, ClickHouse and Trino share: text compares by its bytes, and whole queries run there."""

from __future__ import annotations

import math
from typing import Any, ClassVar

from dq_application.algebra import types
from dq_application.algebra.evaluation import MIRRORED
from dq_application.algebra.expressions import (
    Aggregate,
    Call,
    Expression,
    Literal,
    Subquery,
    Window,
    key_equality,
)
from dq_application.algebra.relations import Group, Join, Relation, Select, SetOperation
from dq_application.algebra.types import Kind, Type
from dq_application.dialects.base import Scope, constant
from dq_application.dialects.database import DatabaseDialect, require_exact_arithmetic
from dq_application.errors import UnsupportedError


class WarehouseDialect(DatabaseDialect):
    is_warehouse = True
    groups_by_position = False
    templates: ClassVar[dict[str, str]] = {
        **DatabaseDialect.templates,
        "concat": "CONCAT({all})",
        **{part: f"{part.upper()}({{0}})" for part in ("year", "quarter", "month", "day", "hour", "minute")},
    }
    is_nan: ClassVar[str] = "({0} <> {0})"
    finds_pattern: ClassVar[str]
    """Whether the text {0} has a match of {1}, a regular expression in RE2's syntax."""
    time_casts: ClassVar[tuple[tuple[Type, Type], ...]] = (
        (types.DATE, types.TIMESTAMP),
        (types.TIMESTAMP, types.DATE),
    )

    def query(self, relation: Relation) -> str:
        if isinstance(relation, SetOperation) and relation.op != "UNION ALL":
            raise UnsupportedError(relation.op)
        if isinstance(relation, Select) and relation.order_by:
            raise UnsupportedError("ORDER BY")
        if isinstance(relation, (Select, Group)) and isinstance(relation.source, Join):
            _check_join(relation.source)
        return super().query(relation)

    def expression(self, node: Expression, scope: Scope) -> str:
        if isinstance(node, (Subquery, Window)):
            raise UnsupportedError("a subquery or window")
        return super().expression(node, scope)

    def literal(self, value: Any, type_: Type) -> str:
        # Left bare, a number with a point may be taken for a double.
        if type_.kind is Kind.DECIMAL and value is not None:
            return f"CAST('{value:f}' AS {self.type_name(type_)})"
        if value is None and type_.kind in self.type_names:
            return f"CAST(NULL AS {self.type_name(type_)})"
        return super().literal(value, type_)

    def float_literal(self, value: float, type_: Type) -> str:
        if not math.isfinite(value):
            raise UnsupportedError("NaN or infinity")
        return f"CAST({value:.17e} AS {self.type_name(type_)})"

    def comparable(self, node: Expression, scope: Scope) -> str:
        if isinstance(node, Call) and node.op == "stored":
            return self.expression(node, scope)
        # To Spark, NaN equals itself and is larger than any other number.
        if node.type.is_float or node.type.kind in (Kind.BINARY, Kind.NESTED, Kind.NULL):
            raise UnsupportedError(f"comparing values of type {node.type}")
        return self.expression(node, scope)

    def aggregate(self, node: Aggregate, scope: Scope) -> str:
        if len(node.args) > 1:
            raise UnsupportedError(f"{node.op} of several values")
        return super().aggregate(node, scope)

    def from_template(self, node: Call, scope: Scope) -> str:
        if node.op != "coalesce" and any(arg.type == types.INSTANT for arg in node.args):
            raise UnsupportedError(f"{node.op} in the job's time zone")
        return super().from_template(node, scope)

    def _write_comparison(self, node: Call, scope: Scope) -> str:
        (value, bound), op = node.args, node.op
        if isinstance(value, Literal):
            value, bound, op = bound, value, MIRRORED.get(op, op)
        if not (value.type.is_float and isinstance(bound, Literal)) or op == "<=>":
            return super()._write_comparison(node, scope)
        number = self.expression(value, scope)
        test = f"({number} {op} {self.expression(bound, scope)})"
        return f"({test} OR {self.is_nan.format(number)})" if op in (">", ">=") else test

    def _write_arithmetic(self, node: Call, scope: Scope) -> str:
        if node.type.precision == types.MAX_PRECISION:
            raise UnsupportedError("arithmetic that may need more than 38 digits")
        if node.type == types.DOUBLE and node.op in "+-*":
            return "(" + f" {node.op} ".join(self.arguments(node, scope)) + ")"
        require_exact_arithmetic(node)
        left, right = (self._converted(arg, arg.type.as_decimal, scope) for arg in node.args)
        return f"({left} {node.op} {right})"

    def _write_cast(self, node: Call, scope: Scope) -> str:
        (value,) = node.args
        is_exact = (
            node.type.holds(value.type)
            or (value.type, node.type) in self.time_casts
            or (node.type == types.TEXT and (value.type.is_integer or value.type == types.DATE))
            or (node.type == types.DOUBLE and (value.type.is_integer or value.type == types.FLOAT))
        )
        if not is_exact:
            raise UnsupportedError(f"casting {value.type} to {node.type}")
        return self._converted(value, node.type, scope)

    def _converted(self, value: Expression, type_: Type, scope: Scope) -> str:
        sql = self.expression(value, scope)
        return sql if value.type == type_ else f"CAST({sql} AS {self.type_name(type_)})"

    def _write_rlike(self, node: Call, scope: Scope) -> str:
        from dq_application.sql.regex_flavors import RE2, translate

        pattern = self.text(translate(constant(node.args[1]), RE2))
        return self.finds_pattern.format(self.expression(node.args[0], scope), pattern)


def _check_join(join: Join) -> None:
    """Each of these databases has its own limits on joins that are not on equal keys."""
    if not join.on or not all(map(key_equality, join.on)):
        raise UnsupportedError("a join on anything but equal keys")
