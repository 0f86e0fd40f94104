"""Datasources: those of dq.yaml, which are read-only here, and those that admins add."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import ConfigDict, Field, model_validator
from sqlalchemy import Connection, Row, select

from dq_application.job.database import Database
from dq_application.job.limits import read_limit
from dq_application.job.locations import holds_password
from dq_task.configuration.config import Config
from dq_task.configuration.shape import DatasourceSettings
from dq_task.errors import InputError
from dq_task.server.access.audit import audit
from dq_task.server.access.connections import vet_connection
from dq_task.server.access.principal import Principal
from dq_task.server.catalogue import additions
from dq_task.server.catalogue.additions import LARGEST_GIVEN_ID, Kind, PlainName
from dq_task.server.catalogue.addresses import changed, shown_url, with_password_apart
from dq_task.server.catalogue.configuration import (
    Catalogue,
    current_catalogue,
    current_config,
    datasource_entry,
    with_datasource,
)
from dq_task.server.catalogue.deleted_names import reclaim_name, retire_name
from dq_task.server.refusals import ConflictError
from dq_task.server.rows import no_such
from dq_task.server.site import Site
from dq_task.server.values import Form, Page, Paging
from dq_task.store.server_tables.accounts import grants
from dq_task.text import Phrase

DATASOURCE = Phrase("datasource", "数据源")
FILES = "files"

Key = int | str
"""A datasource's id, or its name."""


