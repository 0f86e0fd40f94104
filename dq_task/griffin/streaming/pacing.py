"""When a stream takes its steps. Times are in milliseconds since 1970."""

import logging
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from dq_task.griffin.findings import RunError

if TYPE_CHECKING:
    from dq_task.griffin.streaming.stream import Stream

logger = logging.getLogger("dq_task")

MOST_FAILURES = 10


class Clock:
    def now(self) -> int:
        return time.time_ns() // 1_000_000

    def sleep_until(self, moment: int) -> None:
        time.sleep(max(0, moment - self.now()) / 1000)


def run_forever(stream: Stream, clock: Clock) -> None:
    batch, process = stream.layout.batch_interval, stream.layout.process_interval
    taking, measuring = _Retried("micro-batch"), _Retried("window")
    tmst = next_window = clock.now()
    while True:
        taking.attempt(partial(stream.take, tmst))
        if tmst >= next_window or (stream.state.due is not None and not measuring.failures):
            measuring.attempt(stream.process)
            next_window = _next_multiple(tmst, process)
        if stream.state.backlog and not (taking.failures or measuring.failures):
            tmst = clock.now()
        else:
            tmst = _next_multiple(clock.now(), batch)
            clock.sleep_until(tmst)


def run_until_idle(stream: Stream, clock: Clock) -> None:
    """It waits for no ready time, and tries nothing twice."""
    if stream.state.due is not None:
        stream.process()
    for _ in range(2 if stream.state.backlog else 1):  # what an earlier process left, then what has come since
        stream.take(clock.now())
        while stream.state.backlog:
            stream.process()
            stream.take(clock.now())
        stream.process(stream.state.latest)
    if lag := -min(source.checkpoint.shifts[1] for source in stream.layout.sources):
        clock.sleep_until(end := stream.state.latest + lag)
        stream.process(end)


class _Retried:
    def __init__(self, label: str) -> None:
        self._label, self.failures = label, 0

    def attempt(self, step: Callable[[], None]) -> None:
        try:
            step()
        except RunError as error:
            self.failures += 1
            if self.failures == MOST_FAILURES:
                raise RunError(f"{error}\nA {self._label} has failed {MOST_FAILURES} times in a row") from None
            logger.warning(f"a {self._label} failed, and will be tried again: {error}")
        else:
            self.failures = 0


def _next_multiple(moment: int, interval: int) -> int:
    return moment - moment % interval + interval
