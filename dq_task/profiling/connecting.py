"""Tries a new datasource, lists its tables, and only then adds it to dq.yaml."""

import os
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from dq_application.dialects.database import MissingTableError
from dq_application.errors import ApplicationError
from dq_application.job.database import Database
from dq_application.job.locations import Location
from dq_application.job.model import JdbcReader
from dq_application.sources.databases.drivers import connect
from dq_application.sources.databases.source import Source
from dq_application.sources.files.file_formats import format_by_name
from dq_application.sources.files.stores import trying_to
from dq_application.sources.files.tables import is_visible
from dq_task.configuration.config import FILE_NAME, Config, load_config
from dq_task.configuration.shape import ConfigFile, DatasourceEntry
from dq_task.doctor.datasources import try_datasource
from dq_task.doctor.examination import SECONDS
from dq_task.doctor.findings import Finding, State, in_time, tried
from dq_task.doctor.folders import store_at
from dq_task.errors import InputError, UnreadableError
from dq_task.launchers.cluster import ClusterSettings
from dq_task.profiling.config_editing import add_datasource
from dq_task.profiling.drafts import Draft


@dataclass(frozen=True)
class Connected:
    is_new: bool
    """Otherwise dq.yaml already had this very entry."""
    finding: Finding | None
    tables: list[str]


@dataclass(frozen=True, repr=False)
class _TrialConfig(Config):
    secrets: Mapping[str, str] = field(default_factory=dict)
    """By field, since the user has yet to export them."""

    def text(self, field: str, text: str) -> str:
        return self.secrets[field] if field in self.secrets else super().text(field, text)

    def url(self, field: str, url: str, with_password: bool = True) -> str:
        return self.secrets[field] if field in self.secrets else super().url(field, url, with_password)


def config_to_edit(path: str | Path | None) -> Config:
    """As `load_config` finds it, but it need not exist."""
    file = Path(path or os.environ.get("DQ_CONFIG") or FILE_NAME).expanduser().absolute()
    return load_config(file) if file.exists() else Config(file, ConfigFile())


def set_up(config: Config, draft: Draft, tries: bool = True) -> Connected:
    """Raises InputError, or UnreadableError if the trial fails. Either way dq.yaml stays as it was."""
    name, entry = draft.name, DatasourceEntry.model_validate(draft.entry)
    existing = config.entries.datasources.get(name)
    if existing and any(getattr(existing, key) != value for key, value in draft.entry.items()):
        raise InputError(f"{config.file} already has another datasource named {name}; choose a name with --name")
    entries = config.entries.model_copy(update={"datasources": {name: entry, **config.entries.datasources}})
    trial = _TrialConfig(
        config.file, entries, secrets={f"datasources.{name}.{key}": value for key, value in draft.secrets.items()}
    )
    finding = tried(partial(try_datasource, trial, name), SECONDS) if tries else None
    if finding and finding.state is State.FAIL:
        fault = InputError if finding.is_wrong_input else UnreadableError
        hint = f" If it needs a password, export {draft.variable('PASSWORD')} first." * draft.may_need_password
        raise fault(f"{finding.words}\nNothing was written.{hint} To add it without a test, give --no-test.")
    tables: list[str] = []
    if finding and finding.state is State.OK:
        with suppress(ApplicationError):  # a user may be allowed to read tables, and not to list them
            tables = in_time(partial(table_names, trial, name), SECONDS)
    if not existing:
        add_datasource(config.file, name, draft.entry)
    return Connected(not existing, finding, tables)


def table_names(config: Config, datasource: str) -> list[str]:
    """As a suite's `table` would name them. Raises ApplicationError."""
    place = config.datasource(datasource)
    if isinstance(place, Database):
        return sorted(_in_database(place))
    url = place.url if isinstance(place, Location) else str(place)
    with trying_to("read", url):
        store = store_at(url, ClusterSettings(config, config.entries.datasources[datasource].cluster))
        top = store.entry(url)
        entries = store.entries(url) if top and top.is_folder else [top] if top else []
    names = sorted(each.name for each in entries if is_visible(each.name) and (each.is_folder or format_by_name(each)))
    return ["."] if names and all("=" in name for name in names) else names


def _in_database(database: Database) -> list[str]:
    """Each dialect lists its tables when it is asked for one that is missing."""
    with closing(Source(database, connect, datetime.now(UTC))) as source:
        try:
            source.describe(JdbcReader("", database, f"dq_{os.urandom(8).hex()}"))
        except MissingTableError as error:
            return [name.removeprefix("public.") for name in error.others if not name.startswith("sqlite_")]
    return []
