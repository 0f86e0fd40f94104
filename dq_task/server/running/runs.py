"""The way in to the queue and the workers."""

from collections.abc import Iterator
from contextlib import contextmanager

from dq_task.server.site import Site


class Runs:
    def __init__(self, site: Site, workers: int) -> None:
        self._site = site

    @contextmanager
    def working(self) -> Iterator[None]:
        yield
