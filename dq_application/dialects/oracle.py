"""Oracle 12c and later, where empty text is NULL."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, ClassVar

from dq_application.algebra import types
from dq_application.algebra.expressions import Aggregate, Call, Column, Expression, Literal
from dq_application.algebra.relations import Field, Scan
from dq_application.algebra.types import Kind, Type
from dq_application.dialects.base import Scope
from dq_application.dialects.database import Ask, find_table, name_parts, type_parts
from dq_application.dialects.standard import StandardDialect
from dq_application.errors import QueryError, UnsupportedError

_CLOCK = "YYYY-MM-DD HH24:MI:SS"
# Through text, which cuts where a cast would round.
_MICROSECONDS = f"TO_TIMESTAMP(SUBSTR(TO_CHAR({{}}, '{_CLOCK}.FF9'), 1, 26), '{_CLOCK}.FF6')"
_MICROSECONDS_IN_UTC = f"FROM_TZ({_MICROSECONDS.format('SYS_EXTRACT_UTC({})')}, '+00:00')"
_TYPES = {
    **dict.fromkeys(("varchar2", "nvarchar2"), (types.TEXT, "{}")),
    # An empty LOB is not NULL, as other empty text is.
    **dict.fromkeys(("clob", "nclob"), (types.TEXT, "CASE WHEN LENGTH({}) > 0 THEN {} END")),
    **dict.fromkeys(("char", "nchar"), (types.TEXT, "RTRIM({})")),
    **dict.fromkeys(("interval", "rowid", "urowid"), (types.TEXT, "TO_CHAR({})")),
    "raw": (types.BINARY, "{}"),
    "binary_float": (types.FLOAT, "{}"),
    "binary_double": (types.DOUBLE, "{}"),
    "float": (types.DOUBLE, "CAST({} AS BINARY_DOUBLE)"),
    "date": (types.TIMESTAMP, "{}"),
    "boolean": (types.BOOLEAN, "({} = TRUE)"),
}
_NO_ESTIMATES = (
    "APPROX_FOR_AGGREGATION = FALSE",
    "APPROX_FOR_COUNT_DISTINCT = FALSE",
    "APPROX_FOR_PERCENTILE = 'NONE'",
)
_BYTEWISE = "bytewise"
_MOST_CHOICES, _MOST_BYTES = 1000, 4000


class OracleDialect(StandardDialect):
    name = "Oracle"
    operations = StandardDialect.operations | {"case", "cast", "coalesce", "length", "+", "-", "*"}
    compared = frozenset((*types.INTEGER_BITS, Kind.DECIMAL, Kind.DOUBLE, Kind.TEXT, Kind.TIMESTAMP, Kind.INSTANT))
    type_names: ClassVar[dict[Kind, str]] = {Kind.TIMESTAMP: "TIMESTAMP"}
    encodings: ClassVar[dict[Kind, str]] = {
        Kind.NULL: "TO_CHAR({})",
        Kind.FLOAT: "CAST({} AS BINARY_DOUBLE)",
        Kind.TIMESTAMP: f"REPLACE(TO_CHAR(CAST({{}} AS TIMESTAMP(9)), '{_CLOCK}.FF6'), '.000000')",
        Kind.INSTANT: f"TO_CHAR(SYS_EXTRACT_UTC({{}}), '{_CLOCK}.FF6\"+00:00\"')",
        Kind.BINARY: "RAWTOHEX({})",
    }
    any_as_text = "TO_CHAR({})"

    def identify(self, ask: Ask) -> None:
        ((character_set, collation_columns),) = ask(
            "SELECT value, (SELECT COUNT(*) FROM all_tab_columns"
            " WHERE owner = 'SYS' AND table_name = 'ALL_TAB_COLUMNS' AND column_name = 'COLLATION')"
            " FROM nls_database_parameters WHERE parameter = 'NLS_CHARACTERSET'"
        )
        self.is_unicode, self.is_12_2_or_later = character_set == "AL32UTF8", int(collation_columns) > 0

    def session(self, read_only: bool) -> list[str]:
        settings = {
            "TIME_ZONE": self.zone_name,
            "NLS_COMP": "BINARY",
            "NLS_SORT": "BINARY",
            "NLS_CALENDAR": "GREGORIAN",
            "NLS_NUMERIC_CHARACTERS": ".,",
            "NLS_DATE_FORMAT": _CLOCK,
            "NLS_TIMESTAMP_FORMAT": f"{_CLOCK}.FF",
            "NLS_TIMESTAMP_TZ_FORMAT": f"{_CLOCK}.FFTZH:TZM",
        }
        assignments = [f"{name} = {self.text(value)}" for name, value in settings.items()]
        # A system may be set to answer from stale materialized views or, since 12.2, with estimates.
        assignments.append("QUERY_REWRITE_INTEGRITY = ENFORCED")
        assignments += _NO_ESTIMATES if self.is_12_2_or_later else ()
        return [f"ALTER SESSION SET {' '.join(assignments)}"]

    def describe(self, ask: Ask, table: str, own_filter: str) -> Scan:
        *schema, name = name_parts(table)
        owner = self.text(schema[-1]) if schema else "SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA')"
        place = f"owner IN ({owner}, UPPER({owner}))"
        # A synonym is read under its own name, with the columns of what it stands for.
        tables = ask(
            f"SELECT owner, object_name, owner, object_name FROM all_objects WHERE {place}"
            " AND object_type IN ('TABLE', 'VIEW')"
            f" UNION SELECT owner, synonym_name, table_owner, table_name FROM all_synonyms WHERE {place}"
        )
        real_names = {tuple(row[:2]): row[2:] for row in tables}
        # Oracle takes a name without quotes for upper case.
        is_plain = not table.rstrip().endswith(('"', "`")) and any(row[1] == name.upper() for row in tables)
        picked = find_table(self.database, table.upper() if is_plain else table, real_names)
        real_owner, real_name = map(self.text, real_names[picked])
        collation = "collation" if self.is_12_2_or_later else "NULL"
        columns = ask(
            f"SELECT column_name, data_type, data_precision, data_scale, {collation}"
            f" FROM all_tab_columns WHERE owner = {real_owner} AND table_name = {real_name} ORDER BY column_id"
        )
        if not columns:
            raise QueryError(f"the user may not see any column of {table} in {self.database}")
        # SQL has no way to give a whole BLOB, LONG or object as text.
        readable = (column for column in columns if type_parts(column[1])[0] in (*_TYPES, "number", "timestamp"))
        return Scan(table, self.qualified(picked), tuple(map(self._field, readable)), self.database, own_filter)

    def keeps_equals(self, field: Field, text: str) -> bool:
        return bool(field.collation) and text.isascii()

    def limited(self, select: str, rows: int) -> str:
        return f"{select} FETCH FIRST {rows} ROWS ONLY"

    def literal(self, value: Any, type_: Type) -> str:
        if type_ == types.TEXT and value is not None and not 0 < len(value.encode()) <= _MOST_BYTES:
            raise UnsupportedError("text that is empty or very long")
        return super().literal(value, type_)

    def float_literal(self, value: float, type_: Type) -> str:
        if type_ != types.DOUBLE or not math.isfinite(value):
            raise UnsupportedError(f"this {type_}")
        return f"TO_BINARY_DOUBLE('{value:.17e}')"

    def time_literal(self, value: Any, type_: Type) -> str:
        if type_.kind is Kind.INSTANT:
            return f"TIMESTAMP '{value.replace(tzinfo=None)} +00:00'"
        return super().time_literal(value, type_)

    def expression(self, node: Expression, scope: Scope) -> str:
        if isinstance(node, Call) and node.op in ("case", "coalesce"):
            columns = (scope[arg][1] for arg in node.args if isinstance(arg, Column))
            if any(field.type == types.TEXT and not field.collation for field in columns):
                raise UnsupportedError("a choice between national or long text and other text")
        return super().expression(node, scope)

    def comparable(self, node: Expression, scope: Scope) -> str:
        if node.type == types.TEXT and not isinstance(node, Literal):
            return self._plain_text(node, scope)
        return super().comparable(node, scope)

    def aggregate(self, node: Aggregate, scope: Scope) -> str:
        if node.op == "count" and not node.distinct and [arg.type for arg in node.args] == [types.TEXT]:
            return f"COUNT(LENGTH({self.expression(node.args[0], scope)}))"  # COUNT takes no CLOB
        return super().aggregate(node, scope)

    def stored(self, node: Expression, scope: Scope) -> str:
        # A CHAR of spaces alone is NULL once its padding is gone.
        return self.expression(node, scope) if node.type == types.TEXT else super().stored(node, scope)

    def _plain_text(self, node: Expression, scope: Scope) -> str:
        if not isinstance(node, Column) or scope[node][1].collation != _BYTEWISE:
            raise UnsupportedError("text other than a plain column in UTF-8")
        return self.expression(node, scope)

    def _write_length(self, node: Call, scope: Scope) -> str:
        return f"LENGTH({self._plain_text(node.args[0], scope)})"

    def _write_comparison(self, node: Call, scope: Scope) -> str:
        value, other = node.args
        if other == Literal("", types.TEXT) and isinstance(value, Column):
            return f"(LENGTH({self.expression(value, scope)}) {node.op} 0)"
        return super()._write_comparison(node, scope)

    def _write_in(self, node: Call, scope: Scope) -> str:
        if len(node.args) > _MOST_CHOICES:
            raise UnsupportedError("so long a list")
        return super()._write_in(node, scope)

    def _write_encode(self, node: Call, scope: Scope) -> str:
        (value,) = node.args
        if value.type.kind is not Kind.DECIMAL:
            return super()._write_encode(node, scope)
        places = "." + "0" * value.type.scale if value.type.scale else ""
        # With room to spare, since a number that does not fit is written as #####.
        mask = f", 'FM{'9' * (56 - len(places))}0{places}'" if places else ""
        return f"TO_CHAR({self.expression(value, scope)}{mask})"

    def _field(self, column: Sequence[Any]) -> Field:
        name, declared, precision, scale, collation = column
        base, _ = type_parts(declared)
        if base == "number" and scale is None:
            return Field(name, types.decimal(38, 10), "ROUND({}, 10)")  # as in Spark
        if base == "number":
            digits, places = int(precision or types.MAX_PRECISION), int(scale)
            return Field(name, types.decimal(max(digits - min(places, 0), places), max(places, 0)))
        if base == "timestamp":
            type_, cut = (
                (types.INSTANT, _MICROSECONDS_IN_UTC) if "ZONE" in declared else (types.TIMESTAMP, _MICROSECONDS)
            )
            return Field(name, type_, cut if int(scale or 0) > 6 else "{}")
        type_, read = _TYPES[base]
        if base not in ("varchar2", "char"):
            return Field(name, type_, read)
        is_bytewise = self.is_unicode and collation in (None, "USING_NLS_COMP", "BINARY")
        return Field(name, type_, read, collation=_BYTEWISE if is_bytewise else "other")
