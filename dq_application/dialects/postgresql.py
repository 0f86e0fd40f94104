"""PostgreSQL."""

from __future__ import annotations

import re
from collections.abc import Sequence
from datetime import timedelta, timezone
from typing import Any, ClassVar

from dq_application.algebra import types
from dq_application.algebra.expressions import Aggregate, Call, Expression, Literal
from dq_application.algebra.relations import Field, Scan
from dq_application.algebra.types import Kind
from dq_application.dialects.base import SPREADS, Scope, constant
from dq_application.dialects.database import (
    Ask,
    DatabaseDialect,
    MissingTableError,
    TimeoutVariable,
    name_parts,
    pick_table,
)
from dq_application.errors import UnsupportedError

_AS_TEXT = "CAST({} AS TEXT)"
_TYPES = {
    "boolean": types.BOOLEAN,
    "smallint": types.SMALLINT,
    "integer": types.INT,
    "bigint": types.BIGINT,
    "real": types.FLOAT,
    "double precision": types.DOUBLE,
    "text": types.TEXT,
    "character varying": types.TEXT,
    "date": types.DATE,
    "timestamp without time zone": types.TIMESTAMP,
    "timestamp with time zone": types.INSTANT,
    "bytea": types.BINARY,
}
_TABLES = "pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace AND c.relkind IN ('r', 'v', 'm', 'f', 'p')"
# A key says nothing of the rows of tables that inherit from this one, nor a NOT VALID constraint of older rows.
_COLUMNS = f"""
SELECT n.nspname, c.relname, CAST(c.reltuples AS BIGINT), a.attname,
  CASE t.typtype WHEN 'd' THEN format_type(t.typbasetype, t.typtypmod) ELSE format_type(a.atttypid, a.atttypmod) END,
  (SELECT collname FROM pg_collation WHERE oid = a.attcollation),
  CAST(c.relkind = 'r' AND NOT c.relhassubclass AND a.attnotnull AND NOT EXISTS (
    SELECT 1 FROM pg_constraint k WHERE k.conrelid = c.oid AND k.contype = 'n' AND NOT k.convalidated
      AND k.conkey[1] = a.attnum) AS INT),
  CAST(c.relkind = 'r' AND NOT c.relhassubclass AND EXISTS (
    SELECT 1 FROM pg_index i WHERE i.indrelid = c.oid AND i.indisunique AND i.indisvalid
      AND i.indpred IS NULL AND i.indnatts = 1 AND i.indkey[0] = a.attnum) AS INT)
FROM {_TABLES}
JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
JOIN pg_type t ON t.oid = a.atttypid
WHERE {{}} ORDER BY a.attnum"""


