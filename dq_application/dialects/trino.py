"""Trino, and Presto."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, ClassVar

from dq_application.algebra import types
from dq_application.algebra.expressions import all_of
from dq_application.algebra.relations import Field, Join, Relation, Scan
from dq_application.algebra.types import Kind, Type
from dq_application.dialects.base import Scope
from dq_application.dialects.database import Ask, TimeoutVariable, find_table, name_parts, type_parts
from dq_application.dialects.warehouse import WarehouseDialect
from dq_application.errors import QueryError, UnsupportedError

_AS_TEXT = "CAST({} AS VARCHAR)"
_TYPES = {
    **{name: (Type.named(name), "{}") for name in ("boolean", "tinyint", "smallint", "bigint", "double", "date")},
    **dict.fromkeys(("array", "map", "row"), (types.NESTED, "{}")),
    "integer": (types.INT, "{}"),
    "real": (types.FLOAT, "{}"),
    "varchar": (types.TEXT, "{}"),
    "char": (types.TEXT, f"RTRIM({_AS_TEXT}, ' ')"),
    "json": (types.TEXT, "JSON_FORMAT({})"),
    "varbinary": (types.BINARY, "{}"),
}


class TrinoDialect(WarehouseDialect):
    name = "Trino"
    lists_query_columns = True
    is_nan = "IS_NAN({0})"
    finds_pattern = "REGEXP_LIKE({0}, {1})"
    type_names: ClassVar[dict[Kind, str]] = {
        **{kind: kind.value.upper() for kind in (Kind.BOOLEAN, Kind.TINYINT, Kind.SMALLINT, Kind.BIGINT, Kind.DOUBLE)},
        Kind.INT: "INTEGER",
        Kind.FLOAT: "REAL",
        Kind.TEXT: "VARCHAR",
        Kind.DATE: "DATE",
        Kind.TIMESTAMP: "TIMESTAMP",
    }
    encodings: ClassVar[dict[Kind, str]] = {
        **dict.fromkeys((Kind.NULL, Kind.DECIMAL, Kind.DATE, Kind.TIMESTAMP), _AS_TEXT),
        Kind.BOOLEAN: "CAST({} AS BIGINT)",
        Kind.FLOAT: "CAST({} AS DOUBLE)",
        Kind.INSTANT: "REPLACE(CAST({} AT TIME ZONE 'UTC' AS VARCHAR), ' UTC', '+00:00')",
        Kind.BINARY: "TO_HEX({})",
        Kind.NESTED: "JSON_FORMAT(CAST({} AS JSON))",
    }
    templates: ClassVar[dict[str, str]] = {
        **WarehouseDialect.templates,
        "length": "LENGTH({0})",
        "concat": "CONCAT({all}, '')",  # it wants two arguments at least
        "like": "({0} LIKE {1} ESCAPE '\\')",
    }
    # Unless it is told which characters, it takes all white space.
    trims: ClassVar[dict[str, str]] = {op: f"{op.upper()}({{}}, ' ')" for op in WarehouseDialect.trims}
    any_as_text = _AS_TEXT
    timeout_variable = TimeoutVariable(
        "SHOW SESSION LIKE 'query_max_run_time'", "SESSION query_max_run_time = '{}s'", column=1
    )

    def session(self, read_only: bool) -> list[str]:
        return [f"SET TIME ZONE {self.text(self.zone_name)}"]

    def describe(self, ask: Ask, table: str, own_filter: str) -> Scan:
        # Names have no letter case here.
        parts = [part.lower() for part in name_parts(table)]
        defaults = self.database.name.lower().replace(".", "/").split("/")[: max(3 - len(parts), 0)]
        parts = [*filter(None, defaults), *parts]
        if len(parts) != 3:
            raise QueryError(f"name {table} as catalog.schema.table, or end the URL with /catalog/schema")
        catalog, schema, name = parts
        facts, place = f"{self.identifier(catalog)}.information_schema", f"table_schema = {self.text(schema)}"
        columns = ask(
            f"SELECT column_name, data_type FROM {facts}.columns"
            f" WHERE {place} AND table_name = {self.text(name)} ORDER BY ordinal_position"
        )
        if not columns:
            find_table(self.database, table, ask(f"SELECT table_name FROM {facts}.tables WHERE {place}"))
            raise QueryError(f"the user may not see any column of {table} in {self.database}")
        fields = tuple(replace(_field(name, declared), declared=declared) for name, declared in columns)
        return Scan(table, self.qualified(parts), fields, self.database, own_filter)

    def time_literal(self, value: Any, type_: Type) -> str:
        if type_.kind is Kind.INSTANT:
            return f"TIMESTAMP '{value.replace(tzinfo=None)} UTC'"
        return super().time_literal(value, type_)

    def _from(self, source: Relation, alias: str = "t", side: str = "") -> tuple[str, Scope]:
        if not isinstance(source, Join) or source.kind not in ("semi", "anti"):
            return super()._from(source, alias, side)
        left, scope = self._from(source.left, "l", "left")
        right, right_scope = self._from(source.right, "r", "right")
        match = f"EXISTS (SELECT 1 FROM {right} WHERE {self.expression(all_of(source.on), {**scope, **right_scope})})"
        return f"(SELECT * FROM {left} WHERE {'NOT ' * (source.kind == 'anti')}{match}) l", scope


class PrestoDialect(TrinoDialect):
    name = "Presto"

    def session(self, read_only: bool) -> list[str]:
        return []  # it has no SET TIME ZONE

    def time_literal(self, value: Any, type_: Type) -> str:
        if getattr(value, "microsecond", 0):
            raise UnsupportedError("a fraction of a second")
        return super().time_literal(value, type_)


def _field(name: str, declared: str) -> Field:
    base, sizes = type_parts(declared)
    if base == "decimal":
        return Field(name, types.decimal(*sizes))
    if base != "timestamp":
        return Field(name, *_TYPES.get(base, (types.TEXT, _AS_TEXT)))
    field = Field(name, types.INSTANT if declared.endswith("with time zone") else types.TIMESTAMP)
    if max(sizes, default=0) <= 6:
        return field
    # A cast would round to microseconds, where Spark cuts.
    clock = "{} AT TIME ZONE 'UTC'" if field.type == types.INSTANT else "{}"
    cut = f"CAST(SUBSTR(CAST({clock} AS VARCHAR), 1, 26) AS TIMESTAMP(6))"
    return replace(field, read=f"WITH_TIMEZONE({cut}, 'UTC')" if field.type == types.INSTANT else cut)
