"""Work that a server repeats for as long as it runs."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from dq_task.crashes import describe_crash
from dq_task.errors import InputError
from dq_task.store.errors import StoreError

_SECONDS_TO_FINISH = 2

logger = logging.getLogger("dq_task")


@contextmanager
def repeating(work: Callable[[], object], seconds: float, what: str) -> Iterator[Callable[[], None]]:
    """At once, and then after each pause. Yields a function that cuts a pause short. A fault is logged once."""
    is_due, is_over = Event(), Event()

    def repeat() -> None:
        last_complaint = ""
        while not is_over.is_set():
            is_due.clear()
            complaint = _attempt(work)
            if complaint and complaint != last_complaint:
                logger.warning("%s failed: %s", what, complaint)
            last_complaint = complaint
            is_due.wait(0 if is_over.is_set() else seconds)

    thread = Thread(target=repeat, name=what, daemon=True)
    thread.start()
    try:
        yield is_due.set
    finally:
        is_over.set()
        is_due.set()
        thread.join(_SECONDS_TO_FINISH)


def handle_each[T](items: Iterable[T], handle: Callable[[T], object]) -> None:
    """One that fails does not hold up the others. The first fault is raised at the end."""
    faults = []
    for item in items:
        try:
            handle(item)
        except Exception as error:
            faults.append(error)
    if faults:
        raise faults[0]


def _attempt(work: Callable[[], object]) -> str:
    try:
        work()
    except (StoreError, InputError) as error:
        return str(error)
    except Exception as error:
        return describe_crash(error)
    return ""
