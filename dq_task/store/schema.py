"""Creates or upgrades the store's tables, safely when many runs arrive at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, MetaData, inspect, select

from dq_task.store import tables
from dq_task.store.connection import QUERY_SECONDS
from dq_task.store.errors import StoreError

MIGRATIONS = Path(__file__).with_name("migrations")

_MYSQL_LOCK = "CONCAT('dq_schema.', LEFT(SHA2(DATABASE(), 256), 32))"
_POSTGRESQL_LOCK = int.from_bytes(b"dqschema", "big")


def ensure_schema(connection: Connection) -> None:
    """A store that is up to date costs two queries, and needs no right to create anything."""
    present, version = _state(connection)
    connection.rollback()
    if _is_current(present, version):
        return
    with _exclusive(connection):
        present, version = _state(connection)
        if _is_current(present, version):  # another run was first
            return
        if version not in (None, tables.VERSION):
            migrate(connection)
        # This also brings back DolphinScheduler's two tables, which its upgrade to 3.3 drops.
        for metadata in all_metadata():
            metadata.create_all(connection)
        if version is None:
            _add_missing_indexes(connection, present)
            connection.execute(tables.versions.insert(), {"version_num": tables.VERSION})


def all_metadata() -> list[MetaData]:
    """For making tables."""
    from dq_task.store.server_tables import server_metadata

    return [tables.with_mysql_options(metadata) for metadata in (tables.metadata, server_metadata())]


def migrate(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError:
        raise StoreError("a newer release of dq made its tables: upgrade dq here too") from None


def _add_missing_indexes(connection: Connection, present: set[str]) -> None:
    """MySQL commits each table and index by itself, so a run that was killed may have left a table without its own."""
    for metadata in all_metadata():
        for index in (index for name in present & metadata.tables.keys() for index in metadata.tables[name].indexes):
            index.create(connection, checkfirst=True)


def _is_current(present: set[str], version: str | None) -> bool:
    return version == tables.VERSION and present >= tables.metadata.tables.keys()


def _state(connection: Connection) -> tuple[set[str], str | None]:
    present = set(inspect(connection).get_table_names())
    return present, connection.scalar(select(tables.versions)) if tables.versions.name in present else None


@contextmanager
def _exclusive(connection: Connection) -> Iterator[None]:
    """One transaction, in which no other run changes the tables."""
    kind = connection.dialect.name
    if kind == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    elif kind == "postgresql":
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_POSTGRESQL_LOCK})")
    else:
        _wait_on_mysql(connection)
    try:
        yield
        connection.commit()
    finally:
        connection.invalidate()  # each kind of lock ends with its session


def _wait_on_mysql(connection: Connection) -> None:
    """Until it has the lock, or needs it no more. A crowd that took it in turn would run out of time."""
    for _ in range(QUERY_SECONDS):
        has_lock = connection.exec_driver_sql(f"SELECT GET_LOCK({_MYSQL_LOCK}, 1)").scalar()
        connection.rollback()  # or it would go on reading an old snapshot
        if has_lock or _is_current(*_state(connection)):
            return
    raise StoreError("another run is still creating its tables")
