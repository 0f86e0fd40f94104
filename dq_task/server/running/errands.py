"""Short work that someone waits for, such as browsing. It has workers of its own, so no run holds it up."""

from collections.abc import Callable, Sequence
from concurrent.futures import wait
from queue import Empty, LifoQueue
from threading import Semaphore
from time import monotonic

from dq_task.background import in_background
from dq_task.server.refusals import OutOfReachError, TooManyError
from dq_task.server.running.worker import UnwantedError, Worker

ERRANDS_AT_ONCE = 3
MOST_ERRANDS = 16
"""Counting those that wait. Each holds one of the threads that answer requests."""


class Errands:
    def __init__(self, at_once: int = ERRANDS_AT_ONCE) -> None:
        self._is_closed = False
        self._places = Semaphore(MOST_ERRANDS)
        self._idle: LifoQueue[Worker] = LifoQueue()  # a second is started only when the first is busy
        for _ in range(at_once):
            self._idle.put(Worker())

    def call[T](self, function: Callable[..., T], arguments: Sequence[object], seconds: float) -> T:
        deadline = monotonic() + seconds
        if not self._places.acquire(blocking=False):
            raise _busy()
        try:
            worker = self._idle.get(timeout=seconds)

            def do() -> T:
                try:
                    return worker.call(function, arguments, lambda: monotonic() < deadline and not self._is_closed)
                finally:
                    self._idle.put(worker)

            doing = in_background(do)  # starting a process may block
            if not wait([doing], deadline - monotonic()).done:
                raise UnwantedError
            return doing.result()
        except Empty:
            raise _busy() from None
        except UnwantedError:
            raise OutOfReachError(f"no answer in {seconds:g} seconds", f"{seconds:g} 秒内没有响应") from None
        finally:
            self._places.release()

    def close(self) -> None:
        self._is_closed = True
        while not self._idle.empty():
            self._idle.get().dismiss()


def _busy() -> TooManyError:
    return TooManyError("the server is busy; try again soon", "服务繁忙，请稍后重试")
