"""This server's workers, each with a thread that sees its runs through."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from queue import SimpleQueue
from threading import Lock, Thread

from sqlalchemy import ColumnElement, Connection

from dq_task.crashes import describe_crash
from dq_task.launchers.watching import LivyBatch
from dq_task.server.running import queue, traces
from dq_task.server.running.assigning import assignment_of
from dq_task.server.running.griffin_calls import GRIFFIN_SLOT
from dq_task.server.running.jobs import Job, Waiters
from dq_task.server.running.orders import Order
from dq_task.server.running.performing import answer_to, perform
from dq_task.server.running.queue import Claim, Needs, Turns
from dq_task.server.running.states import Answer, Run, RunState
from dq_task.server.running.unheard import alert_if_unheard
from dq_task.server.running.worker import UnwantedError, Worker
from dq_task.server.site import Site
from dq_task.store.errors import StoreError
from dq_task.text import digest

_SECONDS_BETWEEN_TRIES = 0.5
_TRIES_WHILE_THE_STORE_WORKS = 3
_MOST_REMEMBERED = 10_000

logger = logging.getLogger("dq_task")


@dataclass
class _Hand:
    worker: Worker = field(default_factory=Worker)
    inbox: SimpleQueue[Job | None] = field(default_factory=SimpleQueue)
    is_relieved: bool = False
    """Its run only waits for Livy, so another hand has taken its place. It goes when that run ends."""


class Crew:
    def __init__(
        self, site: Site, size: int, wake: Callable[[], None], announce: Callable[[Run, Answer], None]
    ) -> None:
        self.size, self.turns = size, Turns(site)
        self.jobs: dict[int, Job] = {}
        self.waiters = Waiters()
        self._site, self._wake, self._announce = site, wake, announce
        self._hands: list[_Hand] = []
        self._idle: list[_Hand] = []
        self._lock, self._is_open, self._was_short = Lock(), False, False
        self._known_needs: dict[str, Needs] = {}

    def open(self) -> None:
        self._is_open = True
        for _ in range(self.size):
            self._hire()

    def close(self) -> None:
        with self._lock:
            self._is_open = False
            for hand in self._hands:
                hand.inbox.put(None)

    def likely_needs(self, order: Order) -> Needs:
        """Those of its last run here. If they hold, taking its room costs no commit of its own."""
        slot = {GRIFFIN_SLOT: self._site.file_config().entries.griffin.runs_at_once} if order.griffin else {}
        return {**self._known_needs.get(_likeness(order), {}), **slot}

    def start_after[T](self, step: Callable[[Connection], T]) -> tuple[T, int | None]:
        """In the same transaction, start the next in line if a worker is free. Gives the id of that one too."""
        with self._lock:
            hand = self._idle.pop() if self._idle and self._is_open else None
        claim = None
        try:
            value, claim = self.turns.take(
                lambda connection: (step(connection), queue.claim(connection, self._site.id) if hand else None)
            )
        finally:
            if hand:
                self._give(hand, claim)
            else:  # one may have come free meanwhile
                self._wake()
        return value, claim.id if claim else None

    def start_waiting(self) -> None:
        """It only reads while there is nothing to start."""
        while self._is_open and self._has_idle() and self._site.transact(queue.next_in_line):
            self.start_after(lambda _: None)

    def mark_lost(self, which: ColumnElement[bool], why: str) -> Sequence[Run]:
        def mark(connection: Connection) -> Sequence[Run]:
            runs = queue.mark_lost(connection, which, why)
            for run in runs:
                alert_if_unheard(connection, run, self.waiters.ids())
            return runs

        return self.turns.take(mark)

    def _hire(self, relieved: _Hand | None = None) -> None:
        with self._lock:
            if relieved:
                relieved.is_relieved = True
                self._hands.remove(relieved)
            if self._is_open:
                self._hands.append(hand := _Hand())
                self._idle.append(hand)
                Thread(target=self._serve, args=(hand,), name="running", daemon=True).start()
        self._wake()

    def _has_idle(self) -> bool:
        with self._lock:
            self._was_short |= not self._idle
            return bool(self._idle)

    def _give(self, hand: _Hand, claim: Claim | None) -> None:
        with self._lock:
            if claim:
                self.jobs[claim.id] = job = Job(claim)
                hand.inbox.put(job)
            else:
                self._idle.append(hand)
            was_short, self._was_short = self._was_short, False
        if was_short:
            self._wake()

    def _serve(self, hand: _Hand) -> None:
        while True:
            with suppress(OSError, EOFError):  # a run tries again, and reports it
                if self._is_open:
                    hand.worker.start()
            if not (job := hand.inbox.get()):
                return hand.worker.dismiss()
            claim = None
            try:
                claim = self._see_through(job, hand)
            except Exception as error:
                words = error if isinstance(error, StoreError) else describe_crash(error)
                logger.warning("the end of run %s could not be stored: %s", job.claim.id, words)
            self._drop(job)
            if hand.is_relieved:
                self._wake()
                return hand.worker.dismiss()
            self._give(hand, claim)

    def _drop(self, job: Job) -> None:
        with self._lock:
            if self.jobs.get(job.claim.id) is job:
                del self.jobs[job.claim.id]

    def _see_through(self, job: Job, hand: _Hand) -> Claim | None:
        """Gives the worker's next run."""
        try:
            answer = self._perform(job, hand)
        except UnwantedError:
            answer = None
        except Exception as error:
            answer = answer_to(error)
        if answer is None:
            self._wake()
            return None
        answer = replace(answer, rendering=answer.rendering and self._site.vault.seal(answer.rendering))
        job.note(f"ended with exit status {answer.exit_status}")
        job.has_ended = True
        run, claim = self._insisting(lambda connection: self._finish(connection, job, answer, hand))
        self._drop(job)  # first, so that whoever sees it in hand is sure to be told
        if run:
            self._announce(run, answer)
        if claim:  # room for one may be room for more
            self._wake()
        return claim

    def _perform(self, job: Job, hand: _Hand) -> Answer | None:
        claim = job.claim
        order = Order.unsealed(claim.sealed_order, self._site.vault)

        def has_room(question: tuple[str, Needs]) -> bool:
            job.name, needs = question
            if len(self._known_needs) >= _MOST_REMEMBERED:
                self._known_needs.clear()
            self._known_needs[_likeness(order)] = needs
            return needs == claim.needs or self.turns.take(
                lambda connection: queue.find_room(connection, claim.id, job.name, needs)
            )

        def reply(question: tuple[str, Needs] | LivyBatch | traces.Sample) -> bool:
            if not isinstance(question, LivyBatch | traces.Sample):
                return has_room(question)
            if isinstance(question, LivyBatch) and not hand.is_relieved:
                self._hire(hand)
            try:
                traces.keep(self._site, claim.id, question)
            except StoreError as error:  # no reason to give up an application that is running
                job.note(f"the store failed: {error}")
            return True

        job.note("started")
        assignment = assignment_of(self._site, claim.who, order, self.size)
        job.name = assignment.order.name
        return hand.worker.call(perform, [assignment], lambda: job.is_wanted and self._is_open, job.note, reply)

    def _finish(self, connection: Connection, job: Job, answer: Answer, hand: _Hand) -> tuple[Run | None, Claim | None]:
        id, values = job.claim.id, queue.ended(RunState.FINISHED, answer) | job.news()
        run = queue.run_by_id(connection, id) if queue.change(connection, id, RunState.RUNNING, values) else None
        if run:
            alert_if_unheard(connection, run, self.waiters.ids())
        elif answer.run_id:  # it was cancelled too late, and its result should still be found
            queue.change(connection, id, RunState.CANCELLED, {"run_id": answer.run_id})
        return run, queue.claim(connection, self._site.id) if self._is_open and not hand.is_relieved else None

    def _insisting[T](self, step: Callable[[Connection], T]) -> T:
        """For as long as the store is away, when the worker can get no other run. But the step may be at fault."""
        tries = 0
        while self._is_open and tries < _TRIES_WHILE_THE_STORE_WORKS:
            with suppress(StoreError):
                return self.turns.take(step)
            time.sleep(_SECONDS_BETWEEN_TRIES)
            with suppress(StoreError):
                tries += self.turns.take(lambda _: 1)
        return self.turns.take(step)


def _likeness(order: Order) -> str:
    if order.griffin:
        return digest(GRIFFIN_SLOT, order.griffin.name)
    contents = tuple(file.content for file in order.call.files) if order.call else order.document
    return digest(hash(contents), order.file, order.saved_id, order.options.check, order.options.tag)
