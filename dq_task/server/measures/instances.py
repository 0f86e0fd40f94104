"""Each firing of a job, in Griffin's states."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Row, Select, select

from dq_task.launchers.watching import LivyBatch
from dq_task.server.access.principal import Principal
from dq_task.server.measures.codes import Code, GriffinError, missing
from dq_task.server.measures.finishing import timestamp_of
from dq_task.server.measures.jobs import MeasureJob, job_in, job_named
from dq_task.server.rows import prune_rows
from dq_task.server.running import queue, stream_leases, traces
from dq_task.server.running.states import Run, RunState
from dq_task.server.site import Site
from dq_task.server.values import Paging, stamp
from dq_task.store.rows import insert_one, microseconds
from dq_task.store.server_tables.measures import measure_instances, measure_jobs
from dq_task.text import Phrase

INSTANCE = Phrase("instance", "任务实例")
KEPT_DAYS = 7
TRIGGER_GROUP = "DEFAULT."
"""A trigger's key is this and its instance's id."""

_KEPT = KEPT_DAYS * 86_400 * 10**6
_c = measure_instances.c
_ALL = select(measure_instances, measure_jobs.c.is_streaming).join(measure_jobs)


class State(StrEnum):
    FINDING = "FINDING"
    NOT_FOUND = "NOT_FOUND"
    NOT_STARTED = "NOT_STARTED"
    STARTING = "STARTING"
    RECOVERING = "RECOVERING"
    RUNNING = "RUNNING"
    SUCCESS = "SUCCESS"
    DEAD = "DEAD"
    STOPPED = "STOPPED"
    UNKNOWN = "UNKNOWN"

    @property
    def is_healthy(self) -> bool:
        return self in (State.NOT_STARTED, State.STARTING, State.RUNNING, State.SUCCESS, State.STOPPED)


_OF_A_RUN = {RunState.QUEUED: State.NOT_STARTED, RunState.RUNNING: State.RUNNING, RunState.CANCELLED: State.STOPPED}
_OF_A_STREAM = {"starting": State.STARTING, "running": State.RUNNING, "waiting": State.RECOVERING}


@dataclass(frozen=True)
class Instance:
    row: Row[Any]
    state: State
    message: str | None
    """What it waits for, or why it failed."""
    run: Run | None = None
    batch: LivyBatch | None = None

    @property
    def shown(self) -> dict[str, Any]:
        known = {
            "appId": self.batch.app_id if self.batch else None,
            "triggerKey": None if self.row.schedule_id else f"{TRIGGER_GROUP}{self.row.id}",
            "runId": self.run.id if self.run else None,
            "message": self.message,
        }
        return {
            "id": self.row.id,
            "sessionId": self.batch.id if self.batch else None,
            "state": self.state.value,
            "type": "STREAMING" if self.row.is_streaming else "BATCH",
            "timestamp": self.row.fired_at // 1000,
            "expireTimestamp": (self.row.created_at + _KEPT) // 1000,
            "tmst": self.row.tmst,
        } | {key: value for key, value in known.items() if value is not None}


def list_instances(site: Site, who: Principal, job_id: int, paging: Paging) -> list[Instance]:
    """The newest first."""

    def read(connection: Connection) -> list[Instance]:
        query = _ALL.where(_c.job_id == job_in(connection, who, job_id).id).order_by(_c.id.desc())
        return _instances(connection, query.offset(paging.offset).limit(paging.size))

    return site.transact(read)


def read_instance(site: Site, who: Principal, id: int) -> Instance:
    query = _ALL.where(_c.id == id, measure_jobs.c.live_name.is_not(None))
    query = query if who.is_admin else query.where(measure_jobs.c.user_id == who.id)
    for instance in site.transact(lambda connection: _instances(connection, query)):
        return instance
    raise missing(Code.NO_INSTANCE, INSTANCE, id)


def triggered_instance(site: Site, who: Principal, key: str) -> Instance:
    if match := re.fullmatch(rf"{re.escape(TRIGGER_GROUP)}([0-9]{{1,9}})", key):
        return read_instance(site, who, int(match[1]))
    raise missing(Code.NO_INSTANCE, INSTANCE, key)


def latest_instance(connection: Connection, job: MeasureJob) -> Instance | None:
    return next(iter(_instances(connection, _ALL.where(_c.job_id == job.id).order_by(_c.id.desc()).limit(1))), None)


def missed_rows(site: Site, who: Principal, job_name: str, tmst: int) -> str:
    """Some of those of the job's latest finished run for that metric time, as JSON lines."""

    def find(connection: Connection) -> Sequence[Instance]:
        query = _ALL.where(_c.job_id == job_named(connection, who, job_name).id, _c.tmst == tmst)
        return _instances(connection, query.order_by(_c.id.desc()))

    run = next((each.run for each in site.transact(find) if each.run and each.run.is_over), None)
    if lines := run and traces.miss_sample(site, who, run.id):
        return lines
    raise GriffinError(
        Code.NO_FILE, f"{job_name} has no missed rows for {tmst}", f"{job_name} 在 {tmst} 没有未匹配的数据"
    )


