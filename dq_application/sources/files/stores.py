"""The few things that are done to files, wherever they are. A local file's URL is its absolute path."""

from __future__ import annotations

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from dq_application.errors import QueryError
from dq_application.job.locations import Location
from dq_application.sources.files.storage import filesystem_for


@dataclass(frozen=True)
class Entry:
    url: str
    is_folder: bool
    size: int
    changed_at: float = field(default=0, compare=False)
    """Seconds since 1970, or 0 for an object store's folder."""

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


class Store(ABC):
    """Faults are OSErrors."""

    @abstractmethod
    def entry(self, url: str) -> Entry | None: ...

    @abstractmethod
    def entries(self, folder: str) -> list[Entry]: ...

    @abstractmethod
    def open(self, file: Entry) -> IO[bytes]: ...

    @abstractmethod
    def move_in(self, file: Path, url: str) -> None:
        """Makes the folders that it needs. The local file may be gone afterwards."""

    @abstractmethod
    def rename(self, url: str, new_url: str) -> None:
        """The new name must be free."""

    @abstractmethod
    def remove(self, url: str) -> None:
        """A file, or a folder with all that it holds, if it is there."""

    def admit(self, entry: Entry) -> None:  # noqa: B027 (only a local disk has links)
        """Raises QueryError for what may not be part of a table."""

    def download(self, file: Entry, copy: Path) -> None:
        with self.open(file) as source, copy.open("wb") as target:
            shutil.copyfileobj(source, target, 1 << 20)


class LocalStore(Store):
    def __init__(self, root: Path | None = None) -> None:
        """With `root`, no link may lead out of it."""
        self._root = root and os.path.realpath(root)

    def entry(self, url: str) -> Entry | None:
        return self._entry(Path(url)) if Path(url).exists() else None

    def entries(self, folder: str) -> list[Entry]:
        return list(map(self._entry, Path(folder or "/").iterdir()))

    def open(self, file: Entry) -> IO[bytes]:
        return Path(file.url).open("rb")

    def move_in(self, file: Path, url: str) -> None:
        Path(url).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(file, url)

    def rename(self, url: str, new_url: str) -> None:
        Path(url).rename(new_url)

    def remove(self, url: str) -> None:
        path = Path(url)
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)

    def admit(self, entry: Entry) -> None:
        """Each link is judged before it is followed, since it may lead to a whole disk, or in a circle."""
        path = Path(entry.url)
        if self._root and not Path(os.path.realpath(path)).is_relative_to(self._root):
            raise QueryError(f"{path} is a link that leads outside the datasource's path")
        if entry.is_folder and path.is_symlink() and os.path.realpath(path) in map(os.path.realpath, path.parents):
            raise QueryError(f"{path} is a link that leads in a circle")

    def _entry(self, path: Path) -> Entry:
        status = path.stat() if path.exists() else path.lstat()
        return Entry(str(path), path.is_dir(), status.st_size, status.st_mtime)


class RemoteStore(Store):
    """HDFS or S3, with no Java."""

    def __init__(self, origin: str, settings: Mapping[str, str]) -> None:
        self._system, root = filesystem_for(origin, settings)
        self._origin, self._root = origin, root.rstrip("/")

    def entry(self, url: str) -> Entry | None:
        try:
            return self._entry(url, self._system.info(self._path(url)))
        except FileNotFoundError:
            return None

    def entries(self, folder: str) -> list[Entry]:
        listing = self._system.ls(self._path(folder), detail=True)
        return [self._entry(f"{folder}/{info['name'].rpartition('/')[2]}", info) for info in listing]

    def open(self, file: Entry) -> IO[bytes]:
        return self._system.open(self._path(file.url), block_size=1 << 22)  # type: ignore[no-any-return]

    def download(self, file: Entry, copy: Path) -> None:
        self._system.get_file(self._path(file.url), str(copy))
        if copy.stat().st_size != file.size:
            raise OSError("it changed or was cut short while it was read")

    def move_in(self, file: Path, url: str) -> None:
        self._system.put_file(str(file), self._path(url))

    def rename(self, url: str, new_url: str) -> None:
        self._system.mv(self._path(url), self._path(new_url))

    def remove(self, url: str) -> None:
        with suppress(FileNotFoundError):
            self._system.rm(self._path(url), recursive=True)

    def _path(self, url: str) -> str:
        return self._root + url.removeprefix(self._origin) or "/"

    def _entry(self, url: str, info: Mapping[str, Any]) -> Entry:
        changed_at = info["mtime"].timestamp() if info.get("mtime") else info.get("modificationTime", 0) / 1000
        return Entry(url, info["type"] == "directory", info["size"] or 0, changed_at)


def store_for(url: str, settings: Mapping[str, str]) -> Store:
    """Raises UnsupportedError where only Spark can get there."""
    location = Location.of(url)
    return LocalStore() if location.is_local else RemoteStore(location.origin, settings)


@contextmanager
def trying_to(verb: str, url: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError) as error:
        cause = (getattr(error, "strerror", None) or str(error)).partition("\n")[0]
        raise UnreachableError(f"cannot {verb} {url}: {cause}") from None


class UnreachableError(QueryError):
    """A file or folder is missing, or its storage refuses. The job itself may be right."""

    spark_may_succeed = True
