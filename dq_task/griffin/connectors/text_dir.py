"""The `text-dir` connector: the lines in folders that are finished, and that no earlier run has measured."""

from functools import partial
from typing import Annotated

from pydantic import AfterValidator, Field

from dq_application.sources.files.scratch_folders import scratch_folder
from dq_application.sources.files.stores import Entry, Store, store_for, trying_to
from dq_application.sources.files.tables import FileTable, is_visible
from dq_task.errors import Place
from dq_task.griffin.connectors.text_files import lines_of
from dq_task.griffin.definition import ConnectorPart
from dq_task.griffin.draft import Draft
from dq_task.griffin.parts import Part, read_part, within
from dq_task.griffin.sensitivity import declared_at
from dq_task.griffin.urls import Url


def _plain_name(name: str) -> str:
    if name in ("", ".", "..") or "/" in name or "\0" in name:
        raise ValueError("must be a file's name, with no folder")
    return name


class _Settings(Part):
    dir_path: Url
    data_dir_depth: int = Field(default=0, le=20)
    success_file: Annotated[str, AfterValidator(_plain_name)] = "_SUCCESS"
    done_file: Annotated[str, AfterValidator(_plain_name)] = "_DONE"


def rows(draft: Draft, connector: ConnectorPart, place: Place) -> str:
    settings = read_part(_Settings, connector.config, within(place, "config"))
    store, tables = store_for(settings.dir_path, draft.venue.storage), []
    draft.sensitive |= declared_at(settings.dir_path, draft.config)
    with trying_to("read", settings.dir_path):
        for folder in _folders(store, settings.dir_path, settings.data_dir_depth):
            files = {entry.name: entry for entry in store.entries(folder) if not entry.is_folder}
            if files.pop(settings.success_file, None) and settings.done_file not in files:
                data = tuple(files[name] for name in sorted(files) if is_visible(name))
                tables.append(FileTable(store, folder, folder, data))
                draft.after_success.append(partial(_mark, store, f"{folder}/{settings.done_file}"))
    if not tables:
        draft.warnings.append(f"{draft.owner}: no folder under {settings.dir_path} is both finished and new")
    return draft.stage("text", lines_of([table for table in tables if table.files]))


def _folders(store: Store, top: str, depth: int) -> list[str]:
    folders = [Entry(top, is_folder=True, size=0)]
    for _ in range(max(depth, 0) + 1):
        folders = [entry for folder in folders for entry in store.entries(folder.url) if entry.is_folder]
    return sorted(folder.url for folder in folders)


def _mark(store: Store, url: str) -> None:
    with scratch_folder() as folder, trying_to("write", url):
        (empty := folder / "mark").touch()
        if not store.entry(url):  # two sources may read one folder
            store.move_in(empty, url)
