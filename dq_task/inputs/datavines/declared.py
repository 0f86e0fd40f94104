"""Finds the datasources of dq.yaml that lead to the same place as a job's connector."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dq_application.job.database import Database
from dq_application.job.locations import Location
from dq_task.configuration.shape import DatasourceEntry
from dq_task.errors import InputError

if TYPE_CHECKING:
    from dq_task.configuration.config import Config

_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class Declared(NamedTuple):
    name: str
    """The datasource that fits best, if any does."""
    entry: DatasourceEntry
    """Its settings, with the sensitive columns of all that fit."""


def on_same_server(database: Database, config: Config) -> Declared:
    """Any database of the server counts, since a metric or its SQL may name another than the connector does."""

    def fit(other: object) -> int:
        if not isinstance(other, Database) or _server(other) != _server(database):
            return 0
        return 2 if other.name == database.name else 1

    return _best(config, fit)


def holding_file(file: Path | Location, config: Config) -> Declared:
    def fit(other: object) -> int:
        if isinstance(file, Location):
            folder = f"{other.url.rstrip('/')}/" if isinstance(other, Location) else ""
            return len(folder) if f"{file.url}/".startswith(folder) else 0
        root = Path(os.path.realpath(other)) if isinstance(other, Path) else None
        return len(root.parts) if root and file.is_relative_to(root) else 0

    return _best(config, fit)


def _server(database: Database) -> tuple[str, int]:
    return "localhost" if database.host in _THIS_MACHINE else database.host, database.port


def _best(config: Config, fit: Callable[[object], int]) -> Declared:
    fits, sensitive = {}, []
    for name, entry in config.entries.datasources.items():
        try:
            fits[name] = fit(config.address(name))
        except InputError:  # its variable is not set, so it may well be the same place
            sensitive += entry.sensitive
        else:
            sensitive += entry.sensitive if fits[name] else []
    best = max(filter(fits.get, fits), key=fits.__getitem__, default="")
    entry = config.entries.datasources[best] if best else DatasourceEntry.model_construct()
    return Declared(best, entry.model_copy(update={"id": None, "sensitive": sensitive}))
