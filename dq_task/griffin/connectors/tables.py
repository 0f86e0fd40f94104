"""Where the table of a `hive` or `jdbc` connector is."""

import re
from pathlib import Path

from dq_application.errors import InvalidJobError, nearest
from dq_application.job.database import Database
from dq_application.job.locations import Location
from dq_application.job.shards import shard_names, without_ranges
from dq_task.errors import Place
from dq_task.griffin.draft import Draft
from dq_task.griffin.parts import wrong
from dq_task.rules.user_sql import split_name

DEFAULT = "default"


def use_datasource(draft: Draft, name: str, place: Place) -> Database | Path | Location:
    """Its cluster, limits and sensitive columns then hold for the job. `place` is where it is named."""
    config = draft.config
    if name not in config.datasource_names:
        raise wrong(place, f"there is no datasource {name}.{nearest(name, config.datasource_names)}")
    draft.datasources[name] = None
    draft.sensitive |= {column.lower() for column in config.entries.datasources[name].sensitive}
    return config.datasource(name)


def table_in(login: Database, database: str, table: str) -> str:
    """Only Hive has a database named `default`; elsewhere that means the URL's. Raises InvalidJobError."""
    # SQLite would take any name for its own, so that two databases' tables would be one.
    if login.kind == "sqlite" and database not in (DEFAULT, "main", Path(login.name).stem):
        raise InvalidJobError(f"{login} has no database {database}")
    is_qualified = len(split_name(without_ranges(table))) > 1
    if database != login.name and (database != DEFAULT or (login.kind == "hive" and not is_qualified)):
        table = ",".join(f"{database}.{name.strip()}" for name in re.split(r",(?![^{}]*\})", table))
    shard_names(table)
    return table
