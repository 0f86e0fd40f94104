"""Work that may never return, such as a call to a frozen server."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread


def in_background[T](work: Callable[[], T]) -> Future[T]:
    """Unlike an executor's thread, this one does not keep the process from ending."""
    future: Future[T] = Future()

    def settle() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=settle, daemon=True).start()
    return future
