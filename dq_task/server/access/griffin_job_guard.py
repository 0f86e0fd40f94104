"""A measure's job, judged as compiled: which data it reads, and what no grant lets it do."""

from collections.abc import Collection, Iterator
from pathlib import PurePath

from sqlglot import exp

from dq_application.errors import InvalidJobError
from dq_application.job.database import Database
from dq_application.job.locations import Location
from dq_application.job.model import FileReader, FileWriter, JdbcReader, Job, Reader
from dq_task.areas import WHOLE, Area
from dq_task.config import Config
from dq_task.griffin.venue import Venue
from dq_task.rules.user_sql import query_tree
from dq_task.runner.table_names import database_of, has_databases
from dq_task.server.access import job_guard
from dq_task.server.access.connections import is_plain_database_name
from dq_task.server.access.principal import Principal


def admit_job(who: Principal, job: Job, datasources: Collection[str], venue: Venue) -> None:
    """Raises ForbiddenError, or InvalidJobError for SQL that nobody may run."""
    if who.is_admin:
        return
    job_guard.refuse_first((*_in_readers(job, datasources, venue), *in_queries(job)))
    who.require(*sorted(areas_of(job, datasources, venue.config)))


def areas_of(job: Job, datasources: Collection[str], config: Config) -> set[Area]:
    """Within `datasources`. What else it reads has no area."""
    return {
        Area(name, database)
        for reader in job.readers
        for name in _owners(reader, datasources, config)
        for database in databases_of(reader)
    }


def in_queries(job: Job, is_whole: bool = True) -> Iterator[str]:
    """Users name these views. Before it is defined, or with a dot, such a name would lead to the metastore.

    In a job that is not whole, any name without a dot is taken for a view's.
    """
    views = {reader.output_table.lower() for reader in job.readers}
    for transformer in job.transformers:
        if not is_whole:
            views |= {table.name.lower() for table in query_tree(transformer.sql).find_all(exp.Table)}
        yield from job_guard.in_spark(transformer.sql, views)
        if "." in transformer.output_table or "`" in transformer.output_table:
            yield f"the table {transformer.output_table}"
        views.add(transformer.output_table.lower())
    for sql in (writer.sql for writer in job.writers if not isinstance(writer, FileWriter) and writer.sql):
        yield from job_guard.in_spark(sql, views)


def in_plain_database(name: str) -> str:
    return "" if is_plain_database_name(name) else f"the database {name}"


def _in_readers(job: Job, datasources: Collection[str], venue: Venue) -> Iterator[str]:
    for reader in job.readers:
        if isinstance(reader, FileReader) and _is_within(reader.path, venue.scratch):
            continue
        if not _owners(reader, datasources, venue.config):
            yield "a table outside dq's datasources"
        elif isinstance(reader, JdbcReader):
            yield from job_guard.in_database(reader)
            yield "" if reader.database.kind == "sqlite" else in_plain_database(reader.database.name)
        elif not isinstance(reader, FileReader) or job_guard.reads_own_files(reader, venue.config):
            yield "a table that takes in the server's own files"


def _owners(reader: Reader, datasources: Collection[str], config: Config) -> list[str]:
    """A reader does not name its datasource. Where several lead to it, it counts as of them all."""
    places = {name: config.address(name) for name in datasources}
    if isinstance(reader, FileReader):
        folders = {name: place for name, place in places.items() if not isinstance(place, Database)}
        return [name for name, place in folders.items() if _is_within(reader.path, getattr(place, "url", str(place)))]
    if not isinstance(reader, JdbcReader):
        return []
    servers = {name: place for name, place in places.items() if _server(place) == _server(reader.database)}
    return [name for name, place in servers.items() if place.name == reader.database.name] or list(servers)


def _server(place: object) -> object:
    if not isinstance(place, Database):
        return None
    return place.kind, place.host, place.port, place.user, place.name if place.kind == "sqlite" else ""


def databases_of(reader: Reader) -> set[str]:
    if not isinstance(reader, JdbcReader) or not has_databases(reader.database.kind):
        return {WHOLE}
    try:
        names, opaque_parts = job_guard.read_by(reader)
    except InvalidJobError:  # the engine will say why
        return {WHOLE}
    return {WHOLE} if any(opaque_parts) else {database_of(reader.database, name) for name in names or [["table"]]}


def _is_within(path: str, folder: str) -> bool:
    inner, outer = Location.of(path).url, Location.of(folder).url.rstrip("/")
    return f"{inner}/".startswith(f"{outer}/") and ".." not in PurePath(inner.removeprefix(outer)).parts
