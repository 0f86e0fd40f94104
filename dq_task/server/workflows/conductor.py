"""Starts each node of a workflow when those before it have passed."""

from collections.abc import Iterator
from contextlib import contextmanager

from dq_task.server.running.runs import Runs
from dq_task.server.schedules.scheduler import Scheduler
from dq_task.server.site import Site


class Conductor:
    def __init__(self, site: Site, runs: Runs, scheduler: Scheduler) -> None:
        self._site, self._runs = site, runs

    @contextmanager
    def working(self) -> Iterator[None]:
        yield
