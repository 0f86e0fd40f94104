"""DuckDB's types for what is in files, as those that Spark gives it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from dq_application.algebra import types
from dq_application.algebra.types import Member, nested
from dq_application.dialects.base import Dialect

_TYPES = {
    "BOOLEAN": types.BOOLEAN,
    "TINYINT": types.TINYINT,
    "SMALLINT": types.SMALLINT,
    "INTEGER": types.INT,
    "BIGINT": types.BIGINT,
    "FLOAT": types.FLOAT,
    "DOUBLE": types.DOUBLE,
    "VARCHAR": types.TEXT,
    "DATE": types.DATE,
    "TIMESTAMP": types.TIMESTAMP,
    "TIMESTAMP WITH TIME ZONE": types.INSTANT,
    "BLOB": types.BINARY,
}
_CONVERTED = {
    "UTINYINT": types.SMALLINT,
    "USMALLINT": types.INT,
    "UINTEGER": types.BIGINT,
    "UBIGINT": types.decimal(20, 0),
    **dict.fromkeys(("TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"), types.TIMESTAMP),
}
_QUOTED_NAME = r'"(?:[^"]|"")*"'


def stored_as(dialect: Dialect, name: str, type_name: str, is_int96: Callable[[str], bool]) -> Member:
    """`is_int96` is given a column's or field's name, which is empty for the elements of an array or a map."""

    def within(own_name: str, own_type: str) -> Member:
        return stored_as(dialect, own_name, own_type, is_int96)

    if type_name == "TIMESTAMP" and is_int96(name):
        return Member(name, types.INSTANT, "TIMEZONE('UTC', {})")
    if type_name in _TYPES:
        return Member(name, _TYPES[type_name])
    if type_name.endswith("]"):
        return Member(name, nested("array", within("", type_name.rpartition("[")[0])))
    if type_name.startswith("MAP("):
        return Member(name, nested("map", *(within("", part) for part in _listed(type_name))))
    if type_name.startswith("STRUCT"):
        members = [within(*_name_and_type(part)) for part in _listed(type_name)]
        return Member(name, nested("struct", *members))
    if re.fullmatch(r"DECIMAL\(\d+,\d+\)", type_name):
        return Member(name, types.Type.named(type_name.lower()))
    type_ = _CONVERTED.get(type_name, types.TEXT)
    return Member(name, type_, f"CAST({{}} AS {dialect.type_name(type_)})")


def _listed(type_name: str) -> Iterator[str]:
    """What stands between the commas of its outermost parentheses."""
    depth = start = 0
    for mark in re.finditer(f"{_QUOTED_NAME}|[(),]", type_name):
        if depth == 1 and mark[0] in (",", ")") and mark.start() > start:
            yield type_name[start : mark.start()].strip()
        depth += {"(": 1, ")": -1}.get(mark[0], 0)
        if depth == 1 and mark[0] in ("(", ","):
            start = mark.end()


def _name_and_type(member: str) -> tuple[str, str]:
    if quoted := re.match(_QUOTED_NAME, member):
        return quoted[0][1:-1].replace('""', '"'), member[quoted.end() :].strip()
    name, _, type_name = member.partition(" ")
    return name, type_name
