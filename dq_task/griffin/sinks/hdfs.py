"""Griffin's folders `<path>/<name>/<tmst>/`, on a local disk, HDFS or S3."""

import re
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from dq_application.job.locations import HDFS_SCHEMES, S3_SCHEMES, Location
from dq_application.sources.files.scratch_folders import scratch_folder
from dq_application.sources.files.stores import Store, store_for, trying_to
from dq_task.griffin.findings import RecordSet
from dq_task.griffin.parts import Part, within, wrong
from dq_task.griffin.sinks.delivery import Delivery, Setting, Sink
from dq_task.griffin.sinks.retrying import PassingError, with_retries
from dq_task.griffin.urls import Url
from dq_task.results import exact_json

if TYPE_CHECKING:
    from dq_task.griffin.sinks.piles import Pile

_MOST_LINES_PER_FILE = 1_000_000
_RETRIES = 5
# A slash, what HDFS refuses, and the start of a name that means something else.
_UNSAFE = re.compile(r"[/\\:%\x00-\x1f]|^\.|^_(?=(?:START|METRICS|LOG|FINISH)$)")


class _Config(Part):
    path: Url
    max_persist_lines: int = -1
    max_lines_per_file: int = Field(default=10_000, ge=1)


def file_name(users_name: str) -> str:
    return _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", users_name)


class HdfsSink(Sink):
    def __init__(self, setting: Setting) -> None:
        self._setting, self._config = setting, setting.read(_Config)
        if Location.of(self._config.path).scheme not in ("file", *HDFS_SCHEMES, *S3_SCHEMES):
            raise wrong(within(setting.place, "path"), "must be a local folder, or one on HDFS or S3")
        self.wants_records = self._config.max_persist_lines != 0
        self._root = f"{self._config.path}/{file_name(setting.job_name)}"
        self._unfinished: list[int] = []

    def deliver(self, delivery: Delivery) -> None:
        self._unfinished = []
        with scratch_folder() as scratch, trying_to("write", self._root):
            store = store_for(self._root, self._setting.venue.storage)
            grouped = _by_file_name(delivery.records)
            piles = {
                name: self._piles(sets, delivery, Path(scratch, str(number)))
                for number, (name, sets) in enumerate(grouped.items())
            }
            times = {document["tmst"] for document in delivery.documents}.union(*piles.values())
            for tmst in sorted(times if delivery.is_streaming else {delivery.tmst}):
                texts = {"_START": self._setting.venue.id}
                if documents := [exact_json(each) for each in delivery.documents if each["tmst"] == tmst]:
                    texts["_METRICS"] = "\n".join(documents)
                files: dict[str, Path] = {}
                renewed = [name for name, sets in grouped.items() if (sets[0].owner, tmst) not in delivery.settled]
                if delivery.is_streaming and not documents:  # nothing says that the others have no rows left
                    renewed = [name for name in renewed if tmst in piles[name]]
                for name in renewed:
                    files |= _named(name, piles[name][tmst].files if tmst in piles[name] else [], delivery.is_streaming)
                outdated = renewed if delivery.is_streaming else [*renewed, "_METRICS"]
                self._retried(partial(_rewrite, store, f"{self._root}/{tmst}", texts, files, outdated))
                self._unfinished.append(tmst)

    def finish(self) -> None:
        with trying_to("write", self._root):
            store = store_for(self._root, self._setting.venue.storage)
            for tmst in self._unfinished:
                self._retried(partial(_write, store, f"{self._root}/{tmst}/_FINISH", ""))

    def _retried(self, write: Callable[[], None]) -> None:
        """For some ten minutes, a NameNode still sends a share of the writes to a DataNode that has died."""

        def attempt() -> None:
            try:
                write()
            except ConnectionError as error:
                raise PassingError(f"cannot write {self._root}: {error.strerror or error}") from None

        with_retries(attempt, _RETRIES)

    def _piles(self, sets: Sequence[RecordSet], delivery: Delivery, stem: Path) -> dict[int, Pile]:
        piles: dict[int, Pile] = {}
        if not (self.wants_records and any(records.count for records in sets)):
            return piles
        from dq_task.griffin.sinks.piles import Pile, by_time

        most = sys.maxsize if self._config.max_persist_lines < 0 else self._config.max_persist_lines
        per_file = min(self._config.max_lines_per_file, _MOST_LINES_PER_FILE)
        for batch in (batch for records in sets for batch in records.batches()):
            for tmst, rows in by_time(batch, delivery.tmst) if delivery.is_streaming else [(delivery.tmst, batch)]:
                if (sets[0].owner, tmst) not in delivery.settled:
                    piles.setdefault(tmst, Pile(Path(f"{stem}-{tmst}"), most, per_file)).add(rows, self._setting.zone)
            if not delivery.is_streaming and piles[delivery.tmst].is_full:
                break
        return piles


def _by_file_name(sets: Sequence[RecordSet]) -> dict[str, list[RecordSet]]:
    """Sets of one name share their files. `a.1` gives way to the second file of `a`."""
    names = {records.name for records in sets}
    grouped: dict[str, list[RecordSet]] = {}
    for records in sets:
        name = file_name(records.name)
        grouped.setdefault(name.replace(".", "%2E") if _is_part_of(records.name, names) else name, []).append(records)
    return grouped


def _is_part_of(name: str, names: Collection[str]) -> bool:
    stem, _, number = name.rpartition(".")
    return number.isdigit() and stem in names


def _named(name: str, files: Sequence[Path], is_streaming: bool) -> dict[str, Path]:
    if is_streaming and len(files) > 1:
        return {f"{name}/{number}": file for number, file in enumerate(files)}
    return {f"{name}.{number}" if number else name: file for number, file in enumerate(files)}


def _rewrite(
    store: Store, folder: str, texts: Mapping[str, str], files: Mapping[str, Path], outdated: Collection[str]
) -> None:
    """`_FINISH` goes first, so a folder that has it is whole."""
    if store.entry(folder):
        store.remove(f"{folder}/_FINISH")
        for entry in store.entries(folder):
            if entry.name in outdated or _is_part_of(entry.name, outdated):
                store.remove(entry.url)
    for name, text in texts.items():
        _write(store, f"{folder}/{name}", text)
    for name, file in files.items():
        store.move_in(file, f"{folder}/{name}")


def _write(store: Store, url: str, text: str) -> None:
    with scratch_folder() as folder:
        (file := folder / "text").write_text(text, encoding="utf-8")
        store.move_in(file, url)


open_sink = HdfsSink
