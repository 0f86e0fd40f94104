"""Numbers for Prometheus."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from sqlalchemy import func, select

from dq_task.results import ExitStatus
from dq_task.server.access.principal import Principal
from dq_task.server.results.failing import count_failing
from dq_task.server.running.crew import Crew
from dq_task.server.running.states import OPEN_STATES, Run, RunState
from dq_task.server.site import Site
from dq_task.store.server_tables.running import queued_runs

_SECONDS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 900, 3600)
_state = queued_runs.c.state
_COUNTS = select(_state, func.count()).where(_state.in_(OPEN_STATES)).group_by(_state)


class Meters:
    def __init__(self, site: Site, crew: Crew) -> None:
        self._site = site
        self._registry = registry = CollectorRegistry()
        self._open = {
            RunState.QUEUED: Gauge("dq_runs_queued", "Runs that wait, on all servers", registry=registry),
            RunState.RUNNING: Gauge("dq_runs_running", "Runs under way, on all servers", registry=registry),
        }
        Gauge("dq_workers", "This server's workers", registry=registry).set(crew.size)
        Gauge("dq_workers_busy", "Those that have a run", registry=registry).set_function(lambda: len(crew.jobs))
        self._failing = Gauge("dq_checks_failing", "Checks that last failed or could not run", registry=registry)
        self._ended = Counter("dq_runs", "Runs that this server ended", ["state", "exit_status"], registry=registry)
        self._waits = Histogram("dq_run_wait_seconds", "Time in the queue", buckets=_SECONDS, registry=registry)
        self._durations = Histogram("dq_run_seconds", "Time in a worker", buckets=_SECONDS, registry=registry)
        for status in ExitStatus:
            self._ended.labels(RunState.FINISHED, status.value)
        for state in (RunState.CANCELLED, RunState.LOST):
            self._ended.labels(state, ExitStatus.COULD_NOT_RUN.value)

    def count(self, run: Run) -> None:
        self._ended.labels(run.state, run.exit_status).inc()
        if run.state is RunState.FINISHED and run.started_at and run.finished_at:
            self._waits.observe((run.started_at - run.queued_at).total_seconds())
            self._durations.observe((run.finished_at - run.started_at).total_seconds())

    def read(self, who: Principal) -> bytes:
        who.require_admin()
        counts = self._site.transact(lambda connection: {row[0]: row[1] for row in connection.execute(_COUNTS)})
        for state, gauge in self._open.items():
            gauge.set(counts.get(state, 0))
        self._failing.set(count_failing(self._site, who))
        return generate_latest(self._registry)
