"""Fires each schedule once. A firing is claimed in the transaction that starts it, so both happen or neither."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from typing import Any

from sqlalchemy import Connection, Row

from dq_task.server.access.principal import Principal, principal_of
from dq_task.server.chores import repeating
from dq_task.server.faults import explained
from dq_task.server.refusals import ForbiddenError
from dq_task.server.running.orders import Order, RunOptions
from dq_task.server.running.runs import Runs
from dq_task.server.schedules.deadlines import DEADLINES
from dq_task.server.schedules.definitions import SCHEDULES, Kind, Schedule, schedule_of
from dq_task.server.schedules.firings import ORIGIN, FiringOutcome, has_fired, record_firing, trouble_notice
from dq_task.server.schedules.lateness import judge
from dq_task.server.schedules.notices import post, send_notices
from dq_task.server.schedules.outcomes import follow_runs
from dq_task.server.schedules.timetables import MOST_CAUGHT_UP, Timetable, spelled
from dq_task.server.site import Site
from dq_task.server.values import moment, stamp
from dq_task.store.errors import StoreError
from dq_task.text import Phrase

Starter = Callable[[Connection, Principal, Schedule, datetime], int | None]
"""Gives the id of what it has started. If it raises, its writes are undone and the firing counts as not started."""

_TICK_SECONDS = 0.5
_ALERT_SECONDS = 1


class Scheduler:
    def __init__(self, site: Site, runs: Runs) -> None:
        self._site, self._runs = site, runs
        self._starters: dict[Kind, tuple[Starter, Callable[[], None]]] = {}
        self.register("saved", self._start_saved, runs.wake)

    def register(self, kind: Kind, starter: Starter, wake: Callable[[], None] = lambda: None) -> None:
        """`wake` is called once the starter's transaction is committed."""
        self._starters[kind] = starter, wake

    @contextmanager
    def working(self) -> Iterator[None]:
        with (
            repeating(partial(SCHEDULES.each_due, self._site, self._fire), _TICK_SECONDS, "firing schedules"),
            repeating(
                partial(DEADLINES.each_due, self._site, partial(judge, self._site)), _ALERT_SECONDS, "judging deadlines"
            ),
            repeating(partial(follow_runs, self._site), _ALERT_SECONDS, "following scheduled runs"),
            repeating(partial(send_notices, self._site), _ALERT_SECONDS, "alerting about schedules"),
        ):
            yield

    def _fire(self, row: Row[Any]) -> None:
        timetable, first = Timetable.of_row(row), moment(row.next_at)
        times = timetable.due(first, max(first, datetime.now(UTC)))
        steps = [partial(self._start, time) for time in times]
        if times[:1] != [first]:
            steps.insert(0, partial(self._drop, first, times[0] if times else first))
        for claims_made, step in enumerate(steps):
            if not step(row, timetable, partial(SCHEDULES.claim, row.id, row.revision + claims_made)):
                return

    def _start(self, time: datetime, row: Row[Any], timetable: Timetable, claim: Callable[..., bool]) -> bool:
        next_at = timetable.next_stamp(time)

        def start(connection: Connection) -> bool:
            if not claim(connection, next_at):
                return False
            if has_fired(connection, row.id, time):
                return True
            if not (owner := principal_of(connection, row.user_id)):
                raise ForbiddenError(f"its owner {row.owner} is disabled", f"其所有者 {row.owner} 已被停用")
            id = self._starters[row.kind][0](
                connection, owner, schedule_of(connection, row), time.astimezone(timetable.zone)
            )
            record_firing(
                connection, row.id, time, "started", id, is_followed=id is not None and row.kind != "workflow"
            )
            return True

        try:
            is_claimed = self._site.transact(start)
        except StoreError:
            raise  # the firing is still due
        except Exception as error:
            return self._report(row, time, "not_started", explained(error)[1], partial(claim, next_at=next_at))
        self._starters[row.kind][1]()
        return is_claimed

    def _drop(
        self, first: datetime, resumed: datetime, row: Row[Any], timetable: Timetable, claim: Callable[..., bool]
    ) -> bool:
        until = spelled(resumed, row.time_zone)
        reason = Phrase(
            f"it and all others before {until} were missed, and only the latest {MOST_CAUGHT_UP} are caught up",
            f"从此时起至 {until} 之前的触发均已错过，只补跑最近的 {MOST_CAUGHT_UP} 次",
        )
        next_at = timetable.next_stamp(first) if resumed == first else stamp(resumed)
        return self._report(row, first, "dropped", reason, partial(claim, next_at=next_at))

    def _report(
        self, row: Row[Any], time: datetime, outcome: FiringOutcome, reason: Phrase, claim: Callable[[Connection], bool]
    ) -> bool:
        def report(connection: Connection) -> bool:
            if (is_claimed := claim(connection)) and not has_fired(connection, row.id, time):
                record_firing(connection, row.id, time, outcome, reason=reason)
                post(connection, trouble_notice(row, time, outcome, reason))
            return is_claimed

        return self._site.transact(report)

    def _start_saved(self, connection: Connection, owner: Principal, schedule: Schedule, time: datetime) -> int:
        options = RunOptions(time=time.isoformat(), p=[f"{name}={each}" for name, each in schedule.parameters.items()])
        order = Order(saved_id=schedule.target_id, options=options, origin=f"{ORIGIN}{schedule.id}")
        return self._runs.enqueue(connection, owner, order)
