"""dq.yaml: the datasources, the store, the alert groups and the time zone. Secrets are read when first needed."""

import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from dataclasses import field as dataclass_field
from functools import cached_property
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

from dq_application.errors import InvalidJobError, nearest
from dq_application.job.database import Database
from dq_application.job.locations import KEYS_ELSEWHERE, Location, holds_password
from dq_task.check import Table
from dq_task.configuration.alerts import DEFAULT_GROUP, ChannelEntry, OwnerEntry
from dq_task.configuration.own_datasource import OwnDatasource
from dq_task.configuration.references import UnreadableReferenceError, expand, expand_url
from dq_task.configuration.shape import ConfigFile, DatabaseEntry, read_config_file
from dq_task.errors import InputError

FILE_NAME = "dq.yaml"
STORE_PASSWORD_VARIABLE = "DQ_STORE_PASSWORD"


class Verbatim(str):
    """A value that does not come from dq.yaml, so that `${env:…}` and `${file:…}` in it are plain text."""


def load_config(path: str | Path | None) -> Config:
    """Read `path`, else the file that DQ_CONFIG names, else dq.yaml in the working folder if there is one."""
    named = path or os.environ.get("DQ_CONFIG")
    file = Path(named or FILE_NAME).expanduser().absolute()
    return Config(file, read_config_file(file) if named or file.exists() else ConfigFile())


