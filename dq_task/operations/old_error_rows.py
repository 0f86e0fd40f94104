"""Finds the folders of error rows from before a day, and removes them. It knows only the names that dq gives."""

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from dq_application.errors import ApplicationError
from dq_application.job.locations import Location
from dq_application.sources.files.stores import Entry, Store, store_for, trying_to
from dq_task.configuration.config import Config
from dq_task.error_rows import storage_of

_DAY = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_ATTEMPT = r"[0-9a-f]{16}(-scratch)?"
_SECONDS_UNTIL_ABANDONED = 24 * 3600


@dataclass
class ErrorRoot:
    """A place that `error_rows` names, or did for some run."""

    url: str
    datasource: str
    recorded: set[str] = field(default_factory=set)
    """The ids of old runs that wrote there."""
    old: dict[str, list[str]] = field(default_factory=dict)
    """For each day's folder, those to remove from it."""
    fault: str = ""

    @property
    def count(self) -> int:
        return sum(map(len, self.old.values()))


def find_old_error_rows(config: Config, places: Iterable[Any], before: date) -> list[ErrorRoot]:
    """What no run has recorded is left from a killed one, or is a backfill's that is still being written."""
    own = Location.of(config.error_rows).url
    roots: dict[str, ErrorRoot] = {}
    for place in places:
        if found := re.fullmatch(rf"(.+)/{_DAY}/{re.escape(place.run_id)}/[^/]+", place.folder):
            url = Location.of(found[1]).url
            roots.setdefault(url, ErrorRoot(url, place.datasource)).recorded.add(place.run_id)
    roots.setdefault(own, ErrorRoot(own, ""))
    for root in roots.values():
        with _noting_faults(root, "list"):
            store = _store_of(root, config)
            for day in _folders(store, root.url, _DAY):
                if day.name < before.isoformat():
                    root.old[day.url] = [
                        folder.url
                        for folder in _folders(store, day.url, _ATTEMPT)
                        if folder.name in root.recorded or (root.url == own and _is_abandoned(store, folder))
                    ]
    return list(roots.values())


def remove_error_rows(root: ErrorRoot, config: Config) -> None:
    """A folder that cannot be removed spares no other."""
    for day, folders in root.old.items():
        with _noting_faults(root, "remove from"):
            store = _store_of(root, config)
            for folder in folders:
                with _noting_faults(root, "remove from"):
                    store.remove(folder)
            if folders and store.entry(day) and not store.entries(day):
                store.remove(day)


def _store_of(root: ErrorRoot, config: Config) -> Store:
    return store_for(root.url, storage_of(config, root.datasource, root.url))


def _folders(store: Store, parent: str, pattern: str) -> list[Entry]:
    with suppress(FileNotFoundError):
        return [entry for entry in store.entries(parent) if entry.is_folder and re.fullmatch(pattern, entry.name)]
    return []


def _is_abandoned(store: Store, entry: Entry) -> bool:
    if entry.changed_at > time.time() - _SECONDS_UNTIL_ABANDONED:
        return False
    return not entry.is_folder or all(_is_abandoned(store, inner) for inner in store.entries(entry.url))


@contextmanager
def _noting_faults(root: ErrorRoot, verb: str) -> Iterator[None]:
    try:
        with trying_to(verb, root.url):
            yield
    except ApplicationError as error:
        root.fault = root.fault or str(error)
