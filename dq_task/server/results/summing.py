"""Keeps the summaries of results up to date.

A run is marked as summed in the transaction that sums it, so it counts once, however late it was committed.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from threading import Event, Lock

from sqlalchemy import Connection, false, select

from dq_task.server.chores import repeating
from dq_task.server.results.summaries import add_to_summaries
from dq_task.server.site import Site
from dq_task.store.errors import StoreError
from dq_task.store.rows import insert_one, microseconds
from dq_task.store.server_tables.summaries import summing_turns
from dq_task.store.tables import results, runs

RESULTS_AT_ONCE = 3000

IS_WAITING = runs.c.is_summed == false()

_SECONDS_BETWEEN_LOOKS = 2
_SECONDS_FOR_OTHER_WRITERS = 0.04
"""SQLite has one writer and no queue: a run gets its turn only if it tries during a pause."""
_SECONDS_OF_A_READERS_PATIENCE = 3

_at_work = Lock()


@contextmanager
def summing(site: Site) -> Iterator[None]:
    is_over = Event()

    def sum_all() -> None:
        while not is_over.is_set() and not catch_up(site):
            pass

    with repeating(sum_all, _SECONDS_BETWEEN_LOOKS, "summing results"):
        try:
            yield
        finally:
            is_over.set()


def catch_up(site: Site) -> bool:
    """Sums one batch, the latest business times first. Tells whether all that was recorded before is now summed."""
    if not site.transact(has_waiting_runs):
        return True
    if not _at_work.acquire(timeout=_SECONDS_OF_A_READERS_PATIENCE):
        return False
    try:
        if not site.transact(lambda connection: connection.scalar(select(summing_turns.c.id))):
            with suppress(StoreError):  # another server was first
                site.transact(partial(insert_one, table=summing_turns, row={"id": 1, "taken_at": 0}))
        if not (is_done := site.transact(_sum_batch)):
            time.sleep(_SECONDS_FOR_OTHER_WRITERS)
        return is_done
    finally:
        _at_work.release()


def has_waiting_runs(connection: Connection) -> bool:
    return connection.scalar(select(runs.c.id).where(IS_WAITING).limit(1)) is not None


def _sum_batch(connection: Connection) -> bool:
    # First of all, so that MySQL takes its snapshot after the other server has finished.
    if not connection.execute(summing_turns.update().values(taken_at=microseconds())).rowcount:
        raise StoreError(f"{summing_turns.name} could not be given its row")
    waiting = select(runs.c.id).outerjoin(results).where(IS_WAITING).order_by(runs.c.business_time.desc())
    found = connection.scalars(waiting.limit(RESULTS_AT_ONCE)).all()
    if ids := set(found):
        add_to_summaries(connection, ids)
        # A scan would wait for the runs that are being recorded.
        marking = runs.update().with_hint("FORCE INDEX (PRIMARY)", dialect_name="mysql")
        connection.execute(marking.where(runs.c.id.in_(ids)).values(is_summed=True))
    return len(found) < RESULTS_AT_ONCE
