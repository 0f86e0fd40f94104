"""The output folder. It remembers what was written, so that a later run can tell an edited file from an old one."""

import hashlib
import json
import os
import re
import shutil
import stat
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any

from dq_task.errors import InputError

_RECORD = ".migrated.json"
_LONGEST_STEM = 40


@dataclass(frozen=True, repr=False)
class File:
    content: bytes
    is_private: bool = False

    @classmethod
    def of_json(cls, value: Any, is_private: bool = False) -> File:
        return cls(
            (json.dumps(value, ensure_ascii=False, indent=2) + "\n").encode(errors="backslashreplace"), is_private
        )


class Change(Enum):
    WRITTEN = auto()
    UNCHANGED = auto()
    EDITED = auto()
    OUTDATED = auto()
    """Edited, and what it was made from has changed as well."""


def file_stem(name: str, code: int) -> str:
    """In ASCII, since a worker may write its scripts in any encoding. The code keeps names apart."""
    words = "-".join(re.findall("[A-Za-z0-9_]+", name))[:_LONGEST_STEM].rstrip("-")
    return f"{words}-{code}" if words else str(code)


class Folder:
    """Files are named by their paths inside it."""

    def __init__(self, path: str) -> None:
        try:
            self.path = Path(os.path.normpath(Path(path).expanduser().absolute()))
        except RuntimeError:
            raise InputError(f"--out: {path} starts with the home folder of an unknown user") from None
        try:
            self._written: dict[str, str] = dict(json.loads((self.path / _RECORD).read_bytes()))
        except FileNotFoundError:
            self._written = {}
        except OSError as error:
            raise InputError(f"{self.path / _RECORD} cannot be read: {error.strerror}") from None
        except ValueError, TypeError:
            raise InputError(f"{self.path / _RECORD} is damaged. Without it, every file counts as edited") from None
        self._by_codes = {_only_codes(name): name for name in self._written}

    def name_for(self, kind: str, parent: tuple[str, int], own: tuple[str, int]) -> str:
        """From two names with their codes. A file stays where it is when its workflow or node is renamed."""
        name = f"{kind}/{file_stem(*parent)}/{file_stem(*own)}.json"
        return self._by_codes.get(_only_codes(name), name)

    def is_ours(self, name: str) -> bool:
        """It is absent, or as we left it."""
        return not os.path.lexists(self.path / name) or self._present(name) in self._checksums(name)

    def change(self, name: str, file: File) -> Change:
        if self._present(name) == _checksum(file.content):
            return Change.UNCHANGED
        if self.is_ours(name):
            return Change.WRITTEN
        return Change.EDITED if _checksum(file.content) in self._checksums(name) else Change.OUTDATED

    def read_json(self, name: str) -> dict[str, Any]:
        """Empty, unless the file holds an object."""
        try:
            return dict(json.loads((self.path / name).read_bytes()))
        except OSError, ValueError, TypeError:
            return {}

    def write(self, files: dict[str, File]) -> None:
        """Until a file is replaced, its old and its new checksum both stand, so that a kill leaves it ours."""
        changes = {name: self.change(name, file) for name, file in files.items()}
        due = [name for name in files if changes[name] is Change.WRITTEN]
        ours = (name for name in files if changes[name] in (Change.WRITTEN, Change.UNCHANGED))
        checksums = {name: _checksum(files[name].content) for name in ours}
        try:
            self._record({name: f"{self._present(name) or ''} {checksums[name]}" for name in due})
            for name in due:
                _replace(self.path / name, files[name])
            self._record(checksums)
        except OSError as error:
            raise InputError(f"{error.filename or self.path} cannot be written: {error.strerror}") from None

    def _record(self, checksums: dict[str, str]) -> None:
        if self._written | checksums != self._written:
            self._written |= checksums
            # Private, since it holds checksums of passwords.
            _replace(self.path / _RECORD, File.of_json(dict(sorted(self._written.items())), is_private=True))

    def _checksums(self, name: str) -> list[str]:
        return str(self._written.get(name, "")).split()

    def _present(self, name: str) -> str | None:
        try:
            return _checksum((self.path / name).read_bytes())
        except OSError:
            return None


def _only_codes(name: str) -> str:
    return re.sub("(?<=/)[^/]*-", "", name)


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _replace(path: Path, file: File) -> None:
    """All at once, as a node may be reading it. It keeps its readers, unless it is private and all could read it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    try:
        draft.touch(0o600 if file.is_private else 0o644, exist_ok=False)
        if path.exists():
            with suppress(PermissionError):
                os.chown(draft, path.stat().st_uid, path.stat().st_gid)
        with draft.open("wb") as stream:
            if path.exists():
                shutil.copystat(path, draft)
                if file.is_private and path.stat().st_mode & stat.S_IROTH:
                    draft.chmod(0o600)
            stream.write(file.content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
