"""The files that a run names, read here to be sent to the server."""

import base64
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from dq_task.errors import InputError, MistakesError
from dq_task.text import shorten

MOST_BYTES = 3_000_000
_CONFIGURATIONS = ("dq.yaml", "dq.yml")


def files_to_send(source: str | Sequence[str]) -> dict[str, object]:
    """A shell's `*.yaml` names dq.yaml too, which may hold passwords and so stays here."""
    given = [source] if isinstance(source, str) else source
    labels = [label for each in given for label in (_files_in(each) if _is_folder(each) else [each])]
    distinct: dict[str, str] = {}
    for label in labels:
        if Path(label).name.lower() not in _CONFIGURATIONS:
            distinct.setdefault(label if label == "-" else os.path.realpath(label), label)
    if not distinct:
        raise InputError(f"{', '.join(given)}: there are no checks here")
    files, room = [], MOST_BYTES
    for label in distinct.values():
        content = _read(label, room + 1)
        if (room := room - len(content)) < 0:
            raise InputError(f"{label}: a server takes {MOST_BYTES:,} bytes in one run; run fewer files at once")
        place = "" if label == "-" else str(Path(label).absolute())
        files.append({"label": label, "absolute_path": place, "content": base64.b64encode(content).decode()})
    is_one = isinstance(source, str) and not _is_folder(source)
    name = shorten(", ".join(each for each in given if each != "-"), 100) or "input"
    return {"files": files, "batch_name": "" if is_one else name}


def _is_folder(label: str) -> bool:
    return label != "-" and os.path.isdir(label)  # noqa: PTH112 (Path.is_dir may raise)


def _files_in(folder: str) -> list[str]:
    from dq_task.inputs.folders import files_in

    files, mistakes = files_in(Path(folder))
    if mistakes:
        raise MistakesError(mistakes)
    if not files:
        raise InputError(f"{folder}: this folder has no file of checks")
    return list(map(str, files))


def _read(label: str, most_bytes: int) -> bytes:
    try:
        if label == "-":
            return sys.stdin.buffer.read(most_bytes) if sys.stdin else b""
        with Path(label).open("rb") as file:
            return file.read(most_bytes)
    except OSError as error:
        raise InputError(f"{label}: the file cannot be read: {error.strerror}") from None
