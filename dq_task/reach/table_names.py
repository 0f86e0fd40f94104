"""The tables that SQL names, and which database of its datasource each name leads to."""

import re
from collections.abc import Iterator, Sequence

from sqlglot import exp

from dq_application.job.database import Database
from dq_application.sql.parsing import SPARK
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


def tables_in(tree: exp.Expr, grammar: str) -> Iterator[list[str]]:
    """The parts of each name that may be a stored table's."""
    for node in tree.find_all(exp.Table, exp.In):
        name = node if isinstance(node, exp.Table) else _table_after_in(node, grammar)
        if name is None or isinstance(name.this, exp.Func):
            continue
        parts = [part.name for part in name.parts]
        if name.args.get("catalog") and not name.db:  # SQL Server's sales..orders
            parts.insert(1, "dbo")
        if len(parts) > 1 or not (_is_common_table(name, grammar) or _is_dual(name, grammar)):
            yield parts


def _table_after_in(node: exp.Expr, grammar: str) -> exp.Column | None:
    """SQLite and ClickHouse take `id IN orders`, and ClickHouse also `id IN (orders)`."""
    is_alone = grammar == "clickhouse" and len(node.expressions) == 1
    name = node.expressions[0].unnest().unalias() if is_alone else node.args.get("field")
    return name if isinstance(name, exp.Column) else None


def _is_dual(name: exp.Table | exp.Column, grammar: str) -> bool:
    return grammar == "mysql" and name.name.lower() == "dual" and not name.this.args.get("quoted")


def _is_common_table(name: exp.Table | exp.Column, grammar: str) -> bool:
    """Only where every server agrees: not in an earlier member of the WITH, nor in another letter case."""
    fold = str.lower if grammar in (SPARK, "hive") else str
    node: exp.Expr = name
    while (parent := node.parent) is not None:
        if isinstance(parent, exp.With):
            visible = parent.expressions[: (node.index or 0) + bool(parent.recursive and node.this.find(exp.Union))]
        else:
            clause = parent.args.get("with_")
            visible = clause.expressions if clause is not None and clause is not node else []
        for member in visible:
            is_quoted_alike = member.args["alias"].this.args.get("quoted") == name.this.args.get("quoted")
            is_alike = fold(member.alias) == fold(name.name) and (is_quoted_alike or member.alias.islower())
            if is_alike and not member.args.get("scalar"):
                return True
        node = parent
    return False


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
        case "clickhouse", [database]:
            return database
        case "mysql" | "starrocks" | "doris", [database]:  # in the session's catalog, as a mysql:// may be either
            return ".".join([*place.name.split(".")[:-1], database])
        case "starrocks" | "doris", [_, _]:
            return ".".join(qualifiers)
    return ""