class DatasourceChange(Form, DatasourceSettings):
    """The keys of a datasource in dq.yaml. In a change, what is left out stays as it is."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=False)

    @model_validator(mode="before")
    @classmethod
    def _know_every_key(cls, entry: Any) -> Any:
        """Unlike in dq.yaml, null is kept: it takes a setting away."""
        return entry

    def given(self) -> dict[str, Any]:
        return self.model_dump(include=set(DatasourceSettings.model_fields), exclude_unset=True)


class DatasourceForm(DatasourceChange):
    """It needs either `url` or `path`."""

    name: PlainName
    id: Annotated[int, Field(ge=1, le=LARGEST_GIVEN_ID)] | None = Field(None, description="As task forms name it")


@dataclass(frozen=True)
class Datasource:
    id: int
    name: str
    kind: str
    """`files`, or the kind of database. Empty if its address cannot be read."""
    note: str
    is_in_file: bool
    """dq.yaml defines it, so it cannot be changed here."""
    problem: str = ""
    """Why it cannot be used."""
    settings: dict[str, Any] | None = None
    """Only for admins: the keys that are set, with no secret."""
    has_password: bool | None = None


def list_datasources(site: Site, who: Principal, paging: Paging, search: str = "") -> Page[Datasource]:
    return paging.of([each for each in visible_datasources(site, who) if search.lower() in each.name.lower()])


def visible_datasources(site: Site, who: Principal) -> list[Datasource]:
    catalogue = current_catalogue(site)
    names = sorted(filter(who.may_see, catalogue.config.datasource_names), key=str.lower)
    return [_described(catalogue, who, name) for name in names]


def read_datasource(site: Site, who: Principal, key: Key) -> Datasource:
    catalogue = current_catalogue(site)
    return _described(catalogue, who, name_of(catalogue.config, who, key))


def name_of(config: Config, who: Principal, key: Key) -> str:
    """Of two with one id, the added one comes first, so that it can be deleted."""
    for name, entry in reversed(config.entries.datasources.items()):
        if key in (name, entry.id) and who.may_see(name):
            return name
    raise no_such(DATASOURCE, key)


def create_datasource(site: Site, who: Principal, form: DatasourceForm) -> Datasource:
    who.require_admin()
    config, settings = current_config(site), with_password_apart(form.given())
    for name, entry in config.entries.datasources.items():
        if name.lower() == form.name.lower():
            raise ConflictError(f"another datasource is named {name}", f"已有名为 {name} 的数据源")
        if entry.id == form.id:
            raise ConflictError(f"{name} has the id {form.id}", f"ID {form.id} 已被 {name} 使用")
    vetted(config, form.name, settings)

    def create(connection: Connection) -> None:
        reclaim_name(site, connection, form.name, settings)
        additions.add(connection, Kind.DATASOURCE, form.name, additions.sealed(site, settings), form.id)
        _revoke_grants(connection, form.name)  # dq.yaml may once have had another of this name
        audit(connection, who, "datasource.create", form.name)

    site.transact(create)
    return read_datasource(site, who, form.name)


def change_datasource(site: Site, who: Principal, key: Key, change: DatasourceChange) -> Datasource:
    row = added_row(site, who, key)
    old = additions.settings_of(site, row)
    new = with_password_apart(changed(old, change.given()))
    vetted(site.file_config(), row.name, new)
    keys = sorted(each for each in new if (new[each] or None) != (old.get(each) or None))

    def apply(connection: Connection) -> None:
        additions.rewrite(connection, row, additions.sealed(site, new))
        audit(connection, who, "datasource.change", f"{row.name}: {', '.join(keys) or 'nothing'}")

    site.transact(apply)
    return read_datasource(site, who, row.name)


def delete_datasource(site: Site, who: Principal, key: Key) -> None:
    row = added_row(site, who, key)

    def delete(connection: Connection) -> None:
        additions.remove(connection, row)
        retire_name(site, connection, row.name, additions.settings_of(site, row))
        _revoke_grants(connection, row.name)
        audit(connection, who, "datasource.delete", row.name)

    site.transact(delete)


def added_row(site: Site, who: Principal, key: Key) -> Row[Any]:
    who.require_admin()
    name = name_of(current_config(site), who, key)
    if row := site.transact(lambda connection: additions.find(connection, Kind.DATASOURCE, name)):
        return row
    raise additions.read_only(name)


def vetted(config: Config, name: str, settings: dict[str, Any]) -> Config:
    """A configuration with only this datasource, if nothing that can be known without connecting is wrong with it."""
    entry = datasource_entry(settings)
    trial = with_datasource(config, name, entry)
    try:
        place, _ = trial.datasource(name), trial.csv_options(name)
    except InputError as error:
        raise InputError(str(error).removeprefix(f"{config.file}: datasources.{name}.")) from None
    except RuntimeError:
        raise InputError("the home folder that ~ stands for is not known") from None
    if entry.cluster and entry.cluster not in config.entries.clusters:
        raise InputError(f"cluster: dq.yaml has none named {entry.cluster}")
    for key in filter(settings.get, ("connections", "statement_timeout", "user", "password")):
        if not isinstance(place, Database):
            raise InputError(f"{key}: is only for a database")
    for key in filter(settings.get, ("connections", "statement_timeout")):
        try:
            read_limit(key, settings[key])
        except ValueError as error:
            raise InputError(f"{key}: {error}") from None
    if isinstance(place, Database):
        vet_connection(place)
    return trial


def _described(catalogue: Catalogue, who: Principal, name: str) -> Datasource:
    config, entry = catalogue.config, catalogue.config.entries.datasources[name]
    place, problem = None, ""
    try:
        place = with_datasource(config, name, entry).address(name)
        config.refuse_if_disputed(f"datasources.{name}")
        config.datasource_name(entry.id or 0)
    except InputError as error:
        problem = str(error) if who.is_admin else "its settings are wrong; an admin can see why"
    database = place if isinstance(place, Database) else None
    kind, is_in_file = database.kind if database else FILES * bool(entry.path), name not in catalogue.datasources
    found = Datasource(entry.id or 0, name, kind, entry.note, is_in_file, problem)
    if not who.is_admin:
        return found
    settings = entry.model_dump(exclude={"id", "url", "password"}, exclude_defaults=True)
    if database:
        settings |= {"url": str(database)} | ({"user": database.user} if database.user else {})
        with suppress(InputError):
            # What a reference stands for may be secret, whichever parameter it is.
            settings |= {} if is_in_file and "${" in entry.url else {"url": shown_url(entry.url)}
    if holds_password(entry.path):
        del settings["path"]
    return replace(found, settings=settings, has_password=bool(entry.password or (database and database.password)))


def _revoke_grants(connection: Connection, name: str) -> None:
    """MySQL's collation would take other spellings too."""
    alike = connection.execute(select(grants.c.id, grants.c.datasource).where(grants.c.datasource == name))
    connection.execute(grants.delete().where(grants.c.id.in_([id for id, spelling in alike if spelling == name])))
