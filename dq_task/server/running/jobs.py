"""The runs that this server has in hand, and the requests that wait for a run to end."""

import asyncio
import json
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from threading import Lock

from dq_task.server.running.queue import Claim, fitted
from dq_task.server.running.states import Answer, Run
from dq_task.store.rows import microseconds
from dq_task.text import one_line, shorten

MOST_LOG_LINES = 200
_LONGEST_LOG_LINE = 500

Ending = tuple[Run, Answer]


@dataclass(eq=False)
class Job:
    claim: Claim
    started_at: int = field(default_factory=microseconds)
    name: str = ""
    is_wanted: bool = True
    has_ended: bool = False
    lines: list[tuple[int, str]] = field(default_factory=list)
    _left_out: int = 0

    def note(self, words: str) -> None:
        """A long log keeps its start and its end."""
        self.lines.append((microseconds(), shorten(one_line(words), _LONGEST_LOG_LINE)))
        if len(self.lines) > MOST_LOG_LINES:
            middle, self._left_out = MOST_LOG_LINES // 2, (self._left_out or 1) + 1
            self.lines[middle : middle + 2] = [(self.lines[middle][0], f"… {self._left_out:,} lines are left out")]

    def news(self) -> dict[str, object]:
        """For its row."""
        return {"name": fitted(self.name or self.claim.name), "log": json.dumps(self.lines.copy())}


class Waiters:
    """Told from any thread."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._futures: dict[asyncio.Future[Ending], int] = {}

    @contextmanager
    def waiting_for(self, id: int) -> Iterator[asyncio.Future[Ending]]:
        future: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()
        with self._lock:
            self._futures[future] = id
        try:
            yield future
        finally:
            with self._lock:
                del self._futures[future]

    def ids(self) -> set[int]:
        with self._lock:
            return set(self._futures.values())

    def tell(self, run: Run, answer: Answer) -> None:
        self._settle({run.id}, lambda future: future.set_result((run, answer)))

    def give_up(self, ids: Container[int], error: Exception) -> None:
        self._settle(ids, lambda future: future.set_exception(error))

    def _settle(self, ids: Container[int], settle: Callable[[asyncio.Future[Ending]], None]) -> None:
        def once(future: asyncio.Future[Ending]) -> None:
            if not future.done():
                settle(future)

        with self._lock:
            for future in (future for future, id in self._futures.items() if id in ids):
                with suppress(RuntimeError):  # the server has stopped answering
                    future.get_loop().call_soon_threadsafe(once, future)
