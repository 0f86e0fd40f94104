"""SQLite, where a declared type is only a hint."""

from __future__ import annotations

import re
from typing import Any, ClassVar

from dq_application.algebra import types
from dq_application.algebra.expressions import Aggregate, Call, Expression, Literal
from dq_application.algebra.relations import Field, Scan
from dq_application.algebra.types import Kind, Type
from dq_application.dialects.base import Scope
from dq_application.dialects.database import Ask, DatabaseDialect, MissingTableError, name_parts
from dq_application.errors import UnsupportedError

_AS_TEXT = "CAST({} AS TEXT)"
_IS_INTEGER = "typeof({}) = 'integer'"
_IS_NUMBER = "typeof({}) IN ('integer', 'real')"
_IS_DATE = "date({}, '+0 days') IS CAST({} AS TEXT)"
_IS_PLAIN_CLOCK = "length({}) = 19 AND datetime({}, '+0 days') IS CAST({} AS TEXT)"
_IS_CLOCK = (
    "{} NOT GLOB '??????????*[^0-9:. T]*'"
    " AND datetime(substr({}, 1, 19), '+0 days') IS replace(substr({}, 1, 19), 'T', ' ')"
)
# Decimals are kept as doubles, and clock times in several spellings.
_COMPARABLE = (Kind.NULL, Kind.BOOLEAN, Kind.INT, Kind.BIGINT, Kind.TEXT, Kind.DATE)


class SqliteDialect(DatabaseDialect):
    name = "SQLite"
    takes_writers = True
    null_safe_equal = "IS"
    type_names: ClassVar[dict[Kind, str]] = {Kind.TEXT: "TEXT"}
    column_types: ClassVar[dict[Kind, str]] = {Kind.TEXT: "TEXT", Kind.INSTANT: "TIMESTAMP", Kind.BINARY: "BLOB"}
    encodings: ClassVar[dict[Kind, str]] = {
        **dict.fromkeys((Kind.NULL, Kind.DECIMAL, Kind.TEXT, Kind.DATE, Kind.TIMESTAMP), _AS_TEXT),
        **dict.fromkeys((Kind.BOOLEAN, Kind.INT, Kind.BIGINT), "CAST({} AS INTEGER)"),
        Kind.DOUBLE: "CAST({} AS REAL)",
        Kind.BINARY: "CAST(CASE WHEN {} IS NOT NULL THEN hex({}) END AS TEXT)",
    }
    templates: ClassVar[dict[str, str]] = {**DatabaseDialect.templates, "length": "LENGTH({0})"}

    def session(self, read_only: bool) -> list[str]:
        return [f"PRAGMA query_only = {int(read_only)}"]

    def describe(self, ask: Ask, table: str, own_filter: str) -> Scan:
        tables = [name for (name,) in ask("SELECT name FROM sqlite_master WHERE type IN ('table', 'view')")]
        name = next((name for name in tables if name.lower() in (table.lower(), name_parts(table)[-1].lower())), None)
        if name is None:
            raise MissingTableError(self.database, table, tables)
        columns = ask(f"SELECT name, upper(type) FROM pragma_table_xinfo({self.text(name)}) WHERE hidden <> 1")
        sql = self.identifier(name)
        found = self._types_in(ask, sql, {column: _candidates(declared) for column, declared in columns})
        fields = tuple(
            Field(column, found[column], declared=declared)
            if column in found
            else Field(column, types.TEXT, "{}" if _is_text(declared) else _AS_TEXT, declared=declared)
            for column, declared in columns
        )
        return Scan(table, sql, fields, self.database, own_filter)

    def _types_in(self, ask: Ask, table: str, candidates: dict[str, list[tuple[Type, str]]]) -> dict[str, Type]:
        """Each column's first type that fits. One pass settles a table that holds what it declares."""
        found: dict[str, Type] = {}
        while trials := {column: rest.pop(0) for column, rest in candidates.items() if rest and column not in found}:
            tests = (
                f"COUNT(CASE WHEN {test} OR {{}} IS NULL THEN NULL ELSE 1 END)".replace("{}", self.identifier(column))
                for column, (_, test) in trials.items()
            )
            (misfits,) = ask(f"SELECT {', '.join(tests)} FROM {table}")
            found |= {column: trials[column][0] for column, count in zip(trials, misfits) if not int(count)}
        return found

    def float_literal(self, value: float, type_: Type) -> str:
        return repr(value)

    def time_literal(self, value: Any, type_: Type) -> str:
        return self.text(str(value))

    def comparable(self, node: Expression, scope: Scope) -> str:
        if node.type.kind not in _COMPARABLE:
            raise UnsupportedError(f"comparing a {node.type}")
        sql = self.expression(node, scope)
        return f"{sql} COLLATE BINARY" if node.type.kind is Kind.TEXT and not isinstance(node, Literal) else sql

    def aggregate(self, node: Aggregate, scope: Scope) -> str:
        if node.op == "sum" and not node.distinct and _is_widened_integer(node.args[0]):
            return _wide_sum(self.expression(node.args[0], scope))
        if len(node.args) > 1 or (node.op == "sum" and not node.type.is_integer):
            raise UnsupportedError(f"this {node.op}")
        return super().aggregate(node, scope)

    def _write_arithmetic(self, node: Call, scope: Scope) -> str:
        raise UnsupportedError("arithmetic")


