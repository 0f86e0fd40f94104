"""Starts each firing of a job, at once or when its predicates hold. Any server on the store may take any step."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

from sqlalchemy import Connection, Row, func, select

from dq_task.background import in_background
from dq_task.griffin.parts import read_milliseconds
from dq_task.server.access.principal import Principal, principal_of
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.chores import repeating
from dq_task.server.faults import explained
from dq_task.server.measures.definitions import measure_in
from dq_task.server.measures.finishing import finish
from dq_task.server.measures.instances import State, add_instance, prune_instances
from dq_task.server.measures.jobs import MeasureJob, job_in
from dq_task.server.measures.looks import LOOK_SECONDS, Look
from dq_task.server.measures.predicates import Predicate, first_unmet
from dq_task.server.measures.streams import Streams
from dq_task.server.refusals import ForbiddenError, OutOfReachError, TooManyError
from dq_task.server.running.errands import Errands
from dq_task.server.running.griffin_calls import GriffinCall
from dq_task.server.running.orders import Order
from dq_task.server.running.runs import Runs
from dq_task.server.schedules.definitions import Schedule
from dq_task.server.schedules.scheduler import Scheduler
from dq_task.server.site import Site
from dq_task.store.errors import StoreError
from dq_task.store.rows import microseconds
from dq_task.store.server_tables.measures import measure_instances

MOST_FINDING = 500
"""For one job."""

LOOKS_AT_ONCE = 6
"""On one server. Each is for another job, so a job with a slow predicate holds up only its own firings."""

_TICK_SECONDS = 0.5

_c = measure_instances.c


@dataclass(frozen=True)
class _Plan:
    job: MeasureJob
    owner: Principal
    call: GriffinCall
    predicates: list[Predicate]


class Dispatcher:
    def __init__(self, site: Site, runs: Runs, scheduler: Scheduler) -> None:
        self._site, self.runs, self.streams = site, runs, Streams(site)
        self._wake: Callable[[], None] = lambda: None
        self._lookers, self._is_working = Errands(LOOKS_AT_ONCE), False
        self._looks: dict[int, Future[None]] = {}
        """Those under way, by job."""
        scheduler.register("measure", self._fire_on_schedule, self.wake)

    @contextmanager
    def working(self) -> Iterator[None]:
        with (
            closing(self._lookers),
            self.streams.working(),
            repeating(self._look_at_all, _TICK_SECONDS, "looking for done files") as self._wake,
            repeating(partial(prune_instances, self._site), 3600, "pruning the instances of measures"),
        ):
            self._is_working = True
            try:
                yield
            finally:
                self._is_working = False

    def wake(self) -> None:
        """Once a change is committed."""
        self._wake()
        self.runs.wake()
        self.streams.wake()

    def fire(self, connection: Connection, job: MeasureJob, time: datetime, schedule_id: int | None = None) -> Row[Any]:
        """Gives the new instance. It has the rights of the job's owner."""
        plan = self._plan(connection, job, time)
        values: dict[str, Any] = {"schedule_id": schedule_id}
        if job.is_streaming:
            self.streams.start(connection, plan.owner, job.id, plan.call)
        elif plan.predicates:
            _refuse_more_waiting(connection, job)
            looks = job.form.predicate_config.checkdonefile_schedule.repeat + 1
            values |= {"state": State.FINDING.value, "next_look_at": microseconds(), "looks_left": looks}
        else:
            values["run_id"] = self._enqueue(connection, plan)
        return add_instance(connection, job, time, values)

    def _fire_on_schedule(
        self, connection: Connection, owner: Principal, schedule: Schedule, time: datetime
    ) -> int | None:
        run_id: int | None = self.fire(
            connection, job_in(connection, owner, schedule.target_id), time, schedule.id
        ).run_id
        return run_id

    def _plan(self, connection: Connection, job: MeasureJob, time: datetime) -> _Plan:
        if not (owner := principal_of(connection, job.user_id)):
            raise ForbiddenError("the job's owner is disabled", "任务的所有者已被停用")
        measure = measure_in(connection, self._site.vault, owner, job.measure_id)
        finished = finish(measure.values, job.form, time, self._site.file_config().timezone)
        call = GriffinCall(definition=finished.definition, author_id=measure.author_id)
        return _Plan(job, owner, call, finished.predicates)

    def _enqueue(self, connection: Connection, plan: _Plan) -> int:
        return self.runs.enqueue(connection, plan.owner, Order(griffin=plan.call, origin=f"job:{plan.job.id}"))

    def _look_at_all(self) -> None:
        for job_id in [job_id for job_id, looking in self._looks.items() if looking.done()]:
            self._looks.pop(job_id).result()
        while len(self._looks) < LOOKS_AT_ONCE and (look := self._site.transact(self._next_look)):
            if self._site.transact(look.claim):
                self._looks[look.instance.job_id] = looking = in_background(partial(self._see_through, look))
                looking.add_done_callback(lambda _: self._wake())

    def _next_look(self, connection: Connection) -> Look | None:
        due = select(measure_instances).where(_c.next_look_at <= microseconds(), _c.job_id.not_in(list(self._looks)))
        instance = connection.execute(due.order_by(_c.next_look_at).limit(1)).first()
        return Look(instance) if instance else None

    def _see_through(self, look: Look) -> None:
        try:
            self._take(look)
        except StoreError:
            raise  # it is due again when the lease ends
        except TooManyError:
            self._site.transact(look.put_off)
        except Exception as error:
            self._site.transact(partial(look.give_up, State.DEAD, explained(error)[1]))

    def _take(self, look: Look) -> None:
        def read(connection: Connection) -> _Plan:
            return self._plan(connection, job_in(connection, None, look.instance.job_id), look.fired_at)

        plan, config = self._site.transact(read), current_config(self._site)
        try:
            lack = self._lookers.call(first_unmet, (plan.predicates, plan.call.definition, config), LOOK_SECONDS)
        except OutOfReachError as error:
            if not self._is_working:  # a look that a shutdown broke off is no "no"
                self._site.transact(look.put_off)
                return
            lack = error.words
        if lack is None:
            self._site.transact(partial(look.start, partial(self._enqueue, plan=plan)))
            self.runs.wake()
        elif look.instance.looks_left > 1:
            pause = read_milliseconds(plan.job.form.predicate_config.checkdonefile_schedule.interval)
            self._site.transact(partial(look.repeat_after, pause, lack))
        else:
            self._site.transact(partial(look.give_up, State.NOT_FOUND, lack))


def _refuse_more_waiting(connection: Connection, job: MeasureJob) -> None:
    waiting = select(func.count()).where(_c.job_id == job.id, _c.next_look_at.is_not(None))
    if connection.execute(waiting).scalar_one() >= MOST_FINDING:
        raise TooManyError(
            f"{MOST_FINDING} of the job's firings are waiting for their done files already",
            f"该任务已有 {MOST_FINDING} 次触发在等待完成标记文件",
        )
