"""This server's streams. Each has a process of its own, and a thread that sees it to its end."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from threading import Thread
from time import monotonic

from sqlalchemy import Connection

from dq_task.server.access.principal import principal_of
from dq_task.server.running import stream_leases
from dq_task.server.running.assigning import assignment_of
from dq_task.server.running.orders import Order
from dq_task.server.running.performing import Assignment, answer_to, perform_stream
from dq_task.server.running.stream_leases import LEASE_SECONDS, Lease
from dq_task.server.running.worker import UnwantedError, Worker
from dq_task.server.schedules.notices import Notice, post
from dq_task.server.site import Site
from dq_task.store.errors import StoreError
from dq_task.text import Phrase, one_line, printable

LONGEST_PAUSE_SECONDS = 300
STEADY_SECONDS = 300
"""One that has run for so long is forgiven its failures."""
FAILURES_BEFORE_AN_ALERT = 3

_TRUSTED_SECONDS = LEASE_SECONDS / 2  # the rest is for the process to end in, before another server starts one
_SECONDS_TO_CLOSE = 10
_MEMORY_SHARES = 4

logger = logging.getLogger("dq_task")


@dataclass
class _Held:
    lease: Lease
    started_at: float
    renewed_at: float
    failures: int
    thread: Thread | None = None
    assignment: Assignment | None = None
    is_wanted: bool = True

    def may_go_on(self) -> bool:
        return self.is_wanted and monotonic() - self.renewed_at < _TRUSTED_SECONDS


class StreamKeeper:
    def __init__(self, site: Site) -> None:
        self._site, self._is_open = site, True
        self._held: dict[int, _Held] = {}

    def look(self) -> None:
        """It only reads while there is no stream."""
        held, now = self._held.copy(), monotonic()
        if held:
            kept = self._site.transact(lambda connection: stream_leases.renew(connection, self._site.id, held))
            for each in held.values():
                each.renewed_at = now
                each.is_wanted &= (each.lease.job_id, each.lease.revision) in kept and self._has_its_rights(each)
                if each.failures and now - each.started_at > STEADY_SECONDS:
                    each.failures = 0
                    self._site.transact(partial(self._note, held=each, error=None))
        if self._is_open and (lease := self._site.transact(partial(self._claim, held=held))):
            self._held[lease.job_id] = new = _Held(lease, now, now, lease.failures, is_wanted=self._is_open)
            new.thread = Thread(target=self._see_through, args=(new,), name="streaming", daemon=True)
            new.thread.start()

    def close(self) -> None:
        """They stay wanted, for another server or the next start."""
        self._is_open, held, deadline = False, self._held.copy().values(), monotonic() + _SECONDS_TO_CLOSE
        for each in held:
            each.is_wanted = False
        for thread in (each.thread for each in held if each.thread and each.thread.is_alive()):
            thread.join(max(deadline - monotonic(), 0))

    def _claim(self, connection: Connection, held: Iterable[int]) -> Lease | None:
        for name in stream_leases.newly_stranded(connection, self._home_id):
            headline = Phrase(f"{name}: the stream is down", f"{name}：流式作业已中断")
            details = Phrase(
                stream_leases.STRANDED,
                "其状态保存在另一台服务器的 .dq/streams/ 中，须等该服务器恢复。"
                "如需在其他服务器上重新开始（消息可能遗漏或重复计数），请停止该任务后再启动",
            )
            post(connection, Notice(None, headline, details, {"name": name, "outcome": "no_result"}))
        return stream_leases.claim(connection, self._site.id, held, self._home_id)

    def _home_id(self) -> str:
        config = self._site.file_config()
        config.make_home(str(file := config.home / "streams" / "home.id"))
        file.parent.mkdir(exist_ok=True)
        with suppress(FileExistsError), file.open("x") as new:
            new.write(self._site.id)
        return file.read_text()[:16]

    def _has_its_rights(self, held: _Held) -> bool:
        """Those that it started with. If they have changed, it starts afresh, and so is vetted again."""
        answerable = held.assignment.answerable if held.assignment else ()
        return self._site.transact(
            lambda connection: all(principal_of(connection, who.id) == who for who in answerable)
        )

    def _see_through(self, held: _Held) -> None:
        worker, error = Worker(), None
        try:
            error = self._run(held, worker)
        except UnwantedError:
            pass
        except Exception as raised:
            error = answer_to(raised).error
        worker.dismiss()
        worker.await_end()

        def let_go(connection: Connection) -> None:
            if error:
                self._note(connection, held, printable(error))
            stream_leases.release(connection, self._site.id, held.lease.job_id)

        if error:
            held.failures += 1
            logger.warning("the stream %s failed: %s", held.lease.name, one_line(error))
        with suppress(StoreError):  # its lease will run out
            self._site.transact(let_go)
        del self._held[held.lease.job_id]

    def _run(self, held: _Held, worker: Worker) -> str:
        """Says why it ended."""
        site, lease = self._site, held.lease
        who = site.transact(lambda connection: principal_of(connection, lease.user_id))
        held.assignment = assignment_of(site, who, Order.unsealed(lease.sealed_order, site.vault), _MEMORY_SHARES)

        def hear(words: str) -> None:
            logger.info("the stream %s: %s", lease.name, one_line(words))

        return worker.call(perform_stream, [held.assignment, lease.accepts_lost_state], held.may_go_on, hear)

    def _note(self, connection: Connection, held: _Held, error: str | None) -> None:
        name, pause = held.lease.name, min(2 ** (held.failures - 1), LONGEST_PAUSE_SECONDS) if error else 0
        stream_leases.note(connection, self._site.id, held.lease, held.failures, error, pause)
        if error and held.failures == FAILURES_BEFORE_AN_ALERT:
            headline = Phrase(f"{name}: the stream keeps failing", f"{name}：流式作业持续失败")
            facts = {"name": name, "outcome": "no_result"}
            post(connection, Notice(None, headline, Phrase(error, error), facts, streak=f"stream: {error}"))