def _is_widened_integer(node: Expression) -> bool:
    if not isinstance(node, Call) or node.type.kind is not Kind.DECIMAL or node.type.scale:
        return False
    if node.op == "case":
        results = (*node.args[1::2], node.args[-1])
        return all(each == Literal(None, each.type) or _is_widened_integer(each) for each in results)
    return node.op == "cast" and node.args[0].type.is_integer


def _wide_sum(integer: str) -> str:
    """As text, where it may pass BIGINT. The billions and the rest are added apart."""
    billion = 10**9
    rests = f"SUM({integer} % {billion})"
    high, low = f"(SUM({integer} / {billion}) + {rests} / {billion})", f"({rests} % {billion})"
    return (
        f"CASE WHEN {high} > 0 AND {low} < 0 THEN printf('%d%09d', {high} - 1, {billion} + {low})"
        f" WHEN {high} < 0 AND {low} > 0 THEN printf('-%d%09d', -{high} - 1, {billion} - {low})"
        f" WHEN {high} <> 0 THEN printf('%d%09d', {high}, abs({low})) ELSE {low} END"
    )


def _is_text(declared: str) -> bool:
    return "INT" not in declared and any(word in declared for word in ("CHAR", "CLOB", "TEXT"))


def _candidates(declared: str) -> list[tuple[Type, str]]:
    """Types that the column may have, best first, each with the test that all its values must pass. Else it is text."""
    if _is_text(declared):
        return []
    if "TIME" in declared:
        return [(types.TIMESTAMP, f"{_IS_PLAIN_CLOCK} OR {_IS_CLOCK} OR {_IS_DATE}"), (types.BIGINT, _IS_INTEGER)]
    if "DATE" in declared:
        return [(types.DATE, _IS_DATE), (types.BIGINT, _IS_INTEGER)]
    if "BOOL" in declared:
        return [(types.BOOLEAN, "{} IN (0, 1)"), (types.BIGINT, _IS_INTEGER)]
    if "BLOB" in declared:
        return [(types.BINARY, "typeof({}) = 'blob'")]
    if sizes := re.fullmatch(r"(?:DECIMAL|NUMERIC) ?\( ?(\d+) ?, ?(\d+) ?\)", declared):
        exact = types.decimal(int(sizes[1]), int(sizes[2]))
        whole_digits = min(exact.precision, 15) - exact.scale
        unit = f"1e{exact.scale}"  # rounding to a place after the point is many times slower
        fits = f"{_IS_NUMBER} AND round({{}} * {unit}) / {unit} = {{}} AND abs({{}}) < 1e{whole_digits}"
        return [(exact, fits), (types.BIGINT, _IS_INTEGER), (types.DOUBLE, _IS_NUMBER)]
    return [(types.BIGINT, _IS_INTEGER), (types.DOUBLE, _IS_NUMBER)]