def add_instance(connection: Connection, job: MeasureJob, time: datetime, values: dict[str, Any]) -> Row[Any]:
    times = {"fired_at": stamp(time), "created_at": microseconds(), "tmst": timestamp_of(job.form, time)}
    id = insert_one(connection, measure_instances, {"job_id": job.id, "looks_left": 0} | times | values)
    return connection.execute(_ALL.where(_c.id == id)).one()


def end_instances(connection: Connection, job: MeasureJob) -> None:
    """A stream's, and those that wait for done files. Runs go on."""
    own = measure_instances.update().where(_c.job_id == job.id)
    if job.is_streaming:
        connection.execute(own.where(_c.state.is_(None)).values(state=State.STOPPED.value))
    else:
        ending = {"state": State.NOT_FOUND.value, "next_look_at": None, "message": "its job was stopped"}
        connection.execute(own.where(_c.next_look_at.is_not(None)).values(ending))


def prune_instances(site: Site) -> None:
    is_over = _c.next_look_at.is_(None) & (_c.state.is_not(None) | _c.run_id.is_not(None))
    prune_rows(site, measure_instances, is_over & (_c.created_at < microseconds() - _KEPT))


def _instances(connection: Connection, query: Select[Any]) -> list[Instance]:
    rows = connection.execute(query).all()
    runs = _latest_tries(connection, [row.run_id for row in rows if row.run_id])
    batches = traces.livy_batches(connection, [run.id for run in runs.values()]) if runs else {}

    def instance(row: Row[Any]) -> Instance:
        if run := runs.get(row.run_id):
            return Instance(row, _state_of(run, batches.get(run.id)), run.error, run, batches.get(run.id))
        if row.state is None and row.is_streaming:
            stream = stream_leases.states(connection, [row.job_id])[row.job_id]
            return Instance(row, _OF_A_STREAM.get(stream.state, State.STOPPED), stream.error)
        return Instance(row, State(row.state or State.UNKNOWN), row.message)

    return list(map(instance, rows))


def _latest_tries(connection: Connection, ids: Sequence[int]) -> dict[int, Run]:
    runs = queue.runs_by_id(connection, ids) if ids else {}
    retried = {id: run.retried_as for id, run in runs.items() if run.retried_as}
    later = _latest_tries(connection, list(retried.values())) if retried else {}
    return runs | {id: later[new_id] for id, new_id in retried.items() if new_id in later}


def _state_of(run: Run, batch: LivyBatch | None) -> State:
    if run.state == RunState.RUNNING and batch and batch.state in ("not_started", "starting", "recovering"):
        return State.STARTING
    return _OF_A_RUN.get(run.state, State.SUCCESS if run.exit_status == 0 else State.DEAD)
