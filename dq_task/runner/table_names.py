"""Which database of its datasource a table's name leads to."""

import re
from collections.abc import Sequence

from dq_application.job.database import Database
from dq_task.areas import WHOLE

SQLITE_DATABASE = "main"

_OVER_MYSQL = "information_schema|performance_schema|mysql|sys|_statistics_|__internal_schema"
# The databases or schemas, and then the tables, that tell of everything on a server.
_CATALOGUES = {
    **dict.fromkeys(("mysql", "starrocks", "doris"), (_OVER_MYSQL, "")),
    "postgresql": (r"information_schema|pg_\w+", r"pg_\w+"),
    "sqlite": ("", r"sqlite_\w+|pragma_\w+|dbstat"),
    "hive": ("information_schema|sys", ""),
    "clickhouse": ("information_schema|system", ""),
    **dict.fromkeys(("trino", "presto"), ("information_schema|system|jmx", "")),
    "sqlserver": (
        "information_schema|sys|master|msdb|model|tempdb",
        r"#.*|sys(\w*(objects|files|users|logins|columns|configs|keys|servers)|databases|processes|comments|indexes"
        r"|types|devices|messages|members|permissions|protects|depends|constraints|references|configures|lockinfo"
        r"|perfinfo|filegroups|charsets|languages|fulltextcatalogs)",
    ),
}


def has_databases(kind: str) -> bool:
    """Whether a part of such a datasource can be granted."""
    return kind in _CATALOGUES


def database_of(place: Database, name: Sequence[str]) -> str:
    """`name` has the parts of a table's name, without quotes, as a session in `place` would read it."""
    if not has_databases(place.kind):
        return WHOLE
    *qualifiers, table = name
    database = _database(place, qualifiers)
    places, tables = _CATALOGUES[place.kind]
    is_catalogue = any(_is_one_of(places, part) for part in (*qualifiers, *re.split("[./]", database)))
    return WHOLE if not database or is_catalogue or _is_one_of(tables, table) or not all(qualifiers) else database


def _is_one_of(pattern: str, name: str) -> bool:
    return bool(pattern and re.fullmatch(pattern, name.strip(), re.IGNORECASE))


def _database(place: Database, qualifiers: list[str]) -> str:
    """Empty where it cannot be told."""
    match place.kind, qualifiers:
        case "sqlite", _:
            return SQLITE_DATABASE
        case "postgresql", [] | [_] | [place.name, _]:
            return place.name
        case "sqlserver", [] | [_]:
            return place.name
        case "sqlserver", [database, _]:
            return database
        case "trino" | "presto", [] | [_] | [_, _]:
            defaults = re.split("[./]", place.name)[: 2 - len(qualifiers)]
            parts = [*filter(None, defaults), *qualifiers]
            return "/".join(parts).lower() if len(parts) == 2 and not any("/" in part for part in parts) else ""
        case "hive", [] | [_]:
            return (qualifiers[0] if qualifiers else place.name or "default").lower()
        case "mysql" | "starrocks" | "doris" | "clickhouse", []:
            return place.name
        case "mysql" | "clickhouse", [database]:
            return database
        case "starrocks" | "doris", [database]:  # in the session's catalog
            return ".".join([*place.name.split(".")[:-1], database])
        case "starrocks" | "doris", [_, _]:
            return ".".join(qualifiers)
    return ""
