"""Turns a URL or a path, as a user types it, into an entry for dq.yaml that holds no secret."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from dq_application.errors import InvalidJobError
from dq_application.job.database import Database
from dq_application.job.locations import HDFS_SCHEMES, KEYS_ELSEWHERE, S3_SCHEMES, Location, holds_password
from dq_application.sources.files.file_formats import without_ending
from dq_task.configuration.references import UnreadableReferenceError, expand_url
from dq_task.errors import InputError

_SQLITE_START = b"SQLite format 3\0"
_FILE_SCHEMES = (*HDFS_SCHEMES, *S3_SCHEMES, "viewfs", "oss", "cosn", "obs", "gs", "abfs", "abfss")
_PASSWORD = re.compile(r"(//[^:/@]*):[^/]*(?=@)")


@dataclass(frozen=True)
class Draft:
    name: str
    entry: dict[str, str]
    """As dq.yaml gets it."""
    secrets: dict[str, str] = field(default_factory=dict, repr=False)
    """By key of the entry: what its `${env:…}` stands for, where that was given outright."""
    may_need_password: bool = False

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(re.findall(r"\$\{env:([^}]*)\}", " ".join(self.entry.values()))))

    def named(self, name: str) -> Draft:
        if not re.fullmatch(r"\w[\w.-]*", name):
            raise InputError("name: use only letters, digits and _ . -")
        return replace(self, name=name)

    def variable(self, suffix: str) -> str:
        stem = re.sub("[^A-Z0-9]+", "_", self.name.upper()).strip("_")
        if not self.name.isascii():  # two Chinese names must not share a variable
            stem = f"{stem}_{self.name.encode().hex().upper()[-8:]}".lstrip("_")
        return f"{stem}_{suffix}" if re.match("[A-Z]", stem) else f"DB_{stem}_{suffix}"

    def with_secret(self, key: str, secret: str | None, variable: str | None = None) -> Draft:
        """With no `secret`, the variable itself is read."""
        if variable and not re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", variable):
            raise InputError("password-env: give the name of an environment variable, not the password")
        entry = self.entry | {key: f"${{env:{variable or self.variable(key.upper())}}}"}
        return Draft(self.name, entry, self.secrets | ({} if secret is None else {key: secret}))


def draft_of(place: str, folder: Path, name: str | None = None, user: str = "", variable: str | None = None) -> Draft:
    """`folder` holds dq.yaml, while a relative `place` starts from the working folder. `variable` has the password."""
    place = place.strip()
    location = Location.of(place)
    is_path = location.is_local and (_exists(location.path) or not re.search(r"[:@]|\$\{", location.path))
    if not (is_path or location.scheme in _FILE_SCHEMES):
        return _of_url(place, folder, name, user, variable)
    if user or variable:
        raise InputError("files need no user and no password")
    if holds_password(place):
        raise InputError(f"the path {KEYS_ELSEWHERE}")
    if not is_path:
        return _named(name, location.path.rpartition("/")[2], {"path": place})
    path = Path(os.path.abspath(Path(location.path).expanduser()))  # noqa: PTH100 (a link stays a link)
    written = str(path.relative_to(folder) if path.is_relative_to(folder) else path)
    if _is_sqlite(path):
        return _named(name, path.stem, {"url": f"sqlite:///{written}"})
    return _named(name, without_ending(path.name), {"path": written})


def _of_url(url: str, folder: Path, name: str | None, user: str, variable: str | None) -> Draft:
    try:
        # What a reference stands for is not written, and so may be secret.
        database = Database.from_url(expand_url(url, folder, with_password=False), user)
    except (InvalidJobError, UnreadableReferenceError) as error:
        raise InputError(str(error)) from None
    if database.kind == "sqlite":
        if not _is_sqlite(Path(database.name).expanduser()):
            raise InputError(f"there is no SQLite database at {database.name}")
        return draft_of(database.name, folder, name, user, variable)
    login = {"user": user} if user else {}
    draft = _named(name, database.name or database.kind, {"url": url, **login})
    if "${" in url:
        if re.search(r"//[^:/@$]*:(?!\$\{)[^/]+@|(pass|pwd|secret|token)[\w.-]*=(?!\$\{)", url, re.IGNORECASE):
            raise InputError("give the password, too, as ${env:NAME}")
        return draft.with_secret("password", None, variable) if variable else draft
    entries = (
        {"url": url, **login},
        {"url": _PASSWORD.sub(r"\1", url, 1), **login},
        {"url": database.jdbc_url, "user": database.user},
    )
    entry = next((entry for entry in entries if _lacks_only_the_password(entry, database)), None)
    if entry is None:  # it has other secrets, such as a token
        return draft.with_secret("url", url)
    draft = replace(draft, entry=entry, may_need_password=True)
    if database.password or variable or draft.variable("PASSWORD") in os.environ:
        return draft.with_secret("password", database.password or None, variable)
    return draft


def _lacks_only_the_password(entry: dict[str, str], database: Database) -> bool:
    """A setting such as `password=` that the URL's reader overrode would still be a secret in the file."""
    if re.search(
        r"(pass|pwd|secret|token|credential|private_?key|api_?key|odbc_connect)[\w.-]*=", entry["url"], re.IGNORECASE
    ):
        return False
    with suppress(InvalidJobError):
        return Database.from_url(entry["url"], entry.get("user")) == replace(database, password="")
    return False


def _named(name: str | None, default: str, entry: dict[str, str]) -> Draft:
    return Draft("", entry).named(name or re.sub(r"\W+", "_", default).strip("_") or "files")


def _exists(path: str) -> bool:
    return os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111 (Path's may raise, and quote a password)


def _is_sqlite(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return file.read(len(_SQLITE_START)) == _SQLITE_START
    return False
