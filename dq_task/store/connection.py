"""Connects to the store, with a limit on every wait."""

from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event

from dq_application.job.database import Database
from dq_application.sources.databases.logins import libpq_arguments, pymysql_arguments

CONNECT_SECONDS = 5
LOCK_SECONDS = 15
QUERY_SECONDS = 30

_MYSQL_LIMITS = {
    "read_timeout": QUERY_SECONDS,
    "write_timeout": QUERY_SECONDS,
    "init_command": f"SET lock_wait_timeout = {LOCK_SECONDS}, innodb_lock_wait_timeout = {LOCK_SECONDS}",
}


def open_engine(database: Database) -> Engine:
    if database.kind == "sqlite":
        Path(database.name).parent.mkdir(parents=True, exist_ok=True)
        engine = create_engine(URL.create("sqlite", database=database.name), connect_args={"timeout": LOCK_SECONDS})
        # A delivered alert may have held bad rows, and only some builds of SQLite wipe what is deleted.
        event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA secure_delete = ON"))
        return engine
    if database.kind == "mysql":
        url, arguments = "mysql+pymysql://", pymysql_arguments(database) | _MYSQL_LIMITS
    else:
        url, arguments = "postgresql+psycopg://", libpq_arguments(database) | {"prepare_threshold": None}
    arguments["connect_timeout"] = CONNECT_SECONDS
    # The connection idles while the job runs, and the server may drop it meanwhile.
    engine = create_engine(url, connect_args=arguments, pool_pre_ping=True)
    if database.kind == "postgresql":
        event.listen(engine, "begin", _limit_postgresql_waits)
    return engine


def _limit_postgresql_waits(connection: Connection) -> None:
    """For each transaction, since a pooler such as PgBouncer refuses these settings at login."""
    connection.exec_driver_sql(
        f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s'; SET LOCAL statement_timeout = '{QUERY_SECONDS}s'"
    )
