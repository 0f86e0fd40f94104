"""What the planner's steps need of an engine."""

from __future__ import annotations

import os
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime, tzinfo
from pathlib import Path
from threading import RLock
from typing import Any, ClassVar

from dq_application.algebra.casts import offset_text, parse_zone
from dq_application.algebra.relations import Scan
from dq_application.dialects.engine import EngineDialect
from dq_application.errors import ApplicationError, InvalidJobError, UnavailableError, UnsupportedError
from dq_application.job.database import Database
from dq_application.job.limits import limit_name
from dq_application.job.locations import Location
from dq_application.job.model import TIME_ZONE_SETTING, FileReader, FileWriter, HiveReader
from dq_application.planner.steps import Fetch
from dq_application.sources.databases.connection import Connection
from dq_application.sources.databases.source import Source
from dq_application.sources.files.scratch_folders import hold, new_scratch_folder
from dq_application.sources.files.stores import Store, trying_to
from dq_application.sources.files.tables import FileTable, PartitionFilter


class Engine(ABC):
    name: ClassVar[str]
    runs_any_sql: ClassVar[bool] = False
    uses_bitmaps: ClassVar[bool] = False
    """They are its fastest way to find the integers that repeat."""
    dialect: EngineDialect
    _scratch: Path | None = None
    _scratch_hold: ExitStack
    _scratch_lock = RLock()

    @abstractmethod
    def connect(self, database: Database, read_only: bool) -> Connection: ...

    @abstractmethod
    def store(self, url: str) -> Store:
        """Raises UnsupportedError where this engine cannot get there."""

    def describe_files(self, reader: FileReader, wanted: PartitionFilter) -> Scan:
        table = FileTable.at(self.store(reader.path), reader.path, wanted)
        file_format = reader.format or table.find_format()
        if file_format == "orc":  # Hive leaves an empty file for a bucket with no rows
            table = replace(table, files=tuple(file for file in table.files if file.size) or table.files)
        scan = self.scan_of(table, file_format, dict(reader.options))
        return replace(
            scan, stored_bytes=sum(file.size for file in table.files), is_text=file_format in ("csv", "json")
        )

    @abstractmethod
    def scan_of(self, table: FileTable, file_format: str, options: Mapping[str, str]) -> Scan: ...

    def describe_hive(self, reader: HiveReader) -> Scan:
        raise UnsupportedError(f"the metastore table {reader.database}.{reader.table}")

    def run_as_written(self, sql: str, views: Mapping[str, tuple[str, Sequence[str]]]) -> Scan:
        """Where `runs_any_sql`. `views` gives, for each table in `sql`, a query and its columns' names."""
        raise UnsupportedError("SQL that only Spark understands")

    def check_writer(self, writer: FileWriter) -> None:  # noqa: B027 (Spark writes anything)
        """Raises UnsupportedError."""

    @abstractmethod
    def fetch(self, name: str, step: Fetch, source: Source, sql: str, readers: int) -> Callable[[], int | None]:
        """Called beside other work. What it returns, called in turn, makes the rows visible as `name` or gives 0."""

    def warm_up(self) -> None:  # noqa: B027 (an engine may be ready from the start)
        """Get ready for queries, while the databases are at work."""

    @abstractmethod
    def keep(self, name: str, sql: str, is_cheap: bool) -> int | None:
        """Says how many rows there are, if that is known by now."""

    @abstractmethod
    def keep_repeats(self, name: str, sql: str, column: str) -> int | None:
        """As `keep`, but only the numbers that repeat in the query's one column."""

    @abstractmethod
    def ask(self, sql: str) -> list[tuple[Any, ...]]: ...

    def is_taken(self, path: str) -> bool:
        with trying_to("write", path):
            return self.store(path).entry(Location.of(path).url) is not None

    @abstractmethod
    def export(self, sql: str, writer: FileWriter) -> int:
        """Write the rows, and say how many there were."""

    @property
    def scratch(self) -> Path:
        """A private folder that goes when the engine is closed."""
        with self._scratch_lock, using_scratch():
            if not self._scratch:
                self._scratch, self._scratch_hold = self.new_scratch(), ExitStack()
                hold(self._scratch, self._scratch_hold)
            return self._scratch

    def new_scratch(self) -> Path:
        return new_scratch_folder(self.spill_folder())

    def spill_folder(self) -> str | None:
        """Where `scratch` is made, if not in the usual temporary folder."""
        return None

    def new_folder(self) -> Path:
        with using_scratch():
            return Path(tempfile.mkdtemp(dir=self.scratch))

    def close(self) -> None:
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)
            self._scratch_hold.close()


@contextmanager
def using_scratch() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnavailableError(no_room(str(error.strerror or error))) from None


def no_room(cause: str) -> str:
    return f"cannot write under $TMPDIR or {limit_name('spill')}: {cause}"


def zone_of(settings: Mapping[str, str]) -> tzinfo:
    """The job's zone, or else this machine's."""
    if name := settings.get(TIME_ZONE_SETTING):
        try:
            return parse_zone(name)
        except (ValueError, ApplicationError):
            raise InvalidJobError(
                f"{TIME_ZONE_SETTING}: {name} is no time zone; write it as Asia/Shanghai or +08:00"
            ) from None
    try:
        return parse_zone(
            (os.environ.get("TZ") or os.path.realpath("/etc/localtime")).lstrip(":").rpartition("zoneinfo/")[2]
        )
    except (ValueError, ApplicationError):
        zone = datetime.now().astimezone().tzinfo
        assert zone
        return zone


def zone_name(zone: tzinfo) -> str:
    """As Java and ICU both read it."""
    offset = zone.utcoffset(None)
    if hasattr(zone, "key") or offset is None:
        return str(zone)
    return f"GMT{offset_text(offset)}" if offset else "UTC"
