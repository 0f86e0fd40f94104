"""Logs in to a database or lists a folder, from this machine."""

from contextlib import closing
from datetime import UTC, datetime

from dq_application.job.database import Database
from dq_application.job.locations import Location
from dq_application.sources.databases.drivers import DriverConnection, connect
from dq_application.sources.databases.source import Source
from dq_application.sources.files.stores import trying_to
from dq_task.configuration.config import Config
from dq_task.doctor.findings import Finding, State
from dq_task.doctor.folders import store_at
from dq_task.launchers.cluster import Cluster, ClusterSettings
from dq_task.launchers.sharing import refuse_if_local
from dq_task.text import counted

# SQLite does not read its file for a constant.
_OWN_QUERIES = {"oracle": "SELECT 1 AS one FROM DUAL", "sqlite": "SELECT count(*) AS one FROM sqlite_master"}


def try_datasource(config: Config, name: str) -> Finding:
    place, settings = config.datasource(name), ClusterSettings(config, config.entries.datasources[name].cluster)
    if isinstance(place, Database):
        return _query(place)
    config.csv_options(name)
    url = place.url if isinstance(place, Location) else str(place)
    if settings.name:
        refuse_if_local(url, "the datasource", Cluster.of(settings, None))
    return _list(url, settings)


def trivial_query(database: Database) -> str:
    return _OWN_QUERIES.get(database.kind, "SELECT 1 AS one")


def answered(database: Database) -> str:
    return f"{database} answered a query" + f" from {database.user}" * bool(database.user)


def _query(database: Database) -> Finding:
    source = Source(database, connect, datetime.now(UTC))
    with closing(source), source.connection() as connection:
        if database.other_url and isinstance(connection, DriverConnection):
            from sqlalchemy import literal_column, select

            # Some databases need a FROM, and only their SQLAlchemy dialect knows which.
            connection.ask(str(select(literal_column("1")).compile(connection.native)))
        else:
            connection.ask(trivial_query(database))
    return Finding(State.OK, answered(database))


def _list(url: str, settings: ClusterSettings) -> Finding:
    with trying_to("read", url):
        store = store_at(url, settings)
        entry = store.entry(url)
        if entry is None:
            return Finding(State.FAIL, f"{url} does not exist")
        if not entry.is_folder:
            with store.open(entry) as file:
                file.read(1)
            return Finding(State.OK, f"read from the file {url}")
        count = len(store.entries(url))
    return (
        Finding(State.OK, f"{url} lists {counted(count, 'name')}") if count else Finding(State.WARN, f"{url} is empty")
    )
