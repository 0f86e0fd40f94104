"""The configuration that the server's runs use."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from sqlalchemy import func, select

from dq_task.configuration.alerts import ChannelEntry
from dq_task.configuration.config import Config, Verbatim
from dq_task.configuration.entry import Entry
from dq_task.configuration.shape import DatasourceEntry
from dq_task.server.catalogue.additions import Kind, add, public_id, revision_of, settings_of
from dq_task.server.refusals import ConflictError
from dq_task.server.site import Site
from dq_task.store.server_tables.catalogue import catalogue

# Ids are never used again and revisions only grow, so any change shows in these.
_VERSION = select(func.count(), func.sum(catalogue.c.id), func.sum(catalogue.c.revision))


class Catalogue(NamedTuple):
    version: object
    file: Config
    config: Config
    """Both the file and the additions."""
    datasources: Mapping[str, DatasourceEntry]
    """Those that were added."""
    alert_groups: Mapping[str, list[ChannelEntry]]
    group_revisions: Mapping[str, str]


_latest: WeakKeyDictionary[Site, Catalogue] = WeakKeyDictionary()


def current_config(site: Site) -> Config:
    """dq.yaml, with the datasources and alert groups that admins have added. It can be pickled, and holds secrets."""
    return current_catalogue(site).config


def current_catalogue(site: Site) -> Catalogue:
    file, version = site.file_config(), site.transact(lambda connection: tuple(connection.execute(_VERSION).one()))
    latest = _latest.get(site)
    if latest is None or latest.file is not file or latest.version != version:
        latest = _latest[site] = _read(site, file, version)
    return latest


def datasource_entry(settings: Mapping[str, Any]) -> DatasourceEntry:
    return _verbatim(DatasourceEntry.model_validate(settings))


def with_datasource(config: Config, name: str, entry: DatasourceEntry) -> Config:
    """For a trial: it has no other datasource, and no dispute."""
    return Config(config.file, config.entries.model_copy(update={"datasources": {name: entry}}))


def _read(site: Site, file: Config, version: object) -> Catalogue:
    rows = site.transact(lambda connection: connection.execute(select(catalogue).order_by(catalogue.c.id)).all())
    ids = {row.name: public_id(row) for row in rows if row.kind == Kind.FILE_DATASOURCE}
    own = file.entries.datasources
    if unnumbered := [name for name, entry in own.items() if entry.id is None and name not in ids]:
        for name in unnumbered:
            with suppress(ConflictError):  # another request was first
                site.transact(partial(add, kind=Kind.FILE_DATASOURCE, name=name, settings=None))
        return _read(site, file, None)

    own = {name: each.model_copy(update={"id": ids[name]}) if each.id is None else each for name, each in own.items()}
    datasources = {
        row.name: datasource_entry(settings_of(site, row) | {"id": public_id(row)})
        for row in rows
        if row.kind == Kind.DATASOURCE
    }
    groups = {
        row.name: [_verbatim(ChannelEntry.model_validate(channel)) for channel in settings_of(site, row)]
        for row in rows
        if row.kind == Kind.ALERT_GROUP
    }
    disputed = {f"datasources.{name}" for name in datasources if name in own}
    disputed |= {f"alerts.{name}" for name in groups if name in file.entries.alerts}
    # An empty group would send nothing, and so never tell of the dispute.
    alerts = file.entries.alerts | {name: each or file.entries.alerts.get(name, []) for name, each in groups.items()}
    entries = file.entries.model_copy(update={"datasources": own | datasources, "alerts": alerts})
    revisions = {row.name: revision_of(row) for row in rows if row.kind == Kind.ALERT_GROUP}
    return Catalogue(version, file, replace(file, entries=entries, disputed=disputed), datasources, groups, revisions)


def _verbatim[E: Entry](entry: E) -> E:
    return entry.model_copy(update={key: _marked(getattr(entry, key)) for key in entry.model_fields_set})


def _marked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _marked(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_marked, value))
    return Verbatim(value) if isinstance(value, str) and "${" in value else value
