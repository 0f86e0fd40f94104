"""What the two engines' dialects have in common."""

from __future__ import annotations

import re
from typing import Any, ClassVar

from dq_application.algebra.expressions import Call, Window
from dq_application.algebra.types import TEXT, Kind, Type
from dq_application.algebra.wire import PACK_MARK, PACK_SEPARATOR, PACKED_MARK, PACKED_NULL, ZERO_DATE
from dq_application.dialects.base import SPREADS, Dialect, Scope, constant

OWN_ERROR = "dq: "
"""Marks the errors that our own SQL raises, whose text holds no row values."""

_OVER_WINDOWS = ("lag", "lead", "row_number", "rank", "dense_rank", "first_value", "last_value")


class EngineDialect(Dialect):
    templates: ClassVar[dict[str, str]] = {**Dialect.templates, "in_query": "({0} IN {1})"}
    aggregates: ClassVar[dict[str, str]] = {
        **Dialect.aggregates,
        **{op: op.upper() for op in (*SPREADS, *_OVER_WINDOWS)},
    }
    raise_error: ClassVar[str]
    copies: ClassVar[str]
    """In a select list, it repeats the row {} times."""
    explode: ClassVar[str]
    from_hex: ClassVar[str] = "UNHEX"

    def own_complaint(self, message: str) -> str:
        """The part of an engine's error that our own SQL raised, if any, less what the engine wrote after it."""
        if found := re.match(rf".*?{OWN_ERROR}(the column .+ is not a valid [a-z0-9(,)]+)", message):
            return f"{found[1]}; repair such rows, or leave them out with a filter"
        found = re.match(rf".*?{OWN_ERROR}(.+)", message)
        return found[1] if found else ""

    def literal(self, value: Any, type_: Type) -> str:
        """Always of exactly its type, since the engine's own rules take over from there."""
        if type_.kind is Kind.BINARY and value is not None:
            return f"{self.from_hex}('{value.hex()}')"
        if type_.kind in (Kind.NULL, Kind.NESTED):
            return "NULL"
        if type_.kind is Kind.DECIMAL and value is not None:
            return f"CAST('{value:f}' AS {self.type_name(type_)})"
        sql = super().literal(value, type_)
        is_untyped = value is None or (type_.is_integer and type_.kind is not Kind.INT)
        return f"CAST({sql} AS {self.type_name(type_)})" if is_untyped else sql

    def _window(self, node: Window, scope: Scope) -> str:
        if node.op == "copies":
            return self.copies.format(self.expression(node.args[0], scope))
        if node.op == "explode":
            return f"{self.explode}({self.expression(node.args[0], scope)})"
        return super()._window(node, scope)

    def _write_as_printed(self, node: Call, scope: Scope) -> str:
        return f"CAST(CAST({self.expression(node.args[0], scope)} AS {self.type_name(TEXT)}) AS DOUBLE)"

    def _write_decode(self, node: Call, scope: Scope) -> str:
        wire, column = self.expression(node.args[0], scope), constant(node.args[1])
        if node.type.kind in (Kind.TEXT, Kind.NESTED, Kind.NULL):
            return wire
        if node.type.kind is Kind.BINARY:
            return f"{self.from_hex}({wire})"
        if node.type.wire != TEXT:
            return f"CAST({wire} AS {self.type_name(node.type)})"
        # A cast would overlook PostgreSQL's BC.
        text = f"REPLACE(REPLACE({wire}, '{ZERO_DATE}', '0001-01-01'), ' BC', '?')" if node.type.is_time else wire
        misfit = "NaN or another value" if node.type.kind is Kind.DECIMAL else "a value"
        complaint = f"the column {column} holds {misfit} that is not a valid {node.type}"
        return self._or_error(f"TRY_CAST({text} AS {self.type_name(node.type)})", wire, complaint)

    def _write_unpacked(self, node: Call, scope: Scope) -> str:
        pack, place = self.arguments(node, scope)
        part = f"NULLIF(SPLIT_PART({pack}, {self.text(PACK_SEPARATOR)}, {place}), {self.text(PACKED_NULL)})"
        return f"REPLACE({part}, {self.text(PACKED_MARK)}, {self.text(PACK_MARK)})"

    def _write_converted_or_error(self, node: Call, scope: Scope) -> str:
        converted, original = (self.expression(arg, scope) for arg in node.args[:2])
        return self._or_error(converted, original, f"{constant(node.args[2])}\n")

    def _or_error(self, converted: str, original: str, complaint: str) -> str:
        error = f"{self.raise_error}({self.text(OWN_ERROR + complaint)})"
        return f"COALESCE({converted}, CASE WHEN {original} IS NOT NULL THEN {error} END)"