class PostgresDialect(DatabaseDialect):
    name = "PostgreSQL"
    takes_writers = True
    type_names: ClassVar[dict[Kind, str]] = {
        Kind.TEXT: "TEXT",
        Kind.BIGINT: "BIGINT",
        Kind.FLOAT: "REAL",
        Kind.DOUBLE: "DOUBLE PRECISION",
        Kind.DATE: "DATE",
        Kind.TIMESTAMP: "TIMESTAMP",
        Kind.INSTANT: "TIMESTAMPTZ",
    }
    column_types: ClassVar[dict[Kind, str]] = {**type_names, Kind.TINYINT: "SMALLINT", Kind.BINARY: "BYTEA"}
    encodings: ClassVar[dict[Kind, str]] = {
        **dict.fromkeys((Kind.NULL, Kind.DECIMAL, Kind.TEXT, Kind.DATE, Kind.TIMESTAMP), _AS_TEXT),
        Kind.BOOLEAN: "CAST({} AS INT)",
        Kind.BIGINT: "CAST({} AS BIGINT)",
        Kind.FLOAT: "CAST({} AS DOUBLE PRECISION)",
        Kind.INSTANT: "CAST({} AT TIME ZONE 'UTC' AS TEXT) || '+00:00'",
        Kind.BINARY: "UPPER(ENCODE({}, 'hex'))",
    }
    templates: ClassVar[dict[str, str]] = {
        **DatabaseDialect.templates,
        "length": "LENGTH({0})",
        "like": '({0} COLLATE "C" LIKE {1})',
        "plain_like": "({0} LIKE {1})",
    }
    timeout_variable = TimeoutVariable("SHOW statement_timeout", "statement_timeout = {}", "ms")

    def identify(self, ask: Ask) -> None:
        probe = "CAST('B' < 'a' AND '_' < 'a' AND ' b' < 'a' AS INT)"
        settings = "current_setting('server_encoding'), current_setting('server_version_num')"
        ((encoding, version, sorts_by_code),) = ask(f"SELECT {settings}, {probe}")
        self.major_version = int(version) // 10000
        self.is_unicode = encoding == "UTF8"
        self.bytewise_collations = {"C", "POSIX", "ucs_basic", *(["default"] if int(sorts_by_code) else [])}

    def session(self, read_only: bool) -> list[str]:
        offset = self.time.utcoffset() or timedelta()
        zone = (
            f"INTERVAL '{offset.total_seconds()} seconds'"
            if isinstance(self.zone, timezone)
            else self.text(str(self.zone))
        )
        settings = [
            f"TIME ZONE {zone}",
            "datestyle = ISO",
            "extra_float_digits = 3",
            "standard_conforming_strings = on",
        ]
        settings += ["default_transaction_read_only = on", "transaction_read_only = on"] if read_only else []
        return [f"SET {setting}" for setting in settings]

    def describe(self, ask: Ask, table: str, own_filter: str) -> Scan:
        *schema, name = name_parts(table)
        place = f"lower(n.nspname) = lower({self.text(schema[-1])})" if schema else "pg_table_is_visible(c.oid)"
        rows = ask(_COLUMNS.replace("{}", f"lower(c.relname) = lower({self.text(name)}) AND {place}"))
        picked = pick_table(self.database, table, [tuple(row[:2]) for row in rows])
        if picked is None or schema[:-1] not in ([], [self.database.name]):
            others = ask(
                f"SELECT n.nspname || '.' || c.relname FROM {_TABLES} WHERE n.nspname !~ '^(pg_|information_)'"
            )
            raise MissingTableError(self.database, table, [other for (other,) in others])
        rows = [row for row in rows if tuple(row[:2]) == picked]
        estimate = int(rows[0][2])
        sql = ".".join(map(self.identifier, picked))
        return Scan(
            table,
            sql,
            tuple(_field(row[3:], self.is_unicode) for row in rows),
            self.database,
            own_filter,
            estimate if estimate > 0 else None,
        )

    def keeps_equals(self, field: Field, text: str) -> bool:
        return bool(field.collation) and (self.is_unicode or text.isascii())

    def keeps_order(self, field: Field, bound: str) -> bool:
        return field.collation in self.bytewise_collations and bound.isascii() and not bound.endswith(" ")

    def expression(self, node: Expression, scope: Scope) -> str:
        is_on_text = isinstance(node, Call) and any(arg.type == types.TEXT for arg in node.args)
        if is_on_text and not self.is_unicode and getattr(node, "op", "") not in ("encode", "is_null", "stored"):
            raise UnsupportedError("text in a database that is not in UTF-8")
        return super().expression(node, scope)

    def comparable(self, node: Expression, scope: Scope) -> str:
        sql = self.expression(node, scope)
        return f'{sql} COLLATE "C"' if node.type.kind is Kind.TEXT and not isinstance(node, Literal) else sql

    def aggregate(self, node: Aggregate, scope: Scope) -> str:
        # Older servers subtract sums of squares, which loses the spread of large values.
        if node.op in (*SPREADS, "percentile") and not node.distinct and self.major_version >= 12:
            value, *share = self.arguments(node, scope)
            if share:
                return f"PERCENTILE_CONT({share[0]}) WITHIN GROUP (ORDER BY {value})"
            return f"{node.op.upper()}({value})"
        kinds = {arg.type.kind for arg in node.args}
        is_unordered = kinds & {Kind.BOOLEAN, Kind.BINARY} or (Kind.TEXT in kinds and not self.is_unicode)
        if len(node.args) > 1 or (node.op != "count" and is_unordered):
            raise UnsupportedError(f"this {node.op}")
        return super().aggregate(node, scope)

    def as_decimal(self, whole_number: str) -> str:
        return f"CAST({whole_number} AS NUMERIC)"

    def _write_cast(self, node: Call, scope: Scope) -> str:
        (value,) = node.args
        if node.type == types.DOUBLE and value.type.is_number:
            return f"CAST({self.expression(value, scope)} AS DOUBLE PRECISION)"
        return super()._write_cast(node, scope)

    def _in_a_pack(self, value: Expression, scope: Scope) -> str:
        return f'{super()._in_a_pack(value, scope)} COLLATE "C"'

    def _write_comparison(self, node: Call, scope: Scope) -> str:
        sql, (left, right) = super()._write_comparison(node, scope), node.args
        if node.op == ">" and isinstance(left, Call) and left.op == "length" and isinstance(right, Literal):
            # The bytes are known without reading the text, and there are no more characters than those.
            return f"(OCTET_LENGTH({self.expression(left.args[0], scope)}) > {self.expression(right, scope)} AND {sql})"
        return sql

    def _write_concat(self, node: Call, scope: Scope) -> str:
        return f"({' || '.join(self.comparable(arg, scope) for arg in node.args)})"

    def _write_rlike(self, node: Call, scope: Scope) -> str:
        from dq_application.sql.regex_flavors import POSTGRES, translate

        return f"({self.comparable(node.args[0], scope)} ~ {self.text(translate(constant(node.args[1]), POSTGRES))})"


def _field(row: Sequence[Any], is_unicode: bool) -> Field:
    name, declared, collation, not_null, unique = row
    base, sizes = re.sub(r"\(.*\)", "", declared), list(map(int, re.findall(r"-?[0-9]+", declared)))
    type_, read = (_TYPES[base], "{}") if base in _TYPES else (types.TEXT, _AS_TEXT)
    if base == "numeric":
        # Spark's type for a number of any size.
        is_bounded = bool(sizes) and 0 <= sizes[1] <= sizes[0] <= types.MAX_PRECISION
        type_, read = (types.decimal(*sizes), "{}") if is_bounded else (types.decimal(38, 18), "ROUND({}, 18)")
    is_text = base in ("text", "character", "character varying")
    return Field(
        name,
        type_,
        read,
        nullable=not int(not_null),
        unique=bool(int(unique)) and (read == "{}" or is_text or base == "uuid"),
        collation=collation if is_text else "",
        declared=declared,
        is_packable=is_unicode and (type_ == types.TEXT or (read == "{}" and (type_.is_exact or type_.is_time))),
    )
