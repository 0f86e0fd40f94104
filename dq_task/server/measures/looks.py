"""One look at a waiting instance's predicates, as the store sees it. Only the server that has claimed it ends it."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import Connection, Row

from dq_task.server.measures.instances import State
from dq_task.server.schedules.definitions import SCHEDULES
from dq_task.server.schedules.firings import record_late_start, record_no_start, trouble_notice
from dq_task.server.schedules.notices import post
from dq_task.server.values import moment
from dq_task.store.rows import microseconds
from dq_task.store.server_tables.measures import measure_instances
from dq_task.store.server_tables.schedules import schedules
from dq_task.text import Phrase, printable

LOOK_SECONDS = 20

_LEASE_SECONDS = LOOK_SECONDS + 10
"""After this, another server repeats the look of one that has died."""
_BUSY_SECONDS = 2

_c = measure_instances.c


class Look:
    def __init__(self, instance: Row[Any]) -> None:
        self.instance, self.fired_at = instance, moment(instance.fired_at)
        self._lease = _after(_LEASE_SECONDS * 1000)

    def claim(self, connection: Connection) -> bool:
        return self._change(connection, self.instance.next_look_at, next_look_at=self._lease)

    def put_off(self, connection: Connection) -> None:
        """It does not count."""
        self._change(connection, self._lease, next_look_at=_after(_BUSY_SECONDS * 1000))

    def repeat_after(self, milliseconds: int, lack: Phrase, connection: Connection) -> None:
        values = {"looks_left": self.instance.looks_left - 1, "message": printable(lack.english)}
        self._change(connection, self._lease, next_look_at=_after(milliseconds), **values)

    def start(self, enqueue: Callable[[Connection], int], connection: Connection) -> None:
        if not self._change(connection, self._lease, next_look_at=None, state=None, message=None):
            return
        run_id = enqueue(connection)
        connection.execute(measure_instances.update().where(_c.id == self.instance.id).values(run_id=run_id))
        if self.instance.schedule_id is not None:
            record_late_start(connection, self.instance.schedule_id, self.fired_at, run_id)

    def give_up(self, state: State, why: Phrase, connection: Connection) -> None:
        """Its schedule alerts, since nothing else would tell that the data was never measured."""
        if not self._change(
            connection, self._lease, next_look_at=None, state=state.value, message=printable(why.english)
        ):
            return
        if schedule := connection.execute(SCHEDULES.rows().where(schedules.c.id == self.instance.schedule_id)).first():
            record_no_start(connection, schedule.id, self.fired_at, why)
            post(connection, trouble_notice(schedule, self.fired_at, "not_started", why))

    def _change(self, connection: Connection, due_at: int, **values: object) -> bool:
        unchanged = measure_instances.update().where(_c.id == self.instance.id, _c.next_look_at == due_at)
        return connection.execute(unchanged.values(values)).rowcount == 1


def _after(milliseconds: int) -> int:
    return microseconds() + milliseconds * 1000
