"""The life of a worker, from the inside: it calls one function after another for the server."""

import gc
import logging
import multiprocessing
import os
import pickle
import resource
import signal
import sys
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from threading import Lock, Thread, main_thread
from typing import Any

from dq_application.signals import interrupt_on_signals
from dq_task.crashes import describe_crash
from dq_task.server.refusals import OutOfReachError

_GROWN_BYTES = 500_000_000
_UNIT_OF_RSS = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Question:
    subject: Any


@dataclass(frozen=True)
class Done:
    value: Any
    error: Exception | None
    is_spent: bool


class _Line:
    """To the server. Any thread may use it."""

    pipe: Connection
    _lock = Lock()

    def send(self, message: str | Question | Done) -> None:
        with self._lock:
            self.pipe.send(message)

    def say(self, words: str) -> None:
        """Into the run's log."""
        with suppress(OSError):  # with the server gone, the run must still clean up
            self.send(str(words))

    def ask(self, subject: object) -> Any:
        self.send(Question(subject))
        return self.pipe.recv()


line = _Line()


class _ToTheLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        line.say(record.getMessage())


def work(pipe: Connection, environment: dict[str, str]) -> None:
    os.setsid()  # Ctrl-C is for the server, which marks its runs before it ends them
    os.environ.update(environment)
    line.pipe = pipe
    logging.getLogger("dq_task").addHandler(_ToTheLog())
    logging.getLogger("dq_task").setLevel(logging.INFO)
    try:
        signals = _interrupt_once()
        Thread(target=_end_with_the_server, daemon=True).start()
        while not signals:
            done = _do(pipe.recv_bytes())
            if not signals:
                line.send(done)
                gc.collect()  # while nobody waits, so that the next run finds its memory ready
    except EOFError, OSError, KeyboardInterrupt:
        pass
    except BaseException as error:  # a panic in a Rust extension is no Exception
        line.say(describe_crash(error))
    finally:
        os._exit(1)  # no thread that is stuck in a driver may keep it alive


def _do(request: bytes) -> Done:
    try:
        function, arguments = pickle.loads(request)
        return Done(function(*arguments), None, _is_spent())
    except Exception as error:
        return Done(None, _portable(error), _is_spent())


def _portable(error: Exception) -> Exception:
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        return OutOfReachError(describe_crash(error))
    return error


def _is_spent() -> bool:
    """Allocators keep what they once held, and a JVM keeps the settings of the run that started it."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _UNIT_OF_RSS > _GROWN_BYTES or "pyspark" in sys.modules


def _interrupt_once() -> list[int]:
    """It may be told to end by several at once, and a second signal would leave its queries running."""
    signals = interrupt_on_signals()
    interrupt: Any = signal.getsignal(signal.SIGTERM)
    signal.signal(signal.SIGTERM, lambda number, frame: signals or interrupt(number, frame))
    return signals


def _end_with_the_server() -> None:
    server, thread = multiprocessing.parent_process(), main_thread().ident
    assert server and thread
    server.join()
    signal.pthread_kill(thread, signal.SIGTERM)
