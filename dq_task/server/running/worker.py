"""A worker process, as the server sees it."""

import multiprocessing
import os
import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing import forkserver
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from threading import Lock
from typing import Any

from dq_task.background import in_background
from dq_task.server.refusals import OutOfReachError
from dq_task.server.running.worker_process import Done, Question, work

_GLANCE_SECONDS = 0.1
_SECONDS_TO_CLEAN_UP = 7

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([f"{__package__}.preload"])
_STARTING = Lock()
_hidden_variables: set[str] = set()


def start_forking(config_file: Path) -> None:
    """The variables that dq.yaml names reach a worker through a pipe, so that `ps` and /proc do not show them."""
    with _STARTING:
        with suppress(OSError):
            _hidden_variables.update(re.findall(r"\$\{env:([^}]+)", config_file.read_text(errors="replace")))
        _ensure_forkserver()


def _ensure_forkserver() -> None:
    """One that has died would otherwise be replaced with the whole environment."""
    names = _hidden_variables & os.environ.keys()
    try:
        for name in names:
            os.unsetenv(name)  # os.environ keeps it
        forkserver.ensure_running()
    finally:
        for name in names:
            os.putenv(name, os.environ[name])


def _fork_insisting() -> tuple[BaseProcess, Connection]:
    """A forkserver that is dying answers nobody, and is replaced only once it is gone."""
    deadline = time.monotonic() + _SECONDS_TO_CLEAN_UP
    while time.monotonic() < deadline:
        with suppress(OSError, EOFError):
            return _fork()
        time.sleep(_GLANCE_SECONDS)
    return _fork()


def _fork() -> tuple[BaseProcess, Connection]:
    ours, theirs = _FORKS.Pipe()
    process = _FORKS.Process(target=work, args=(theirs, dict(os.environ)), name="dq worker")
    with theirs, _STARTING:
        _ensure_forkserver()
        process.start()
    return process, ours


class UnwantedError(Exception):
    """The work was broken off."""


class Worker:
    """For one thread at a time. A process that has ended gives way to a new one."""

    def __init__(self) -> None:
        self._current: tuple[BaseProcess, Connection] | None = None
        self._ending: Future[None] | None = None

    def start(self) -> Connection:
        # Words from an idle one are left over from its last run, and must not reach another user's log.
        if self._current and wait([self._current[0].sentinel, self._current[1]], 0):
            self.dismiss()
        if not self._current:
            self._current = _fork_insisting()
        return self._current[1]

    def call[T](
        self,
        function: Callable[..., T],
        arguments: Sequence[object],
        is_wanted: Callable[[], bool],
        hear: Callable[[str], None] = lambda _: None,
        answer: Callable[[Any], object] = lambda _: None,
    ) -> T:
        try:
            done = self._converse((function, arguments), is_wanted, hear, answer)
        except EOFError, OSError:
            self.dismiss()
            raise OutOfReachError(
                "the worker process ended: it crashed, or was killed, perhaps for want of memory",
                "工作进程已退出：可能是崩溃，或因内存不足等原因被终止",
            ) from None
        except BaseException:
            self.dismiss()
            raise
        if done.is_spent:
            self.dismiss()
        if done.error:
            raise done.error
        value: T = done.value
        return value

    def _converse(
        self,
        request: object,
        is_wanted: Callable[[], bool],
        hear: Callable[[str], None],
        answer: Callable[[Any], object],
    ) -> Done:
        pipe = self.start()
        pipe.send(request)
        while is_wanted():
            match pipe.recv() if pipe.poll(_GLANCE_SECONDS) else None:
                case Done() as done:
                    return done
                case Question(subject):
                    pipe.send(answer(subject))
                case str(words):
                    hear(words)
        raise UnwantedError

    def dismiss(self) -> None:
        """It first cancels its queries. Nobody waits for that."""
        if self._current:
            (process, pipe), self._current = self._current, None
            process.terminate()
            pipe.close()
            self._ending = in_background(lambda: _see_off(process))

    def await_end(self) -> None:
        """Of the process that was last dismissed."""
        if self._ending:
            self._ending.result()


def _see_off(process: BaseProcess) -> None:
    if not wait([process.sentinel], _SECONDS_TO_CLEAN_UP):
        process.kill()
