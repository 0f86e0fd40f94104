"""Spark SQL, which has every operation of the algebra, most by the same name."""

from __future__ import annotations

from typing import ClassVar

from dq_application.algebra.expressions import Call
from dq_application.algebra.spellings import RESPELLED_TIME
from dq_application.algebra.types import Kind
from dq_application.dialects.base import Scope, constant
from dq_application.dialects.engine import EngineDialect
from dq_application.dialects.spark_spellings import respelled_sql

_AS_TEXT = "CAST({} AS STRING)"
BITMAPS = {
    "word_of": "SHIFTRIGHT(COALESCE({0}, 0L), 6)",
    "bit_of": "SHIFTLEFT(1L, CAST(COALESCE({0}, 0L) & 63 AS INT))",
    "bit_count": "BIT_COUNT({0})",
}
UTC_CLOCK = "TIMESTAMP_NTZ '1970-01-01 00:00:00' + INTERVAL '0.000001' SECOND * UNIX_MICROS({})"


class SparkDialect(EngineDialect):
    name = "Spark"
    quote = "`"
    null_safe_equal = "<=>"
    raise_error = "RAISE_ERROR"
    copies = "EXPLODE(SEQUENCE(1L, {}))"
    explode = "EXPLODE"
    joins: ClassVar[dict[str, str]] = {"semi": "LEFT SEMI", "anti": "LEFT ANTI"}
    type_names: ClassVar[dict[Kind, str]] = {**{kind: kind.value.upper() for kind in Kind}, Kind.INSTANT: "TIMESTAMP"}
    aggregates: ClassVar[dict[str, str]] = {**EngineDialect.aggregates, "percentile": "PERCENTILE", "bit_or": "BIT_OR"}
    encodings: ClassVar[dict[Kind, str]] = {
        **dict.fromkeys((Kind.NULL, Kind.DATE, Kind.TIMESTAMP), _AS_TEXT),
        Kind.BOOLEAN: "CAST({} AS INT)",
        Kind.FLOAT: "CAST({} AS DOUBLE)",
        Kind.INSTANT: f"CAST({UTC_CLOCK} AS STRING) || '+00:00'",
        Kind.BINARY: "HEX({})",
        Kind.NESTED: "TO_JSON({})",
    }
    templates: ClassVar[dict[str, str]] = {
        **EngineDialect.templates,
        "div": "({0} DIV {1})",
        "like": "({0} LIKE {1})",
        "rlike": "({0} RLIKE {1})",
        "round_double": "ROUND({0}, {1})",
        "trim": "TRIM(BOTH {1} FROM {0})",
        "ltrim": "TRIM(LEADING {1} FROM {0})",
        "rtrim": "TRIM(TRAILING {1} FROM {0})",
        "split_item": "SPLIT({0}, {1})[{2}]",
        "split_size": "SIZE(SPLIT({0}, {1}))",
        "item": "{0}[{1}]",
        "bround_double": "BROUND({0}, {1})",
        "sha256": "SHA2({0}, 256)",
        "parse_time": "TO_TIMESTAMP({0}, {1})",
        "add_seconds": "({0} + MAKE_DT_INTERVAL(0, 0, 0, {1}))",
        "add_calendar": "({0} + MAKE_INTERVAL(0, {1}, 0, {2}))",
        "fingerprint": "XXHASH64({all})",
        **BITMAPS,
    }

    def text(self, value: str) -> str:
        return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"

    def from_template(self, node: Call, scope: Scope) -> str:
        if node.op in self.templates:
            return super().from_template(node, scope)
        return f"{node.op.upper()}({', '.join(self.arguments(node, scope))})"

    def _write_own_function(self, node: Call, scope: Scope) -> str:
        return f"{self.identifier(constant(node.args[0]))}({', '.join(self.arguments(node, scope)[1:])})"

    def _write_cast(self, node: Call, scope: Scope) -> str:
        return f"CAST({self.expression(node.args[0], scope)} AS {self.type_name(node.type)})"

    def _write_respelled(self, node: Call, scope: Scope) -> str:
        value, (style, column) = self.expression(node.args[0], scope), map(constant, node.args[1:])
        name = self.type_name(node.type)
        respelled = f"CAST({respelled_sql(value, style, column, self.text)} AS {name})"
        if node.type.kind is Kind.TEXT:
            return f"IF({value} RLIKE '^{RESPELLED_TIME}$', {value}, {respelled})"
        # What Spark can cast needs no pattern, but for 1.234 where the point groups thousands.
        return respelled if style == "," else f"COALESCE(CAST({value} AS {name}), {respelled})"

    def _write_arithmetic(self, node: Call, scope: Scope) -> str:
        result = f" {node.op} ".join(self.arguments(node, scope))
        return f"CAST({result} AS {self.type_name(node.type)})" if node.type.kind is Kind.DECIMAL else f"({result})"

    def _write_encode(self, node: Call, scope: Scope) -> str:
        (value,) = node.args
        if value.type.kind is not Kind.DECIMAL:
            return super()._write_encode(node, scope)
        # Spark's own text for a decimal below a millionth has an exponent.
        sql, scale = self.expression(value, scope), value.type.scale
        return f"CASE WHEN ABS({sql}) < 1 THEN FORMAT_NUMBER({sql}, {scale}) ELSE CAST({sql} AS STRING) END"
