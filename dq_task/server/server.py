"""One server's moving parts."""

from collections.abc import Iterator
from contextlib import contextmanager

from dq_task.server.access.doorkeeper import Doorkeeper
from dq_task.server.measures.dispatcher import Dispatcher
from dq_task.server.results.summing import summing
from dq_task.server.running.runs import Runs
from dq_task.server.schedules.scheduler import Scheduler
from dq_task.server.site import Site
from dq_task.server.workflows.conductor import Conductor


class Server:
    def __init__(self, site: Site, admin_token: str, workers: int) -> None:
        self.site = site
        self.doorkeeper = Doorkeeper(site, admin_token)
        self.runs = Runs(site, workers)
        self.scheduler = Scheduler(site, self.runs)
        self.conductor = Conductor(site, self.runs, self.scheduler)
        self.dispatcher = Dispatcher(site, self.runs, self.scheduler)

    @contextmanager
    def working(self) -> Iterator[None]:
        """All that goes on without a request."""
        with (
            self.runs.working(),
            self.conductor.working(),
            self.dispatcher.working(),
            self.scheduler.working(),
            summing(self.site),
        ):
            yield