@dataclass(frozen=True, repr=False)
class Config:
    """Any look-up may raise InputError, since that is when `${env:…}` and `${file:…}` are read."""

    file: Path
    entries: ConfigFile
    own_datasources: Mapping[str, OwnDatasource] = dataclass_field(default_factory=dict, kw_only=True)
    disputed: Collection[str] = dataclass_field(default=(), kw_only=True)
    """What both dq.yaml and a server's admin have defined, such as `datasources.shop`. Neither is used."""

    def including(self, own: Mapping[str, OwnDatasource]) -> Config:
        """With the datasources that an input brings."""
        if not own:
            return self
        datasources = self.entries.datasources | {name: each.entry for name, each in own.items()}
        return replace(self, entries=self.entries.model_copy(update={"datasources": datasources}), own_datasources=own)

    @property
    def home(self) -> Path:
        """Holds the default store and the default folder for error rows."""
        return self.file.parent / ".dq"

    def make_home(self, *places: str) -> None:
        """Make `.dq/` private before one of `places` makes it. If that fails, so will what needs it, and say why."""
        if any(Path(place).is_relative_to(self.home) for place in places):
            with suppress(OSError):
                self.home.mkdir(mode=0o700, exist_ok=True)

    @cached_property
    def timezone(self) -> ZoneInfo:
        name = self.text("timezone", self.entries.timezone)
        if not name:
            return _machine_zone()
        try:
            return ZoneInfo(name)
        except KeyError, ValueError, OSError:
            choices = ["UTC", *sorted(available_timezones())]
            raise self.wrong("timezone", f"{name} is not a time zone.{nearest(name, choices)}") from None

    @cached_property
    def forms_from(self) -> str | None:
        release = self.text("forms_from", self.entries.forms_from)
        if release and not re.fullmatch(r"3\.\d+(\.(\d+|x))?", release):
            raise self.wrong("forms_from", f"{release} is not a release of DolphinScheduler 3, such as 3.2.2")
        return release or None

    @cached_property
    def store(self) -> Database:
        return self._store(with_password=True)

    @cached_property
    def store_address(self) -> Database:
        """The store as a printed job names it, which needs no secret."""
        return self._store(with_password=False)

    @cached_property
    def error_rows(self) -> str:
        """An absolute folder, or the URL of one."""
        place = self.text("error_rows", self.entries.error_rows)
        if "://" in place:
            return self._without_password("error_rows", place).rstrip("/")
        return str(self.beside(place) if place else self.home / "errors")

    @property
    def alert_groups(self) -> Collection[str]:
        return list(dict.fromkeys([DEFAULT_GROUP, *self.entries.alerts]))

    def channel(self, group: str, position: int) -> ChannelEntry:
        """One at a time, so that a missing secret silences only its own channel."""
        self.refuse_if_disputed(f"alerts.{group}")
        entry, field = self.entries.alerts[group][position], f"alerts.{group}[{position}]"
        filled: dict[str, object] = {
            **{
                key: self.text(f"{field}.{key}", getattr(entry, key))
                for key in ("secret", "user", "password", "sender")
            },
            "url": self.url(field, entry.url),
            "to": [self.text(f"{field}.to", address) for address in entry.to],
            "headers": {name: self.text(f"{field}.headers.{name}", value) for name, value in entry.headers.items()},
        }
        return entry.model_copy(update=filled)

    def owner(self, name: str) -> OwnerEntry:
        entry = self.entries.owners.get(name) or OwnerEntry()
        return entry.model_copy(update={key: self.text(f"owners.{name}.{key}", value) for key, value in entry})

    @property
    def datasource_names(self) -> Collection[str]:
        return list(self.entries.datasources)

    def datasource_name(self, id: int) -> str | None:
        names = [name for name, entry in self.entries.datasources.items() if entry.id == id]
        if len(names) > 1:
            raise self.wrong("datasources", f"the id {id} is also that of a datasource on the server; choose another")
        return names[0] if names else None

    def datasource(self, name: str) -> Database | Path | Location:
        """Files are under a Path on this machine, or under a remote Location."""
        if name not in self.entries.datasources:
            raise self.wrong("datasources", f"there is none named {name}.{nearest(name, self.datasource_names)}")
        entry, field = self.entries.datasources[name], f"datasources.{name}"
        database = self.address(name, with_password=True)
        if not isinstance(database, Database):
            return database
        own = {"queue": self.text(f"{field}.queue", entry.queue)}
        own["require_partition_filter"] = "true" * entry.require_partition_filter
        for key, value in own.items():
            if value and database.kind != "hive":
                raise self.wrong(f"{field}.{key}", "is only for Hive")
            database = replace(database, parameters=(*database.parameters, (key, value))) if value else database
        return replace(database, password_variable=self._password_variable(name)) if database.password else database

    def address(self, name: str, with_password: bool = False) -> Database | Path | Location:
        """Only where a datasource is, which needs no secret."""
        entry, field = self.entries.datasources[name], f"datasources.{name}"
        if name in self.own_datasources:
            return self.own_datasources[name].place
        self.refuse_if_disputed(field)
        if entry.path:
            location = Location.of(self._without_password(f"{field}.path", self.text(f"{field}.path", entry.path)))
            return self.beside(location.path) if location.is_local else location
        return self._database(field, entry, with_password)

    def refuse_if_disputed(self, field: str) -> None:
        if field in self.disputed:
            raise self.wrong(field, "one of this name was also added on the server; delete one of the two")

    def sensitive_columns(self, table: Table) -> frozenset[str]:
        """In lower case: those that the suite declares for the table, and those of its whole datasource."""
        return frozenset(map(str.lower, (*table.sensitive, *self.entries.datasources[table.datasource].sensitive)))

    def csv_options(self, name: str) -> dict[str, str]:
        entry = self.entries.datasources[name]
        separator = "\t" if entry.separator.lower() in ("tab", "\\t") else entry.separator
        if len(separator) > 1:
            raise self.wrong(f"datasources.{name}.separator", "should be one character, or the word tab")
        options = {"encoding": entry.encoding, "sep": separator, "header_line": entry.header_line}
        options |= entry.model_dump(include={"sheet", "date_order", "decimal_mark", "empty_rows", "quoted_empty"})
        return {key: str(value) for key, value in options.items() if value}

    def _without_password(self, field: str, url: str) -> str:
        if holds_password(url):
            raise self.wrong(field, KEYS_ELSEWHERE)
        return url

    def _store(self, with_password: bool) -> Database:
        entry = self.entries.store
        if entry is None:
            return Database("sqlite", str(self.home / "store.db"))
        store = self._database("store", entry, with_password)
        if store.kind not in ("mysql", "postgresql", "sqlite"):
            raise self.wrong("store", "should be on MySQL, MariaDB, PostgreSQL or SQLite")
        if not store.name:
            raise self.wrong("store", "the URL names no database")
        has_password = store.kind != "sqlite" and (store.password or entry.password)
        return replace(store, password_variable=STORE_PASSWORD_VARIABLE) if has_password else store

    def _database(self, field: str, entry: DatabaseEntry, with_password: bool = True) -> Database:
        url = self.url(f"{field}.url", entry.url, with_password)
        password = self.text(f"{field}.password", entry.password) if with_password else ""
        try:
            database = Database.from_url(url, self.text(f"{field}.user", entry.user), password)
        except InvalidJobError as error:
            raise self.wrong(f"{field}.url", str(error)) from None
        return replace(database, name=str(self.beside(database.name))) if database.kind == "sqlite" else database

    def _password_variable(self, name: str) -> str:
        """Names that a shell would spell alike, such as two Chinese ones, are told apart by position."""
        spellings = {other: re.sub(r"[^A-Z0-9]+", "_", other.upper()).strip("_") for other in self.datasource_names}
        if spellings[name] and list(spellings.values()).count(spellings[name]) == 1:
            return f"DQ_PASSWORD_{spellings[name]}"
        return f"DQ_PASSWORD_{spellings[name]}_{list(spellings).index(name) + 1}"

    def beside(self, path: str) -> Path:
        return self.file.parent / Path(path).expanduser()

    def text(self, field: str, text: str) -> str:
        try:
            return str(text) if isinstance(text, Verbatim) else expand(text, self.file.parent)
        except UnreadableReferenceError as error:
            raise self.wrong(field, str(error)) from None

    def url(self, field: str, url: str, with_password: bool = True) -> str:
        try:
            return str(url) if isinstance(url, Verbatim) else expand_url(url, self.file.parent, with_password)
        except UnreadableReferenceError as error:
            raise self.wrong(field, str(error)) from None

    def wrong(self, field: str, complaint: str) -> InputError:
        return InputError(f"{self.file}: {field}: {complaint}")


def _machine_zone() -> ZoneInfo:
    import time
    import warnings

    from tzlocal import get_localzone_name

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ZoneInfo(get_localzone_name() or "")
    except KeyError, ValueError, OSError:
        # Engines need a zone by name, and TZ=CST-8 or a copied /etc/localtime has none.
        hours, seconds = divmod(time.localtime().tm_gmtoff, 3600)
        if seconds:
            raise InputError(f"this machine's time zone has no name: set `timezone` in {FILE_NAME}") from None
        return ZoneInfo(f"Etc/GMT{-hours:+d}" if hours else "UTC")
