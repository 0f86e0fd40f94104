"""StarRocks, over MySQL's protocol."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, ClassVar

from dq_application.algebra import types
from dq_application.algebra.expressions import Aggregate, Call
from dq_application.algebra.relations import Field, Scan
from dq_application.algebra.types import Kind, Type
from dq_application.dialects.base import Scope, constant
from dq_application.dialects.database import Ask, TimeoutVariable, find_table, name_parts, type_parts
from dq_application.dialects.warehouse import WarehouseDialect
from dq_application.errors import QueryError, UnsupportedError

_AS_TEXT = "CAST({} AS STRING)"
_TYPES = {
    **dict.fromkeys(("tinyint", "smallint", "int"), (types.INT, "{}")),
    **dict.fromkeys(("varchar", "string", "text"), (types.TEXT, "{}")),
    **dict.fromkeys(("binary", "varbinary"), (types.BINARY, "{}")),
    **dict.fromkeys(("date", "datev2"), (types.DATE, "{}")),
    **dict.fromkeys(("datetime", "datetimev2"), (types.TIMESTAMP, "{}")),
    "char": (types.TEXT, "RTRIM({})"),
    "boolean": (types.BOOLEAN, "{}"),
    "bigint": (types.BIGINT, "{}"),
    "float": (types.FLOAT, "{}"),
    "double": (types.DOUBLE, "{}"),
}
# Only aggregate functions can read these.
_SKETCHES = ("hll", "bitmap", "percentile", "quantile_state", "agg_state")
_MOST_SUMMED_PLACES = 18
_SMALLEST_WHOLE_DOUBLE = 1e-20


class StarRocksDialect(WarehouseDialect):
    name = "StarRocks"
    quote = "`"
    has_backslash_escapes = True
    null_safe_equal = "<=>"
    finds_pattern = "({0} REGEXP {1})"
    joins: ClassVar[dict[str, str]] = {"semi": "LEFT SEMI", "anti": "LEFT ANTI", "full": "FULL OUTER"}
    type_names: ClassVar[dict[Kind, str]] = {
        **{kind: kind.value.upper() for kind in (*types.INTEGER_BITS, Kind.BOOLEAN, Kind.FLOAT, Kind.DOUBLE)},
        Kind.TEXT: "STRING",
        Kind.DATE: "DATE",
        Kind.TIMESTAMP: "DATETIME",
    }
    encodings: ClassVar[dict[Kind, str]] = {
        **dict.fromkeys((Kind.NULL, Kind.DECIMAL, Kind.DATE, Kind.TIMESTAMP), _AS_TEXT),
        Kind.BOOLEAN: "CAST({} AS BIGINT)",
        Kind.FLOAT: "CAST({} AS DOUBLE)",
        Kind.BINARY: "HEX({})",
    }
    templates: ClassVar[dict[str, str]] = {**WarehouseDialect.templates, "length": "CHAR_LENGTH({0})"}
    any_as_text = _AS_TEXT
    sets_many_at_once = True
    timeout_variable = TimeoutVariable("SHOW VARIABLES LIKE 'query_timeout'", "query_timeout = {}", column=1)
    # Else a count may come from a sketch or a stale view, or the SQL be read as Trino's. Not every release has each.
    exact_answers: ClassVar[dict[str, str]] = {
        "enable_count_distinct_rewrite_by_hll_bitmap": "false",
        "count_distinct_implementation": "'default'",
        "enable_materialized_view_rewrite": "false",
        "sql_dialect": "'starrocks'",
    }

    def identify(self, ask: Ask) -> None:
        self.corrections = {
            name: value
            for name, value in self.exact_answers.items()
            for row in ask(f"SHOW VARIABLES LIKE '{name}'")
            if str(row[1]).lower() != value.strip("'")
        }
        for _, modes, *_ in ask("SHOW VARIABLES LIKE 'sql_mode'"):
            if "NO_BACKSLASH_ESCAPES" in modes:
                kept = (mode for mode in modes.split(",") if mode != "NO_BACKSLASH_ESCAPES")
                self.corrections["sql_mode"] = self.text(",".join(kept))

    def session(self, read_only: bool) -> list[str]:
        settings = {"time_zone": self.text(self.zone_name), "sql_select_limit": 2**63 - 1, **self.corrections}
        return ["SET " + ", ".join(f"{name} = {value}" for name, value in settings.items())]

    def describe(self, ask: Ask, table: str, own_filter: str) -> Scan:
        """A table of an external catalog is `catalog.database.table`."""
        place = name_parts(table)[:-1] or self.database.name.split(".")
        found = [(*place, row[0]) for row in ask(f"SHOW TABLES FROM {self.qualified(place)}")]
        names = find_table(self.database, table, found)
        fields = tuple(
            replace(_field(column, self._with_sizes(ask, names, column, declared)), declared=declared)
            for column, declared, *_ in ask(f"DESC {self.qualified(names)}")
            if type_parts(declared)[0] not in _SKETCHES
        )
        return Scan(table, self.qualified(names), fields, self.database, own_filter)

    def _with_sizes(self, ask: Ask, names: tuple[str, ...], column: str, declared: str) -> str:
        """Some releases describe a decimal without its sizes."""
        base, sizes = type_parts(declared)
        if not base.startswith("decimal") or len(sizes) == 2:
            return declared
        schema, table = map(self.text, names[-2:])
        found = ask(
            f"SELECT numeric_precision, numeric_scale FROM {self.qualified((*names[:-2], 'information_schema'))}"
            f".columns WHERE table_schema = {schema} AND table_name = {table} AND column_name = {self.text(column)}"
        )
        if len(found) != 1 or None in found[0]:
            raise QueryError(f"{self.database} does not say how many digits the column {column} of {names[-1]} has")
        return "decimal({}, {})".format(*found[0])

    def time_literal(self, value: Any, type_: Type) -> str:
        if getattr(value, "microsecond", 0):
            raise UnsupportedError("a fraction of a second, which older releases drop")
        return f"CAST('{value}' AS {self.type_name(type_)})"

    def float_literal(self, value: float, type_: Type) -> str:
        if 0 < abs(value) < _SMALLEST_WHOLE_DOUBLE:
            raise UnsupportedError("a tiny number, which is first rounded as a decimal")
        return super().float_literal(value, type_)

    def aggregate(self, node: Aggregate, scope: Scope) -> str:
        if node.op == "sum" and node.args[0].type.scale > _MOST_SUMMED_PLACES:
            raise UnsupportedError(f"a sum of more than {_MOST_SUMMED_PLACES} places, which would be rounded")
        return super().aggregate(node, scope)

    def _write_arithmetic(self, node: Call, scope: Scope) -> str:
        if node.type.is_float:
            raise UnsupportedError("arithmetic on doubles, which the optimizer rearranges")
        return super()._write_arithmetic(node, scope)

    def _write_like(self, node: Call, scope: Scope) -> str:
        pattern = constant(node.args[1])
        # Other patterns are turned into regular expressions, in ways that have changed between releases.
        if set(pattern.strip("%")) & set("%_\\"):
            raise UnsupportedError("LIKE with a wildcard or an escape inside its pattern")
        return f"({self.expression(node.args[0], scope)} LIKE {self.text(pattern)})"


def _field(name: str, declared: str) -> Field:
    base, sizes = type_parts(declared)
    if base.startswith("decimal") and len(sizes) == 2 and sizes[0] <= types.MAX_PRECISION:
        return Field(name, types.decimal(*sizes))
    if base in ("array", "map", "struct"):
        return Field(name, types.NESTED)
    return Field(name, *_TYPES.get(base, (types.TEXT, _AS_TEXT)))
