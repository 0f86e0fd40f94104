"""`${env:NAME}` and `${file:PATH}`, which keep secrets out of dq.yaml."""

import os
import re
from pathlib import Path
from urllib.parse import quote

_REFERENCE = re.compile(r"\$\{(env|file):([^}]*)\}")
_BEFORE_PASSWORD = re.compile(r"[^/]*://[^/:]*:[^/]*")
_BEFORE_USER = re.compile(r"[^/]*://[^/:]*")
_BEFORE_PARAMETER_VALUE = re.compile(r".*[?&]([^&=?]+)=[^&]*")


class UnreadableReferenceError(Exception):
    """The variable is not set, or the file cannot be read."""


def expand(text: str, folder: Path) -> str:
    """What a reference gives is final: it is not searched for further references."""
    return _REFERENCE.sub(lambda reference: _read(reference, folder), text)


def with_stand_ins(text: str, stand_in: str) -> str:
    return _REFERENCE.sub(stand_in, text)


def expand_url(url: str, folder: Path, with_password: bool = True) -> str:
    """Like `expand`, but a value that stands in the login or in a parameter may hold any character."""
    shape = _REFERENCE.sub(lambda reference: "x" * len(reference[0]), url)

    def substitute(reference: re.Match[str]) -> str:
        before, after = shape[: reference.start()], shape[reference.end() :]
        in_login = "@" in after.partition("/")[0]
        parameter = _BEFORE_PARAMETER_VALUE.fullmatch(before)
        if (in_login and _BEFORE_PASSWORD.fullmatch(before)) or (parameter and parameter[1] == "password"):
            return _encode(_read(reference, folder)) if with_password else "unread"
        if in_login and _BEFORE_USER.fullmatch(before):
            return _encode(_read(reference, folder), safe=":")
        return _encode(_read(reference, folder)) if parameter else _read(reference, folder)

    return _REFERENCE.sub(substitute, url)


def _encode(value: str, safe: str = "") -> str:
    return quote(value, safe=safe, errors="surrogateescape")


def _read(reference: re.Match[str], folder: Path) -> str:
    kind, name = reference[1], reference[2].strip()
    if kind == "env":
        if name not in os.environ:
            raise UnreadableReferenceError(f"set the environment variable {name}")
        return os.environ[name]
    file = folder / Path(name).expanduser()
    try:
        return file.read_text(encoding="utf-8-sig").rstrip("\r\n")
    except OSError as error:
        raise UnreadableReferenceError(f"{file} cannot be read: {error.strerror}") from None
    except UnicodeError:
        raise UnreadableReferenceError(f"{file} is not UTF-8 text") from None
