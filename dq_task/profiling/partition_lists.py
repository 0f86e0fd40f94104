"""Lists a table's partitions: from its folders or Hive's catalogue, which reads no rows, or else from a column."""

import re
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from urllib.parse import unquote

from sqlglot import exp

from dq_application.errors import ApplicationError
from dq_application.job.database import Database
from dq_application.job.model import FileReader, JdbcReader
from dq_application.sources.files.tables import FileTable
from dq_task.compiler.views import select
from dq_task.doctor.folders import store_at
from dq_task.launchers.cluster import ClusterSettings
from dq_task.profiling.periods import spelling_of
from dq_task.profiling.subject import Subject
from dq_task.rules.trees import call, column, count

Partitions = list[dict[str, str]]
"""For each partition, the values of its keys. A key whose value is NULL is left out."""

# Likeliest first.
_PARTITION_NAMES = (
    "dt|ds|pt",
    "(p|part|partition|biz|stat|data|etl|load|snapshot)_?(dt|ds|date|day|month)|数据日期|统计日期",
    "((log|event|report)_?)?(date|day)|日期",
)


@dataclass(frozen=True)
class ColumnValues:
    name: str
    sizes: dict[str | None, int]
    """The rows that have each value."""


def stored_partitions(subject: Subject) -> Partitions:
    """Nothing where they cannot be listed from here. The queries that follow say what is wrong, if anything is."""
    reader, cluster = subject.reader, subject.config.entries.datasources[subject.datasource].cluster
    with suppress(ApplicationError):
        if isinstance(reader, FileReader):
            return _folders(reader.path, ClusterSettings(subject.config, cluster))
        if isinstance(reader, JdbcReader) and reader.database.kind == "hive" and not cluster:
            return _in_hive(reader.database, reader, subject)
    return []


def likely_partition_column(types: Mapping[str, str]) -> str | None:
    names = (name for pattern in _PARTITION_NAMES for name in types if re.fullmatch(pattern, name, re.IGNORECASE))
    return next((name for name in names if types[name] in ("string", "int", "bigint", "date", "timestamp")), None)


def column_values(subject: Subject, name: str, type_: str) -> ColumnValues:
    """A timestamp counts by its day."""
    key = call("to_date", column(name)) if type_ == "timestamp" else column(name)

    def sizes(view: str) -> exp.Expr:
        groups = select(key.as_("period"), count().as_("size"), source=view).group_by(key)
        return select(exp.Star(), source=groups.subquery("periods")).order_by(column("period").desc(False))

    rows = subject.ask(sizes).values
    return ColumnValues(name, {None if value is None else str(value): int(str(size)) for value, size in rows})


def _folders(path: str, settings: ClusterSettings) -> Partitions:
    found: Partitions = []

    def note(keys: Sequence[str], folders: Sequence[Sequence[str | None]]) -> list[bool]:
        """Goes no deeper than the folders that name a day."""
        level = [{key: value for key, value in zip(keys, values, strict=True) if value} for values in folders]
        found.extend(level)
        is_dated = spelling_of({partition[keys[-1]] for partition in level if keys[-1] in partition})
        return [not (is_dated or keys[-1].lower() == "day")] * len(folders)

    FileTable.at(store_at(path, settings), path, note)
    return found


def _in_hive(database: Database, reader: JdbcReader, subject: Subject) -> Partitions:
    from dq_application.dialects.hive_catalogue import describe_table
    from dq_application.sources.databases.drivers import connect
    from dq_application.sources.databases.source import Source

    with closing(Source(database, connect, subject.time)) as source:
        table = source.describe(reader).sql
        if not describe_table(source.ask, table).partition_columns:
            return []
        paths = [path for (path,) in source.ask(f"SHOW PARTITIONS {table}")]
    return [{key: unquote(value) for key, value in re.findall("([^/=]+)=([^/]*)", path)} for path in paths]
