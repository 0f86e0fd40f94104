"""Does to the store's tables what runs do, in a transaction that is rolled back."""

from datetime import date

from sqlalchemy import Connection, Table, false

from dq_task.configuration.config import Config
from dq_task.doctor.findings import Finding, State
from dq_task.store import outbox, tables
from dq_task.store.timed_store import TimedStore


def try_store(config: Config, seconds: float) -> Finding:
    with TimedStore(config.store) as store:
        store.transact(_rehearse, seconds)
    if store.error:
        return Finding(State.FAIL, f"{config.store}: {store.error}")
    words = f"{config.store} has its tables and takes writes"
    if config.store.kind == "sqlite":
        return Finding(State.WARN, f"{words}, but is a local file: other workers see neither its history nor waivers")
    return Finding(State.OK, words)


def _rehearse(connection: Connection) -> None:
    try:
        outbox.lock(connection)
        connection.execute(tables.alerts.update().where(false()).values(state=""))
        for table in tables.metadata.sorted_tables:
            connection.execute(table.select().where(false()))
            if table is not tables.versions:
                connection.execute(table.insert(), _blank_row(table))
    finally:
        connection.rollback()


def _blank_row(table: Table) -> dict[str, object]:
    """A real row, since only that meets the rights to a PostgreSQL sequence, or SQLite's need for a journal."""
    kinds = {column.name: column.type.python_type for column in table.c if column is not table.autoincrement_column}
    return {name: kind.today() if issubclass(kind, date) else kind() for name, kind in kinds.items()}
