"""Which data a run has read, and so who may see its metrics."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dq_application.errors import ApplicationError
from dq_application.job.database import Database
from dq_application.job.locations import Location
from dq_application.job.model import FileReader, JdbcReader, Job, Reader
from dq_application.sql.parsing import SPARK
from dq_task.areas import Area
from dq_task.config import Config
from dq_task.errors import InputError
from dq_task.griffin.findings import Findings

OUTSIDE = Area("")
"""Data that no datasource holds. No grant covers it."""

Address = Database | Path | Location


def areas_read(findings: Findings, config: Config) -> frozenset[Area]:
    job, addresses = findings.job, dict(_addresses(config))
    if job is None or not job.readers:
        return frozenset({OUTSIDE})
    areas = {
        next((Area(name) for name, address in addresses.items() if _holds(address, reader)), OUTSIDE)
        for reader in job.readers
    }
    return frozenset(areas | {OUTSIDE} if findings.report.engine == "spark" and _reaches_further(job) else areas)


def _addresses(config: Config) -> Iterator[tuple[str, Address]]:
    for name in config.datasource_names:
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
    """A Hive connector names its own database, and any other kind's URL does."""
    name = "" if database.kind == "hive" else database.name
    return database.kind, database.host, database.port, database.user, database.other_url, name


def _reaches_further(job: Job) -> bool:
    """Spark looks for any name but a view's in the metastore, or among files."""
    from dq_task.rules.user_sql import query_tree
    from dq_task.runner.table_names import tables_in

    views = {each.output_table.lower() for each in (*job.readers, *job.transformers)}
    try:
        names = [name for each in job.transformers for name in tables_in(query_tree(each.sql), SPARK)]
    except ApplicationError, ValueError:
        return True
    return any(".".join(name).lower() not in views for name in names)
