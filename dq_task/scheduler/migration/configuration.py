"""dq.yaml as it will be, and the files that keep secrets out of it."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import yaml

from dq_application.errors import InvalidJobError
from dq_application.job.database import Database
from dq_application.job.locations import KEYS_ELSEWHERE, holds_password
from dq_task.configuration.config import FILE_NAME, STORE_PASSWORD_VARIABLE, Config
from dq_task.configuration.shape import ConfigFile, DatabaseEntry, DatasourceEntry, read_config_file
from dq_task.errors import InputError
from dq_task.launchers.cluster import is_secret
from dq_task.scheduler.migration.datasources import Datasource
from dq_task.scheduler.migration.folder import File, Folder, file_stem

_HEADING = "# Written by dq migrate, which leaves this file alone once you have edited it.\n"


def database_option(option: str, url: str, password_variable: str) -> Database:
    try:
        database = Database.from_url(url)
    except InvalidJobError as error:
        raise InputError(f"{option}: {error}") from None
    if _holds_secret(url, database):
        raise InputError(f"{option}: others can see a command's arguments, so give the password in {password_variable}")
    return Database.from_url(url, password=os.environ.get(password_variable))


@dataclass(frozen=True, repr=False)
class _UnwrittenConfig(Config):
    secrets: Mapping[str, str] = field(default_factory=dict)
    """By reference: what the files that are yet to be written will hold."""

    def text(self, field: str, text: str) -> str:
        return self.secrets[text] if text in self.secrets else super().text(field, text)

    def url(self, field: str, url: str, with_password: bool = True) -> str:
        return self.secrets[url] if url in self.secrets else super().url(field, url, with_password)


class Configuration:
    """Starts from the folder's dq.yaml, if there is one. What a user has written there stands."""

    def __init__(self, folder: Folder, is_for_server: bool = False) -> None:
        """For a server it starts empty and is never written: it serves only to read the checks."""
        self._folder, self._file = folder, folder.path / FILE_NAME
        self.is_users = not is_for_server and not folder.is_ours(FILE_NAME)
        self._entries = read_config_file(self._file) if self._file.exists() and not is_for_server else ConfigFile()
        self._is_for_server = is_for_server
        self._secrets: dict[str, str] = {}
        self._added: dict[str, DatasourceEntry] = {}
        self.elsewhere: list[str] = []
        """In words: the ids that the user's file gives to another database than the scheduler does."""

    def config(self, lacking_ids: Iterable[int] = ()) -> Config:
        """With `lacking_ids`, checks on datasources that are yet to be added can at least be read."""
        stand_ins = {f"datasource {id}": DatasourceEntry(id=id, path=".") for id in lacking_ids}
        entries = self._entries.model_copy(update={"datasources": self._entries.datasources | stand_ins})
        secrets = {
            _reference(name): text
            for name, text in self._secrets.items()
            if self._is_for_server or self._folder.is_ours(name)
        }
        return _UnwrittenConfig(self._file, entries, secrets)

    def add_alert_groups(self, names: Iterable[str]) -> None:
        self._update(alerts={name: [] for name in names})

    def set_store(self, url: str) -> None:
        store = database_option("--store", url, STORE_PASSWORD_VARIABLE)
        present = self._entries.store
        if present and str(self.config().store_address) != str(store):
            raise InputError(f"--store: {self._file} names another store, {self.config().store_address}")
        if self.is_users and not present:
            raise InputError(f"--store: {self._file} is yours, and is left alone: name the `store` there")
        if not self.is_users:
            password = self._secret("store", store.password) if store.password else present.password if present else ""
            self._update(store=DatabaseEntry(url=url, password=password))

    def set_error_folder(self, place: str) -> None:
        if holds_password(place):
            raise InputError(f"--error-folder: {KEYS_ELSEWHERE}")
        if self.is_users and self._entries.error_rows != place:
            raise InputError(f"--error-folder: {self._file} is yours, and is left alone: set `error_rows` there")
        self._update(error_rows=place)

    def add(self, source: Datasource) -> None:
        entries, stem = self._entries.datasources, file_stem(source.name, source.id)
        name = self.config().datasource_name(source.id)
        if name and self.is_users:
            if not self._may_be(name, source.database):
                self.elsewhere.append(f"{name}, with the id {source.id}: the scheduler has {source.database}")
            elif entries[name].password == _reference(f"secrets/{stem}"):
                self._secret(stem, source.password)
            return
        is_namesake = re.fullmatch(f"{re.escape(source.name)}(-{source.id})*", name or "")
        if name and not is_namesake and not self._may_be(name, source.database):
            raise InputError(
                f"{self._file}: the id {source.id} belongs to {name} there, and to {source.name} in this scheduler. "
                "Give each scheduler a folder of its own"
            )
        name = name or _free_name(source, entries)
        hides_url = "${" in source.url or _holds_secret(source.url, source.database)
        entry = DatasourceEntry(
            id=source.id,
            url=self._secret(f"{stem}.url", source.url) if hides_url else source.url,
            user=self._secret(f"{stem}.user", source.user) if "${" in source.user else source.user,
            password=source.password and self._secret(stem, source.password),
        )
        self._added[name] = entry
        self._update(datasources=entries | {name: entry})

    def lines_to_add(self) -> list[str]:
        """What belongs under `datasources` in a file that we leave alone."""
        return _yaml(_datasources(self._added)).splitlines() if self.is_users and self._added else []

    def files(self) -> dict[str, File]:
        if self._is_for_server:
            return {}
        files = {name: File(text.encode(errors="surrogateescape"), True) for name, text in self._secrets.items()}
        if self.is_users:
            return files
        values = self._entries.model_dump(exclude_defaults=True, exclude={"datasources"})
        values["datasources"] = _datasources(self._entries.datasources)
        return files | {FILE_NAME: File((_HEADING + _yaml(values)).encode())}

    def _may_be(self, name: str, database: Database) -> bool:
        """A URL that only the workers can read gets the benefit of the doubt."""
        entry = self._entries.datasources[name]
        try:
            url = self.config().url(name, entry.url, with_password=False)
            return not entry.path and str(Database.from_url(url)) == str(database)
        except InputError, InvalidJobError:
            return True

    def _secret(self, stem: str, text: str) -> str:
        self._secrets[f"secrets/{stem}"] = text
        return _reference(f"secrets/{stem}")

    def _update(self, **entries: Any) -> None:
        self._entries = self._entries.model_copy(update=entries)


def _free_name(source: Datasource, entries: Mapping[str, DatasourceEntry]) -> str:
    name = source.name
    while name in entries or not name:
        name += f"-{source.id}"
    return name


def _holds_secret(url: str, database: Database) -> bool:
    """By the settings' names too, since a value may be spelt in ways that `redact` does not know."""
    by_name = any(is_secret(key, value) for key, value in database.parameters)
    return by_name or bool(database.password) or database.redact(url) != url


def _reference(name: str) -> str:
    return f"${{file:{name}}}"


def _datasources(entries: Mapping[str, DatasourceEntry]) -> dict[str, Any]:
    by_id = sorted(entries.items(), key=lambda item: item[1].id or 0)
    return {name: {"id": entry.id} | entry.model_dump(exclude_defaults=True) for name, entry in by_id}


def _yaml(values: dict[str, Any]) -> str:
    return yaml.safe_dump(values, allow_unicode=True, sort_keys=False, width=10_000)
