"""The way in to the queue and the workers."""

import asyncio
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from time import monotonic
from typing import Any

from anyio import to_thread
from sqlalchemy import Connection

from dq_task.crashes import describe_crash
from dq_task.server.access.audit import audit
from dq_task.server.access.principal import Principal
from dq_task.server.catalogue.saved import load_saved
from dq_task.server.chores import repeating
from dq_task.server.refusals import ConflictError
from dq_task.server.running import entries, queue, upkeep
from dq_task.server.running.assigning import assignment_of
from dq_task.server.running.crew import Crew
from dq_task.server.running.errands import Errands
from dq_task.server.running.jobs import Ending
from dq_task.server.running.meters import Meters
from dq_task.server.running.orders import Order
from dq_task.server.running.performing import perform_trial
from dq_task.server.running.states import Answer, LogLine, Run, RunState
from dq_task.server.running.worker import start_forking
from dq_task.server.site import Site
from dq_task.server.values import Page, Paging
from dq_task.store.errors import StoreError
from dq_task.store.server_tables.running import queued_runs

__all__ = ["Answer", "LogLine", "Run", "RunState", "Runs"]

TRIAL_SECONDS = 60

_LOOK_SECONDS = 0.25
"""For what other servers do. This server's own doings need no looking for."""

logger = logging.getLogger("dq_task")


