"""The tables that only `dq serve` uses. A run does not load them. Times are microseconds since 1970."""

from importlib import import_module
from pkgutil import iter_modules

from sqlalchemy import MetaData

from dq_task.store.server_tables.columns import metadata


def server_metadata() -> MetaData:
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return metadata
