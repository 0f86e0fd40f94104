"""HiveQL as Hive 2 to 4 and Spark's Thrift server all read it. Where they differ, a form on which they agree."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any, ClassVar

from dq_application.algebra import types
from dq_application.algebra.expressions import Aggregate, Call, Expression, Literal, Subquery, Window, any_of
from dq_application.algebra.relations import Field, Relation, Scan, SetOperation
from dq_application.algebra.types import BOOLEAN, INTEGER_BITS, TEXT, Kind, Type
from dq_application.dialects.base import Scope, constant
from dq_application.dialects.database import Ask, DatabaseDialect, MissingTableError, TimeoutVariable, name_parts
from dq_application.dialects.hive_catalogue import describe_table
from dq_application.dialects.spark import BITMAPS
from dq_application.errors import QueryError, UnsupportedError
from dq_application.sql.calendar_days import REAL_DAY
from dq_application.sql.time_patterns import TimePattern

_AS_TEXT = "CAST({} AS STRING)"
_ESCAPES = str.maketrans({"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t"})
_BLANKS = r"[\x00-\x20\x7f]*"
# Where each field stands in a timestamp's text, and what it is where a pattern lacks it.
_TIME_TEXT, _TIME_DEFAULTS = "yyyy-MM-dd HH:mm:ss", "1970-01-01 00:00:00"
_TIME_FIELDS = re.findall(r"\w+", _TIME_TEXT)
_RANKINGS = ("row_number", "rank", "dense_rank")
_ON_SPARK = {
    "spark.sql.variable.substitute": "false",
    "spark.sql.ansi.enabled": "false",
    "spark.sql.parser.escapedStringLiterals": "false",
    # Each of these would leave rows out in silence.
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "kyuubi.operation.result.max.rows": "0",
}


class HiveDialect(DatabaseDialect):
    name = "Hive"
    is_warehouse = True
    quote = "`"
    null_safe_equal = "<=>"
    groups_by_position = False  # Hive would take the number for a constant
    type_names: ClassVar[dict[Kind, str]] = {
        kind: kind.value.upper() for kind in Kind if kind not in (Kind.NULL, Kind.INSTANT, Kind.NESTED)
    }
    aggregates: ClassVar[dict[str, str]] = {
        **DatabaseDialect.aggregates,
        **{op: op.upper() for op in (*_RANKINGS, "bit_or")},
    }
    encodings: ClassVar[dict[Kind, str]] = {
        **dict.fromkeys((Kind.NULL, Kind.TEXT, Kind.DATE, Kind.TIMESTAMP), _AS_TEXT),
        Kind.BOOLEAN: "CAST({} AS INT)",
        Kind.FLOAT: "CAST({} AS DOUBLE)",
        Kind.BINARY: "HEX({})",
    }
    templates: ClassVar[dict[str, str]] = {
        **DatabaseDialect.templates,
        **{op: f"{op.upper()}({{all}})" for op in ("length", "lower", "upper", "concat", "datediff")},
        **{op: f"{op.upper()}({{0}})" for op in ("year", "month", "day", "hour", "minute", "second")},
        "in_query": "({0} IN {1})",
        **BITMAPS,
    }

    def identify(self, ask: Ask) -> None:
        # Hive shows a setting as one column, and Spark as two.
        self.is_spark = len(ask("SET hive.variable.substitute")[0]) == 2
        timeout = "spark.sql.thriftServer.queryTimeout" if self.is_spark else "hive.query.timeout.seconds"
        self.timeout_variable = TimeoutVariable(f"SET {timeout}", f"{timeout}={{}}s")
        self.release = 0
        with suppress(QueryError):  # the function came in Hive 2.1 and Spark 3
            self.release = int(ask("SELECT VERSION()")[0][0].partition(".")[0])

    def session(self, read_only: bool) -> list[str]:
        """Hive's own settings go with the login."""
        settings = {**_ON_SPARK, "spark.sql.session.timeZone": self.zone_name}
        return [f"SET {key}={value}" for key, value in settings.items()] if self.is_spark else []

    def describe(self, ask: Ask, table: str, own_filter: str) -> Scan:
        *schema, name = map(self.identifier, name_parts(table))
        database = ".".join(schema) or self.identifier(self.database.name or "default")
        sql = f"{database}.{name}"
        try:
            return Scan(table, sql, describe_table(ask, sql).fields, self.database, own_filter)
        except QueryError as error:
            if not re.search("Table not found|Table or view not found|cannot be found", str(error)):
                raise
        others = [row[1 if self.is_spark else 0] for row in ask(f"SHOW TABLES IN {database}")]
        raise MissingTableError(self.database, table, others)

    def keeps_equals(self, field: Field, text: str) -> bool:
        """The metastore looks up a partition only by the bare column, which a VARCHAR is not once it is cast."""
        return field.length is not None

    def query(self, relation: Relation) -> str:
        if isinstance(relation, SetOperation):
            # Hive's releases differ on parentheses around the parts.
            parts = (f"SELECT * FROM ({self.query(part)}) part" for part in (relation.left, relation.right))
            return f" {relation.op} ".join(parts)
        if getattr(relation, "order_by", ()):
            self._require_modern("sorting")
        return super().query(relation)

    def expression(self, node: Expression, scope: Scope) -> str:
        if isinstance(node, Subquery):
            self._require_modern("a subquery")
        if isinstance(node, Window):
            self._require_modern("a window")
            if any(arg.type.is_float or isinstance(arg, Literal) for arg in node.args):
                raise UnsupportedError("a window over doubles or constants")
        return super().expression(node, scope)

    def text(self, value: str) -> str:
        if "\0" in value:
            raise UnsupportedError("a NUL character")
        return f"'{value.translate(_ESCAPES)}'"

    def literal(self, value: Any, type_: Type) -> str:
        if value is None:
            return "NULL" if type_.kind is Kind.NULL else f"CAST(NULL AS {self.type_name(type_)})"
        if type_.kind is Kind.DECIMAL or (type_.kind is Kind.BIGINT and not -(2**31) < value < 2**31):
            # Before Hive 2.3, 0.1 is a double.
            return f"CAST('{super().literal(value, type_)}' AS {self.type_name(type_)})"
        return super().literal(value, type_)

    def comparable(self, node: Expression, scope: Scope) -> str:
        if node.type.is_float or node.type.kind in (Kind.NESTED, Kind.NULL):
            # Hive tells -0.0 from 0.0, and NaN from itself.
            raise UnsupportedError(f"grouping or sorting by a {node.type}")
        return self.expression(node, scope)

    def aggregate(self, node: Aggregate, scope: Scope) -> str:
        if node.op == "bit_or" and not (self.is_spark and self.release >= 3):
            raise UnsupportedError("a bitmap")
        if node.op not in ("min", "max") or not node.type.is_float:
            return super().aggregate(node, scope)
        value = self.expression(node.args[0], scope)
        if node.op == "min":
            return f"COALESCE(MIN(CASE WHEN {_is_nan(value)} = 0 THEN {value} END), MIN({value}))"
        return f"COALESCE(MAX(CASE WHEN {_is_nan(value)} = 1 THEN {value} END), MAX({value}))"

    def _require_modern(self, what: str) -> None:
        if not self.is_spark and self.release < 3:
            raise UnsupportedError(f"{what} before Hive 3")

    def _write_encode(self, node: Call, scope: Scope) -> str:
        (value,) = node.args
        sql = self.expression(value, scope)
        if value.type.kind is Kind.NESTED and self.is_spark:
            return f"TO_JSON({sql})"
        if value.type.kind is not Kind.DECIMAL:
            return super()._write_encode(node, scope)
        scale, text = value.type.scale, _AS_TEXT.format(sql)
        if self.is_spark and scale > 6:  # its own text for a decimal below a millionth has an exponent
            return f"CASE WHEN ABS({sql}) < 1 THEN FORMAT_NUMBER({sql}, {scale}) ELSE {text} END"
        # Hive 2 drops the zeros at the end.
        padded = f"CONCAT({text}, IF(INSTR({text}, '.') > 0, '', '.'), '{'0' * scale}')"
        return f"REGEXP_EXTRACT({padded}, '^-?[0-9]+[.][0-9]{{{scale}}}', 0)" if scale else text

    def _write_comparison(self, node: Call, scope: Scope) -> str:
        if not node.args[0].type.is_float:
            return super()._write_comparison(node, scope)
        # To Spark, NaN equals itself and is greater than any number.
        left, right = self.arguments(node, scope)
        by_nan, by_value = (f"{a} {node.op} {b}" for a, b in ((_is_nan(left), _is_nan(right)), (left, right)))
        return f"CASE WHEN {_is_nan(left)} + {_is_nan(right)} > 0 THEN {by_nan} ELSE {by_value} END"

    def _write_in(self, node: Call, scope: Scope) -> str:
        value, *choices = node.args
        are_plain = all(isinstance(choice, Literal) and choice.value is not None for choice in choices)
        if are_plain and all(arg.type == TEXT or arg.type.is_integer for arg in node.args):
            return super()._write_in(node, scope)
        # Hive's IN takes only constants in some releases, and looks them up in a hash set.
        return self.expression(any_of(Call("=", (value, choice), BOOLEAN) for choice in choices), scope)

    def _write_cast(self, node: Call, scope: Scope) -> str:
        source, target = node.args[0].type, node.type
        sql = self.expression(node.args[0], scope)
        if source == TEXT and target.is_integer:
            # Spark drops blanks and a fraction; Hive's releases differ. On a partition column this still prunes.
            is_number = self._matches(sql, rf"^{_BLANKS}[+-]?(?=[0-9.])[0-9]*(?:\.[0-9]*)?{_BLANKS}\z")
            parts, whole = self.text(rf"(?s)^{_BLANKS}\+?(-?)([0-9]*).*"), self.text(r"$1\0$2")
            number = f"CAST(REGEXP_REPLACE({sql}, {parts}, {whole}) AS {self.type_name(target)})"
            return f"CASE WHEN {is_number} THEN {number} END"
        is_same_everywhere = (
            target.holds(source)
            or (target == types.DOUBLE and source.is_number)
            or (target == TEXT and (source.is_integer or source.is_time))
            or (target.is_time and source.is_time)
            or (target.is_integer and source == BOOLEAN)
        )
        if not is_same_everywhere:
            raise UnsupportedError(f"casting {source} to {target}")
        return f"CAST({sql} AS {self.type_name(target)})"

    def _write_real_day(self, node: Call, scope: Scope) -> str:
        """Text that is known to name a day, as a date or a timestamp."""
        return f"CAST(CAST({self.expression(node.args[0], scope)} AS DATE) AS {self.type_name(node.type)})"

    def _write_arithmetic(self, node: Call, scope: Scope) -> str:
        left, right = self.arguments(node, scope)
        name = self.type_name(node.type)
        if node.type.is_integer:
            # Hive's vectorized operators work in 64 bits whatever the type, and so do not wrap as Spark's do.
            result, bits = f"CAST({left} AS BIGINT) {node.op} {right}", INTEGER_BITS[node.type.kind]
            if bits < 64:
                result = f"CAST(PMOD({result} + {1 << bits - 1}L, {1 << bits}L) - {1 << bits - 1}L AS {name})"
        elif node.type == types.DOUBLE:
            result = f"{left} {node.op} {right}"
        elif node.type.kind is Kind.DECIMAL and node.op in "+-*" and node.type.precision < types.MAX_PRECISION:
            result = f"CAST({left} {node.op} {right} AS {name})"
        else:
            raise UnsupportedError(f"{node.args[0].type} {node.op} {node.args[1].type}")
        return f"CASE WHEN {right} <> 0 THEN {result} END" if node.op in "/%" else f"({result})"

    def _write_substring(self, node: Call, scope: Scope) -> str:
        """Hive's SUBSTR counts an emoji as two characters."""
        position, length = constant(node.args[1]), constant(node.args[2])
        if min(position, length) < 0:
            raise UnsupportedError("substring from the end")
        pattern = f"(?s)^.{{0,{max(position - 1, 0)}}}(.{{0,{min(length, 2**30)}}})"
        return f"REGEXP_EXTRACT({self.expression(node.args[0], scope)}, '{pattern}', 1)"

    def _write_rlike(self, node: Call, scope: Scope) -> str:
        # Hive's vectorized filter takes a plain word for the whole text, and an empty pattern matches nothing.
        return self._matches(self.expression(node.args[0], scope), f"(?:){constant(node.args[1])}")

    def _write_like(self, node: Call, scope: Scope) -> str:
        """Hive's own LIKE stops at a line break, and reads backslashes in another way."""
        wildcards = {"%": ".*", "_": "."}
        pieces = re.findall(r"\\?.", constant(node.args[1]), re.DOTALL)
        pattern = "".join(wildcards.get(piece) or re.escape(piece[-1]) for piece in pieces)
        return self._matches(self.expression(node.args[0], scope), rf"(?s)^{pattern}\z")

    def _write_parse_time(self, node: Call, scope: Scope) -> str:
        """Hive's parser is lenient, and was replaced in Hive 3.1, so the fields are cut out by position."""
        value, pattern = self.expression(node.args[0], scope), _of_fixed_width(node.args[1])
        layout = "".join(letters or "\0" * len(text) for letters, text in pattern.pieces)
        parts = (
            f"SUBSTR({value}, {layout.index(piece[0]) + 1}, {len(piece[0])})"
            if piece[0] in pattern.fields
            else self.text(_TIME_DEFAULTS[piece.start() : piece.end()])
            for piece in re.finditer(r"\w+|\W", _TIME_TEXT)
        )
        text = f"CONCAT({', '.join(parts)})"
        shape = rf"^{pattern.regex}\z"
        is_valid = f"{self._matches(value, shape)} AND {self._matches(text, f'^{REAL_DAY}')}"
        return f"CASE WHEN {is_valid} THEN CAST({text} AS TIMESTAMP) END"

    def _write_date_format(self, node: Call, scope: Scope) -> str:
        time = _AS_TEXT.format(self.expression(node.args[0], scope))
        pattern = _of_fixed_width(node.args[1])
        parts = (
            f"SUBSTR({time}, {_TIME_TEXT.index(letters) + 1}, {len(letters)})" if letters else self.text(text)
            for letters, text in pattern.pieces
        )
        return f"CONCAT({', '.join(parts)})"

    def _matches(self, sql: str, pattern: str) -> str:
        return f"({sql} RLIKE {self.text(pattern)})"


def _is_nan(sql: str) -> str:
    """1, 0 or NULL."""
    return f"CAST(CAST({sql} AS STRING) = 'NaN' AS INT)"


def _of_fixed_width(argument: Expression) -> TimePattern:
    pattern = TimePattern(constant(argument))
    if not pattern.fields or not set(pattern.fields) <= set(_TIME_FIELDS) or max(pattern.text) > "\uffff":
        raise UnsupportedError(f"the time pattern {pattern.text}")
    return pattern
