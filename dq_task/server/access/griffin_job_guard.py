"""A measure's job, judged as compiled: which data it reads, and what no grant lets it do."""

from collections.abc import Collection, Iterator
from pathlib import PurePath

from sqlglot import exp

from dq_application.job.database import Database
from dq_application.job.locations import Location
from dq_application.job.model import FileReader, FileWriter, JdbcReader, Job, Reader
from dq_task.areas import Area
from dq_task.configuration.config import Config
from dq_task.griffin.venue import Venue
from dq_task.griffin.verdicts.areas import databases_of
from dq_task.rules.user_sql import query_tree
from dq_task.server.access import job_guard
from dq_task.server.access.principal import Principal


def admit_job(who: Principal, job: Job, datasources: Collection[str], venue: Venue) -> None:
    """Raises ForbiddenError, or InvalidJobError for SQL that nobody may run."""
    if who.is_admin:
        return
    job_guard.refuse_first((*_in_readers(job, datasources, venue), *in_queries(job)))
    who.require(*sorted(_areas_of(job, datasources, venue.config)))


def _areas_of(job: Job, datasources: Collection[str], config: Config) -> set[Area]:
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


def _in_readers(job: Job, datasources: Collection[str], venue: Venue) -> Iterator[str]:
    for reader in job.readers:
        if isinstance(reader, FileReader) and _is_within(reader.path, venue.scratch):
            continue
        if not _owners(reader, datasources, venue.config):
            yield "a table outside dq's datasources"
        elif isinstance(reader, JdbcReader):
            yield from job_guard.in_database(reader)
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
    return [name for name, place in places.items() if _login(place) == _login(reader.database)]


def _login(place: object) -> object:
    return isinstance(place, Database) and (place.kind, place.host, place.port, place.user, place.name)


def _is_within(path: str, folder: str) -> bool:
    inner, outer = Location.of(path).url, Location.of(folder).url.rstrip("/")
    return f"{inner}/".startswith(f"{outer}/") and ".." not in PurePath(inner.removeprefix(outer)).parts
