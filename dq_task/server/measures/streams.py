"""Streaming jobs. The store says which are wanted, and each runs in a process of one of the servers."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from dq_task.server.access.principal import Principal
from dq_task.server.chores import repeating
from dq_task.server.running import stream_leases
from dq_task.server.running.griffin_calls import GriffinCall
from dq_task.server.running.orders import Order
from dq_task.server.running.stream_keeper import StreamKeeper
from dq_task.server.running.stream_leases import StreamState
from dq_task.server.running.upkeep import BEAT_SECONDS
from dq_task.server.site import Site

__all__ = ["StreamState", "Streams"]


class Streams:
    """Whoever calls has checked that the job is the user's to manage, and audits the change."""

    def __init__(self, site: Site) -> None:
        self._site, self._keeper = site, StreamKeeper(site)
        self._wake: Callable[[], None] = lambda: None

    @contextmanager
    def working(self) -> Iterator[None]:
        """Within `Runs.working`."""
        try:
            with repeating(self._keeper.look, BEAT_SECONDS, "keeping streams") as self._wake:
                yield
        finally:
            self._keeper.close()

    def start(self, connection: Connection, who: Principal, job_id: int, call: GriffinCall) -> None:
        """As `who`. One that is running starts again, with this call."""
        stream_leases.want(connection, job_id, who.id, call.name, Order(griffin=call).sealed(self._site.vault))

    def stop(self, connection: Connection, job_id: int) -> None:
        stream_leases.unwant(connection, job_id)

    def states(self, connection: Connection, job_ids: Iterable[int]) -> dict[int, StreamState]:
        """One that was never started is missing."""
        return stream_leases.states(connection, job_ids)

    def wake(self) -> None:
        """Once a start or a stop is committed. Without it, they take a second longer."""
        self._wake()
