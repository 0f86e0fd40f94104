"""Which data a run has read, and so who may see its metrics."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from dq_application.errors import ApplicationError
from dq_application.job.database import Database
from dq_application.job.locations import Location
from dq_application.job.model import FileReader, JdbcReader, Job, Reader
from dq_task.areas import WHOLE, Area
from dq_task.configuration.config import Config
from dq_task.errors import InputError
from dq_task.griffin.findings import Findings
from dq_task.reach.jobs import beyond_views, read_by, views_of
from dq_task.reach.table_names import database_of, has_databases
from dq_task.rules.user_sql import query_tree

OUTSIDE = Area("")
"""Data that no datasource holds. No grant covers it."""
STREAMED = Area("", "kafka")
"""Nor does any cover a stream's messages."""

Address = Database | Path | Location


def areas_read(findings: Findings, config: Config) -> frozenset[Area]:
    job, addresses = findings.job, dict(_addresses(findings.datasources, config))
    if job is None or not job.readers:
        return frozenset({OUTSIDE})
    areas = {OUTSIDE} if findings.report.engine == "spark" and _reaches_further(job) else set()
    for reader in job.readers:
        if _holds(Location.of(config.error_rows), reader):  # staged there from elsewhere, whoever holds that folder
            areas.add(OUTSIDE)
            continue
        holders = [name for name, address in addresses.items() if _holds(address, reader)]
        named = [name for name in holders if name in findings.datasources] or holders[:1]
        areas |= {Area(name, database) for name in named for database in databases_of(reader)} or {OUTSIDE}
    return frozenset(areas)


def databases_of(reader: Reader) -> set[str]:
    """WHOLE wherever that cannot be told."""
    if not isinstance(reader, JdbcReader) or not has_databases(reader.database.kind):
        return {WHOLE}
    try:
        names, opaque_parts = read_by(reader)
    except ApplicationError, ValueError:
        return {WHOLE}
    if any(opaque_parts):
        return {WHOLE}
    return {database_of(reader.database, name) for name in names or [["table"]]}


def _addresses(used: Collection[str], config: Config) -> Iterator[tuple[str, Address]]:
    for name in (*used, *config.datasource_names):
        with suppress(InputError):  # one that this run did not use may lack a variable
            yield name, config.address(name)


def _holds(address: Address, reader: Reader) -> bool:
    if isinstance(address, Database):
        return isinstance(reader, JdbcReader) and _login(reader.database) == _login(address)
    if not isinstance(reader, FileReader):
        return False
    file = Location.of(reader.path)
    if isinstance(address, Path):
        return file.is_local and Path(file.path).resolve().is_relative_to(address.resolve())
    return f"{file.url}/".startswith(f"{address.url.rstrip('/')}/") and ".." not in file.url.split("/")


def _login(database: Database) -> tuple[object, ...]:
    """A connector may name another database on the same server."""
    name = "" if has_databases(database.kind) and database.kind != "sqlite" else database.name
    return database.kind, database.host, database.port, database.user, database.other_url, name


def _reaches_further(job: Job) -> bool:
    views = views_of(job)
    try:
        return any(beyond_views(query_tree(each.sql), views) for each in job.transformers)
    except ApplicationError, ValueError:
        return True
