"""What no grant lets a job do. It is judged as compiled, which is the very SQL that the engines will get."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from dq_application.errors import InvalidJobError, QueryError
from dq_application.job.kinds import KINDS
from dq_application.job.locations import Location
from dq_application.job.model import FileReader, FileWriter, JdbcReader, Job
from dq_application.sources.files.stores import LocalStore, UnreachableError
from dq_application.sources.files.tables import FileTable
from dq_application.sql.parsing import SPARK
from dq_task.configuration.config import Config
from dq_task.errors import InputError
from dq_task.reach.checks import tables_of
from dq_task.reach.jobs import beyond_views, read_by, views_of
from dq_task.reach.opaque_sql import opaque_part
from dq_task.rules.user_sql import query_tree
from dq_task.runner.preparation import Attempt
from dq_task.server.access.connections import is_plain_database_name
from dq_task.server.refusals import ForbiddenError
from dq_task.text import shorten

# Spark reads parquet.`data` as a file, and DuckDB data.parquet.
_FORMATS = re.compile(
    r"parquet|orc|avro|[ct]sv|json|jsonl|ndjson|text|xml|xlsx|gz|zst|binaryfile|image|libsvm|delta|iceberg|hudi|paimon",
    re.IGNORECASE,
)


def vet_job(attempt: Attempt) -> None:
    """Raises ForbiddenError, or InputError for SQL that nobody may run."""
    try:
        refuse_first(_faults(attempt))
    except InvalidJobError as error:
        attempt.check_sql()
        raise InputError(f"{attempt.file.name}: {error}") from None


def refuse_first(faults: Iterable[str]) -> None:
    """An empty one is none."""
    if fault := shorten(next(filter(None, faults), ""), 200):
        raise ForbiddenError(f"only an admin's check may have {fault}", f"只有管理员的检查可以包含：{fault}")


def _faults(attempt: Attempt) -> Iterator[str]:
    job = attempt.compiled.job
    databases = (table.database for check in attempt.file.checks for table in tables_of(check))
    yield from (f"the database {name}" for name in databases if not is_plain_database_name(name))
    for reader in job.readers:
        if isinstance(reader, JdbcReader):
            yield from in_database(reader)
        elif not isinstance(reader, FileReader) or reads_own_files(reader, attempt.config):
            yield "a table that takes in the server's own files"
    views = views_of(job)
    for sql in dict.fromkeys(_spark_queries(job)):
        yield from in_spark(sql, views)


def _spark_queries(job: Job) -> Iterator[str]:
    yield from (transformer.sql for transformer in job.transformers)
    yield from (writer.sql for writer in job.writers if not isinstance(writer, FileWriter) and writer.sql)


def in_spark(sql: str, views: Collection[str]) -> Iterator[str]:
    tree = query_tree(sql)
    yield opaque_part(sql, tree, SPARK)
    yield from (f"the table {name}" for name in beyond_views(tree, views))


def in_database(reader: JdbcReader) -> Iterator[str]:
    names, opaque_parts = read_by(reader)
    yield from opaque_parts
    yield from (f"the table {'.'.join(name)}" for name in names if _is_odd(name, reader))


def _is_odd(name: Sequence[str], reader: JdbcReader) -> bool:
    """It may be a file's, or end its quotes early."""
    kind = reader.database.kind
    if kind in KINDS and kind != "hive":
        return any(re.search(r"[\\\x00]", part) for part in name)
    formats = (name[:-1] or [reader.database.name]) if kind == "hive" else name[1:]
    return not all(re.fullmatch(r"[\w$ -]+", part) for part in name) or any(map(_FORMATS.fullmatch, formats))


def reads_own_files(reader: FileReader, config: Config) -> bool:
    """A datasource's path may hold dq.yaml, the store and everybody's error rows."""
    table, errors = Location.of(reader.path), Location.of(config.error_rows)
    if not table.is_local:
        # Remote storage is not listed here, so all that follows a wildcard is taken to match.
        start = re.split(r"[*?\[{]", table.url + "/")[0]
        return f"{errors.url}/".startswith(start) or start.startswith(f"{errors.url}/")
    own: list[Path | str] = [config.file, config.home, *([errors.path] if errors.is_local else [])]
    own += [config.store_address.name] if config.store_address.kind == "sqlite" else []
    places, files = [os.path.realpath(path) for path in own], [reader.path]
    with suppress(UnreachableError, QueryError):  # the engine will say why
        files += [file.url for file in FileTable.at(LocalStore(), reader.path).files]
    return any(Path(file).is_relative_to(place) for file in map(os.path.realpath, files) for place in places)
