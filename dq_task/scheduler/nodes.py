"""The SHELL node that runs a file of checks. The scheduler replaces `${name}` and `$[time]` in its script as text."""

import re
import shlex
import sys
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, NamedTuple

from dq_task.errors import InputError
from dq_task.inputs.releases import is_before_3_2
from dq_task.placeholders.filling import SYSTEM_DATES
from dq_task.text import digest

if TYPE_CHECKING:
    from dq_task.configuration.config import Config

_PARAMETER_NAME = re.compile(r"[^\s${}=]([^\r\n${}=]*[^\s${}=])?")
_IDS = {
    "--workflow-id": "system.workflow.definition.code",
    "--workflow-instance-id": "system.workflow.instance.id",
    "--task-instance-id": "system.task.instance.id",
}
# Before 3.2 this is the only id, and only a local parameter's value can name it.
_TASK_ID = {"prop": "dq_task_instance_id", "direct": "IN", "type": "VARCHAR", "value": "${system.task.instance.id}"}


class ServerAccess(NamedTuple):
    """What a node has in place of dq.yaml when a server runs its checks."""

    url: str
    token_file: str


def shell_task_params(
    dq: str, file: str, config: str | ServerAccess, definitions: Mapping[str, str], release: str
) -> dict[str, Any]:
    """The `taskParams` of a node that runs `file`, and passes on the scheduler's parameters in `definitions`.

    A definition is empty, or else the parameter's value in the workflow, which holds a time. Unless the run gives it
    another value, such a parameter reaches dq as written, and so is the same every day.
    """
    is_old = is_before_3_2(release)
    ids = {"--task-instance-id": _TASK_ID["prop"]} if is_old else _IDS
    command = [
        f"{_quoted(dq)} run {_quoted(f'./{file}' if file.startswith('-') else file)}",
        f"--config {_quoted(config)}"
        if isinstance(config, str)
        else f"--server {_quoted(config.url)} --token-file {_quoted(config.token_file)}",
        "--time '$[yyyy-MM-dd HH:mm:ss]'",
        *(f"{option} '${{{name}}}'" for option, name in ids.items()),
    ]
    lines = []
    if definitions:
        lines = ["# The scheduler pastes values in as text, so each stands where the shell only reads it.", "set --"]
        for name, definition in definitions.items():
            lines += _passing_on(name, definition, f"END_{digest(file, config)}")
        command.append('"$@"')
    lines += ["# Keep dq last: the node's status is that of its last command.", " \\\n  ".join(command), ""]
    return {"localParams": [dict(_TASK_ID)] if is_old else [], "rawScript": "\n".join(lines), "resourceList": []}


def require_shared_store(config: Config) -> None:
    """A node runs on whichever worker is free, and each would have a history of its own."""
    if config.store_address.kind == "sqlite":
        raise config.wrong(
            "store", "a scheduler's workers cannot share a SQLite file: name a MySQL or PostgreSQL database"
        )


def holds_time(value: str) -> bool:
    return any(mark in value for mark in ("$[", *(f"${{{name}}}" for name in SYSTEM_DATES)))


def worker_program(given: str | None) -> str:
    """The dq command that a node calls: by default, the one that is running."""
    if given is None:
        installed = Path(sys.executable).with_name("dq")
        return str(installed) if installed.exists() else "dq"
    if not given or ("/" in given and not given.startswith("/")):
        raise InputError("--dq: a node runs in a scratch folder, so give an absolute path or a command's name")
    return given


def folder_on_workers(given: str | None, here: Path) -> PurePosixPath:
    if given is not None and not given.startswith("/"):
        raise InputError("--worker-folder: a node runs in a scratch folder, so give an absolute path")
    return PurePosixPath(given or here)


def _passing_on(name: str, definition: str, end_mark: str) -> list[str]:
    """A name that the scheduler does not know stays in the script, and is then not passed."""
    if not _PARAMETER_NAME.fullmatch(name):
        raise InputError(f"{name!r} cannot be the name of a scheduler's parameter")
    placeholder = f"{name}=${{{name}}}"
    lines = _reading("dq_given", placeholder, end_mark)
    if definition:
        lines += _reading("dq_usual", f"{name}={definition}", end_mark)
        lines.append(f'test "$dq_given" != "$dq_usual" || dq_given={_quoted(f"{name}={definition}")}')
    return [*lines, f'test "$dq_given" = {_quoted(placeholder)} || set -- "$@" -p "$dq_given"']


def _reading(variable: str, text: str, end_mark: str) -> list[str]:
    """The full stop keeps the shell from dropping line breaks at the end."""
    reader = [f"dq_text() {{ cat <<'{end_mark}'", f"{text}.", end_mark, "}"]
    return [*reader, f"{variable}=$(dq_text); {variable}=${{{variable}%.}}"]


def _quoted(text: str) -> str:
    """One word for the shell, in which the scheduler finds no placeholder."""
    return re.sub(r"\$(?=[{\[])", "$''", shlex.quote(text))
