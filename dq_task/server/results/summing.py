"""Keeps the summaries of results up to date."""

from collections.abc import Iterator
from contextlib import contextmanager

from dq_task.server.site import Site


@contextmanager
def summing(site: Site) -> Iterator[None]:
    yield
