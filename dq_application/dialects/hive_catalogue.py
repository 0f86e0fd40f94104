"""Reads what DESCRIBE says of a table, as Hive and as Spark's Thrift server lay it out."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

from dq_application.algebra import types
from dq_application.algebra.relations import Field
from dq_application.dialects.database import Ask

_AS_TEXT = "CAST({} AS STRING)"
_TYPES = {
    **{
        name: (types.Type.named(name), "{}")
        for name in ("boolean", "tinyint", "smallint", "int", "bigint", "float", "double", "string", "date", "binary")
    },
    **dict.fromkeys(("array", "map", "struct", "uniontype"), (types.NESTED, "{}")),
    "timestamp": (types.TIMESTAMP, "{}"),
    "timestamp_ntz": (types.TIMESTAMP, "CAST({} AS TIMESTAMP)"),
    "char": (types.TEXT, f"RTRIM({_AS_TEXT})"),
}


@dataclass(frozen=True)
class Description:
    fields: tuple[Field, ...]
    partition_columns: tuple[str, ...]


def describe_table(ask: Ask, table: str) -> Description:
    """`table` is SQL. Hive declares keys and NOT NULL without always enforcing them, so none is reported."""
    sections: dict[str, dict[str, str]] = {"": {}}
    columns = sections[""]
    for row in ask(f"DESCRIBE {table}"):
        name, declared = ((cell or "").strip() for cell in row[:2])
        if name.startswith("# ") and not declared:
            columns = sections.setdefault(name, {})
        elif name and declared and name != "# col_name":
            columns[name] = declared.lower()
    partitions = sections.get("# Partition Information") or sections.get("# Partition Transform Information") or {}
    fields = (replace(_field(name, declared), declared=declared) for name, declared in sections[""].items())
    return Description(tuple(fields), tuple(partitions))


def _field(name: str, declared: str) -> Field:
    base = re.split(r"[(<]", declared)[0]
    if base == "decimal":
        return Field(name, types.Type.named(declared))
    if base == "varchar":
        return Field(name, types.TEXT, _AS_TEXT, length=int(declared[len("varchar(") : -1]))
    return Field(name, *_TYPES.get(base, (types.TEXT, _AS_TEXT)))
