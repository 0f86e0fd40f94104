"""A spinner on standard error, for a run that takes long enough to wonder about."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread
from time import monotonic

from dq_task.text import one_line

_QUIET_SECONDS = 1.0


@contextmanager
def spinner() -> Iterator[Callable[[str], None] | None]:
    """Yields what to tell of each step, or None where nobody is watching."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield None
        return
    steps, finished = ["starting"], Event()
    thread = Thread(target=_spin, args=(steps, finished), daemon=True)
    thread.start()
    try:
        yield steps.append
    finally:
        finished.set()
        thread.join()


def _spin(steps: list[str], finished: Event) -> None:
    started = monotonic()
    if finished.wait(_QUIET_SECONDS):
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status("") as status:
        while not finished.wait(0.1):
            status.update(Text(f"{monotonic() - started:.0f} s  {one_line(steps[-1])}"))