class Runs:
    def __init__(self, site: Site, workers: int) -> None:
        self._site, self._errands = site, Errands()
        self._wake: Callable[[], None] = lambda: None
        self._crew = Crew(site, workers, self.wake, self._announce)
        self._waiters, self._last_look = self._crew.waiters, monotonic()
        self.meters = Meters(site, self._crew)
        self._callbacks: list[Callable[[Run], object]] = [self.meters.count]

    @contextmanager
    def working(self) -> Iterator[None]:
        pulse = upkeep.Pulse(self._site, self._crew)
        start_forking(self._site.file_config().file)
        self._crew.open()
        with (
            repeating(self._crew.start_waiting, _LOOK_SECONDS, "starting runs") as self._wake,
            repeating(self._look_for_endings, _LOOK_SECONDS, "watching runs"),
            repeating(lambda: self._announce_lost(pulse.beat()), upkeep.BEAT_SECONDS, "the heartbeat"),
            repeating(lambda: upkeep.prune(self._site), 3600, "pruning the queue"),
        ):
            try:
                yield
            finally:
                self._shut_down()

    def submit(self, who: Principal, order: Order) -> Run:
        if order.saved_id is not None:
            order = replace(order, name=load_saved(self._site, who, order.saved_id).name)
        row = entries.row_for(who, order, self._site.vault, self._crew.likely_needs(order))
        return self._add(who, lambda connection: entries.enter(connection, row))

    def enqueue(self, connection: Connection, who: Principal, order: Order) -> int:
        """Within the caller's transaction. Call `wake` once that is committed."""
        return entries.enter(connection, entries.row_for(who, order, self._site.vault, self._crew.likely_needs(order)))

    def wake(self) -> None:
        self._wake()

    def on_finish(self, callback: Callable[[Run], object]) -> None:
        """For the runs that this server ends. It holds up a worker, so it must be quick."""
        self._callbacks.append(callback)

    def read(self, who: Principal, id: int) -> Run:
        return self._site.transact(lambda connection: entries.read(connection, who, id))

    def list(
        self,
        who: Principal,
        paging: Paging,
        state: RunState | None = None,
        origin: str | None = None,
        saved_id: int | None = None,
    ) -> Page[Run]:
        """The newest first."""
        wanted = {"state": state and str(state), "origin": origin, "saved_id": saved_id}
        return self._site.transact(lambda connection: entries.page_of(connection, who, paging, **wanted))

    def states_of(self, connection: Connection, ids: Iterable[int]) -> dict[int, Run]:
        """Whoever's they are. One that has been pruned is missing."""
        return queue.runs_by_id(connection, ids)

    def log(self, who: Principal, id: int) -> Sequence[LogLine]:
        return self._site.transact(lambda connection: entries.log_of(connection, who, id))

    def answer(self, who: Principal, id: int) -> Answer:
        if not self.read(who, id).is_over:
            raise ConflictError(f"run {id} is not over", f"运行 {id} 尚未结束")
        ((_, answer),) = self._site.transact(lambda connection: entries.endings(connection, [id]))
        who.require(*answer.areas)  # a grant may have been taken away since
        return answer

    async def finished(self, who: Principal, id: int, seconds: float | None = None) -> Run:
        """After `seconds`, as it is then."""
        with suppress(TimeoutError):
            return (await asyncio.wait_for(self._ending(who, id), seconds))[0]
        return await to_thread.run_sync(self.read, who, id)

    async def answered(self, who: Principal, id: int) -> Answer:
        _, answer = await self._ending(who, id)
        who.require(*answer.areas)
        return answer

    def cancel(self, who: Principal, id: int) -> Run:
        answer = Answer.failure(f"cancelled by {who.name}")
        run = self._crew.turns.take(lambda connection: entries.cancel(connection, who, id, answer))
        self._announce(run, answer)
        return run

    def retry(self, who: Principal, id: int) -> Run:
        """A new run, for the same business time."""
        return self._add(who, lambda connection: entries.retry(connection, who, id))

    def try_out(self, who: Principal, order: Order) -> dict[str, Any]:
        """The JSON of a run that is neither recorded nor alerted.

        Each check also has its `label`, its message in `chinese`, and its first bad `rows` with their `columns`.
        """
        shown = self.call(perform_trial, assignment_of(self._site, who, order, self._crew.size), seconds=TRIAL_SECONDS)
        if tables := sorted({f"{each['table']} in {each['datasource']}" for each in shown["checks"] if each["rows"]}):
            self._site.transact(lambda connection: audit(connection, who, "error_rows.try", ", ".join(tables)))
        return shown

    def call[T](self, function: Callable[..., T], *arguments: object, seconds: float) -> T:
        """A module-level function, in a worker. Past `seconds`, or if the worker dies, it raises OutOfReachError."""
        return self._errands.call(function, arguments, seconds)

    def _add(self, who: Principal, enter: Callable[[Connection], int]) -> Run:
        run, started = self._crew.start_after(lambda connection: entries.read(connection, who, enter(connection)))
        return replace(run, state=RunState.RUNNING, started_at=run.queued_at) if started == run.id else run

    async def _ending(self, who: Principal, id: int) -> Ending:
        def look(connection: Connection) -> Sequence[Ending]:
            return entries.endings(connection, [id]) if entries.read(connection, who, id).is_over else ()

        with self._waiters.waiting_for(id) as ending:
            job = self._crew.jobs.get(id)
            is_in_hand = job and who.may_manage(job.claim.user_id)
            found = () if is_in_hand else await to_thread.run_sync(self._site.transact, look)
            return found[0] if found else await ending

    def _look_for_endings(self) -> None:
        if ids := self._waiters.ids() | self._crew.jobs.copy().keys():
            try:
                for run, answer in self._site.transact(lambda connection: entries.endings(connection, ids)):
                    self._spread(run, answer)
            except StoreError as error:
                if monotonic() - self._last_look > upkeep.LOST_AFTER_SECONDS:
                    at_work = {id for id, job in self._crew.jobs.copy().items() if not job.has_ended}
                    self._waiters.give_up(ids - at_work, error)
                raise
        self._last_look = monotonic()

    def _spread(self, run: Run, answer: Answer) -> None:
        self._waiters.tell(run, answer)
        if job := self._crew.jobs.get(run.id):
            job.is_wanted = False

    def _announce(self, run: Run, answer: Answer) -> None:
        self._spread(run, answer)
        for callback in self._callbacks:
            try:
                callback(run)
            except Exception as error:
                logger.warning("following up run %s failed: %s", run.id, describe_crash(error))

    def _announce_lost(self, runs: Iterable[Run]) -> None:
        for run in runs:
            logger.warning("run %s (%s) is lost: %s", run.id, run.name, run.error)
            self._announce(run, Answer.failure(run.error or ""))

    def _shut_down(self) -> None:
        """Runs that still wait stay in the queue, for another server or the next start."""
        self._crew.close()
        self._errands.close()
        own, why = queued_runs.c.server_id == self._site.id, "its server was shut down"
        with suppress(StoreError):  # they will fall silent
            self._announce_lost(self._crew.mark_lost(own, why))
