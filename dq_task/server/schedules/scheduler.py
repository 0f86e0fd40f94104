"""Fires each schedule once."""

from collections.abc import Iterator
from contextlib import contextmanager

from dq_task.server.running.runs import Runs
from dq_task.server.site import Site


class Scheduler:
    def __init__(self, site: Site, runs: Runs) -> None:
        self._site, self._runs = site, runs

    @contextmanager
    def working(self) -> Iterator[None]:
        yield
