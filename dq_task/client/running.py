"""Has a server run checks. Only a verdict that the server hands over whole gives exit status 0 or 1."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from dq_task.client.connection import NoAnswerError, RefusedError, RemoteServer
from dq_task.client.files import files_to_send
from dq_task.errors import InputError, UnreadableError
from dq_task.printing.view import Printout, View

PATIENCE_SECONDS = 30
"""With a server that does not answer, as while it restarts."""

_WAIT_SECONDS = 20
"""For each request, which keeps it below a proxy's limit."""
_SECONDS_TO_CANCEL = 2
_LONGEST_PAUSE = 2
_OPEN_STATES = ("queued", "running")
_WRONG_INPUT, _COULD_NOT_RUN = 2, 3
_PATTERNS = ("checks", "tags", "skip_checks", "skip_tags")


def run_on_server(
    server: RemoteServer,
    view: View,
    source: str | Sequence[str],
    parameters: Mapping[str, str],
    progress: Callable[[str], None] | None = None,
    **options: Any,
) -> tuple[Printout, int]:
    """With the exit status. `options` are those of `dq_task.run`."""
    shown = {"form": view.form, "show_rows": view.rows, "width": view.width, "is_terminal": view.is_terminal}
    line = {
        "call": files_to_send(source) | shown | {"outputs": view.outputs},
        "options": {key.removesuffix("s") if key in _PATTERNS else key: value for key, value in options.items()}
        | {"p": [f"{name}={value}" for name, value in parameters.items()]},
    }
    start = partial(server.ask, "POST", "/remote-runs", line, headers={"idempotency-key": os.urandom(16).hex()})
    run = None
    try:
        run = _started(start)
        while run["state"] in _OPEN_STATES:
            if progress:
                progress(f"run {run['id']} is {run['state']} on {server.url}")
            run = _follow(server, run["id"], "", {"wait": _WAIT_SECONDS})
    except KeyboardInterrupt:
        with suppress(UnreadableError):  # if the first answer was cut off, the key finds the run
            id = (run or start(seconds=_SECONDS_TO_CANCEL))["id"]
            server.ask("POST", f"/runs/{id}/cancel", seconds=_SECONDS_TO_CANCEL)
        raise
    answer = _follow(server, run["id"], "/printout")
    if answer["output"] is not None and answer["exit_status"] in (0, 1, _COULD_NOT_RUN):
        return Printout(answer["output"], answer["aside"]), answer["exit_status"]
    if answer["exit_status"] == _WRONG_INPUT:
        raise InputError(answer["error"])
    raise UnreadableError(f"run {run['id']} on {server.url} has no result: {answer['error']}")


def _started(start: Callable[..., Any]) -> Any:
    try:
        run = _patiently(partial(start, seconds=PATIENCE_SECONDS))
    except RefusedError as error:
        raise (InputError if error.status < 429 else UnreadableError)(f"the server refuses: {error}") from None
    if not (isinstance(run.get("id"), int) and "state" in run):
        raise UnreadableError("--server: this is not the answer of a dq server")
    return run


def _follow(server: RemoteServer, id: int, part: str, query: Mapping[str, object] | None = None) -> Any:
    try:
        return _patiently(partial(server.ask, "GET", f"/runs/{id}{part}", query=query))
    except UnreadableError as error:
        raise UnreadableError(f"lost track of run {id}, which may yet be recorded: {error}") from None


def _patiently(ask: Callable[[], Any]) -> Any:
    pause, deadline = 0.1, None
    while True:
        try:
            return ask()
        except NoAnswerError:
            deadline = deadline or time.monotonic() + PATIENCE_SECONDS
            if time.monotonic() + pause > deadline:
                raise
        time.sleep(pause)
        pause = min(2 * pause, _LONGEST_PAUSE)
