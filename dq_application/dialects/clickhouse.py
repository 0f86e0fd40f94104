"""ClickHouse. The SQL needs no settings, since a read-only user may not change any."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

from dq_application.algebra import types
from dq_application.algebra.expressions import Aggregate, Call, any_of, call, key_equality
from dq_application.algebra.relations import Field, Group, Join, Relation, Scan, Select
from dq_application.algebra.types import Kind, Type
from dq_application.dialects.base import Scope
from dq_application.dialects.database import Ask, find_table, name_parts, type_parts
from dq_application.dialects.warehouse import WarehouseDialect
from dq_application.errors import UnavailableError, UnsupportedError

_AS_TEXT = "toString({})"
_TYPES = {
    **dict.fromkeys(("int8", "int16", "int32"), (types.INT, "{}")),
    **dict.fromkeys(("uint8", "uint16"), (types.INT, "toInt32({})")),
    **dict.fromkeys(("date", "date32"), (types.DATE, "{}")),
    **dict.fromkeys(("datetime", "datetime64"), (types.INSTANT, "{}")),
    "bool": (types.BOOLEAN, "{}"),
    "int64": (types.BIGINT, "{}"),
    "uint32": (types.BIGINT, "toInt64({})"),
    "uint64": (types.decimal(20, 0), "toDecimal128({}, 0)"),
    "float32": (types.FLOAT, "{}"),
    "float64": (types.DOUBLE, "{}"),
    "string": (types.TEXT, "{}"),
}
_OLDEST = (23, 8)
_OVERFLOWS = ("read", "timeout", "result", "group_by", "sort", "distinct", "set", "join", "transfer")
EXACT_ANSWERS = {
    **{f"{step}_overflow_mode": "throw" for step in _OVERFLOWS},
    **dict.fromkeys(("read_overflow_mode_leaf", "timeout_overflow_mode_leaf"), "throw"),
    **dict.fromkeys(("limit", "offset", "skip_unavailable_shards", "use_query_cache"), "0"),
    "empty_result_for_aggregation_by_empty_set": "0",
    "apply_deleted_mask": "1",
    "date_time_output_format": "simple",
}
"""With any other value, each of these gives a partial, stale or garbled answer, and no error."""


class ClickHouseDialect(WarehouseDialect):
    name = "ClickHouse"
    quote = "`"
    has_backslash_escapes = True
    is_nan = "isNaN({0})"
    finds_pattern = "match({0}, {1})"
    time_casts = ()
    type_names: ClassVar[dict[Kind, str]] = {
        **{kind: f"Int{bits}" for kind, bits in types.INTEGER_BITS.items()},
        Kind.BOOLEAN: "Bool",
        Kind.FLOAT: "Float32",
        Kind.DOUBLE: "Float64",
        Kind.TEXT: "String",
    }
    encodings: ClassVar[dict[Kind, str]] = {
        **dict.fromkeys((Kind.BOOLEAN, *types.INTEGER_BITS), "toInt64({})"),
        Kind.NULL: "CAST({} AS Nullable(String))",
        Kind.DATE: _AS_TEXT,
        Kind.TEXT: "toValidUTF8({})",
        Kind.FLOAT: "toFloat64({})",
        Kind.INSTANT: "concat(toString({}, 'UTC'), '+00:00')",
    }
    templates: ClassVar[dict[str, str]] = {
        **WarehouseDialect.templates,
        "abs": "if({0} < 0, negate({0}), {0})",  # its own gives an unsigned number
        "length": "lengthUTF8({0})",
        "like": "({0} LIKE {1})",
    }
    trims: ClassVar[dict[str, str]] = {"trim": "trimBoth({})", "ltrim": "trimLeft({})", "rtrim": "trimRight({})"}
    any_as_text = _AS_TEXT

    def identify(self, ask: Ask) -> None:
        ((version,),) = ask("SELECT version()")
        if tuple(map(int, version.split(".")[:2])) < _OLDEST:
            raise UnavailableError(f"{self.database} is ClickHouse {version}; 23.8 or later is needed")
        changes = (f"name = '{name}' AND value <> '{value}'" for name, value in EXACT_ANSWERS.items())
        for (name,) in ask(f"SELECT name FROM system.settings WHERE {' OR '.join(changes)}"):
            raise UnavailableError(
                f"{self.database}: the user's setting {name} would change answers in silence; "
                f"set it to {EXACT_ANSWERS[name]}"
            )

    def session(self, read_only: bool) -> list[str]:
        return []  # over HTTP, each query stands alone

    def describe(self, ask: Ask, table: str, own_filter: str) -> Scan:
        *schema, _ = name_parts(table)
        place = f"database = {self.text(schema[-1]) if schema else 'currentDatabase()'}"
        picked = find_table(self.database, table, ask(f"SELECT database, name FROM system.tables WHERE {place}"))
        columns = ask(
            f"SELECT name, type FROM system.columns WHERE {place} AND table = {self.text(picked[-1])}"
            " AND default_kind <> 'EPHEMERAL' AND type NOT LIKE 'AggregateFunction%' ORDER BY position"
        )
        fields = tuple(replace(_field(name, declared), declared=declared) for name, declared in columns)
        return Scan(table, self.qualified(picked), fields, self.database, own_filter)

    def query(self, relation: Relation) -> str:
        scan = relation.source if isinstance(relation, (Select, Group)) else None
        if isinstance(relation, (Select, Group)) and isinstance(scan, Scan) and scan.own_filter and not scan.shards:
            # In a WHERE, an alias of the select list would hide a column of the same name.
            names = (
                (field.computed and f"{field.computed} AS ") + self.identifier(field.name) for field in scan.fields
            )
            filtered = f"(SELECT {', '.join(names)} FROM {scan.sql} WHERE ({scan.own_filter}))"
            fields = tuple(replace(field, computed="") for field in scan.fields)
            relation = replace(relation, source=replace(scan, sql=filtered, fields=fields, own_filter=""))
        return super().query(relation)

    def shard_called(self, sql: str, name: str) -> str:
        return sql  # `_from` gives every table an alias of its own

    def identifier(self, name: str) -> str:
        return super().identifier(name.replace("\\", "\\\\"))

    def type_name(self, type_: Type) -> str:
        # Arithmetic keeps its operands' width, so every decimal is of the widest kind.
        name = f"Decimal(38, {type_.scale})" if type_.kind is Kind.DECIMAL else super().type_name(type_)
        return f"Nullable({name})"

    def time_literal(self, value: Any, type_: Type) -> str:
        if type_.kind is Kind.TIMESTAMP or not 1970 < value.year < 2106:
            raise UnsupportedError("a time beyond the range of Date and DateTime")
        if type_.kind is Kind.DATE:
            return f"toDate('{value}')"
        return f"toDateTime64('{value.replace(tzinfo=None)}', 6, 'UTC')"

    def aggregate(self, node: Aggregate, scope: Scope) -> str:
        sql = super().aggregate(node, scope)
        if node.op == "count":
            # COUNT(DISTINCT) may be set to give an estimate.
            exact = f"uniqExact({self.expression(node.args[0], scope)})" if node.distinct else sql
            return f"toInt64(ifNull({exact}, 0))"
        if node.distinct:
            raise UnsupportedError(f"{node.op} of distinct values")
        # Over no rows, an aggregate of a column that cannot be NULL gives 0.
        return f"{node.op}(toNullable({self.expression(node.args[0], scope)}))"

    def _select_list(self, columns: Sequence[tuple[str, str]]) -> str:
        # An outer join fills in a type's default, which is NULL only if the type has it.
        return super()._select_list([(name, f"toNullable({value})") for name, value in columns])

    def _from(self, source: Relation, alias: str = "t", side: str = "") -> tuple[str, Scope]:
        if isinstance(source, Scan):
            has_alias = source.sql.endswith(") q")  # the user's own query
            rows = f"(SELECT * FROM {source.sql})" if has_alias else source.sql
            return f"{rows} {alias}", self.scope_of(source, alias)
        if isinstance(source, Join) and source.kind in ("semi", "anti"):
            source = replace(source, kind=f"left {source.kind}")
        elif isinstance(source, Join):
            source = replace(source, kind=f"all {source.kind}")
        return super()._from(source, alias, side)

    def _write_encode(self, node: Call, scope: Scope) -> str:
        (value,) = node.args
        if value.type.kind is Kind.DECIMAL:  # toString would drop the closing zeros
            return f"toDecimalString({self.expression(value, scope)}, {value.type.scale})"
        return super()._write_encode(node, scope)

    def _write_comparison(self, node: Call, scope: Scope) -> str:
        if node.op != "<=>":
            return super()._write_comparison(node, scope)
        left, right = self._operands(node, scope)
        if key_equality(node):
            # Older releases know isNotDistinctFrom only in ON.
            return f"isNotDistinctFrom({left}, {right})"
        return f"ifNull({left} = {right}, {left} IS NULL AND {right} IS NULL)"

    def _write_in(self, node: Call, scope: Scope) -> str:
        # IN gives false, not NULL, where a side is NULL.
        value, *choices = node.args
        return self.expression(any_of(call("=", (value, choice), types.BOOLEAN) for choice in choices), scope)

    def _write_substring(self, node: Call, scope: Scope) -> str:
        return "substringUTF8" + super()._write_substring(node, scope).removeprefix("SUBSTR")


def _field(name: str, declared: str) -> Field:
    inner = re.sub(r"^(?:LowCardinality\(|Nullable\(|SimpleAggregateFunction\(\w+, )+", "", declared)
    base, sizes = type_parts(inner)
    if base == "decimal" and sizes[0] <= types.MAX_PRECISION:
        return Field(name, types.decimal(*sizes[:2]), f"toDecimal128({{}}, {sizes[1]})")
    if base == "datetime64" and sizes[0] > 6:
        return Field(name, types.INSTANT, "toDateTime64({}, 6, 'UTC')")
    return Field(name, *_TYPES.get(base, (types.TEXT, _AS_TEXT)))
