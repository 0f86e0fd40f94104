"""Jobs: a measure, a name for its metrics, and when to run it on which data. Only the owner and admins know of one."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, Select, select

from dq_task.server.access.principal import Principal
from dq_task.server.measures.codes import Code, missing
from dq_task.server.measures.job_form import JobForm
from dq_task.server.measures.names import key_of
from dq_task.server.schedules.definitions import hold_schedules_of
from dq_task.server.site import Site
from dq_task.store.server_tables.measures import measure_jobs
from dq_task.text import Phrase

JOB = Phrase("job", "任务")


@dataclass(frozen=True)
class MeasureJob:
    id: int
    name: str
    """Also that of its metrics."""
    user_id: int
    measure_id: int
    is_streaming: bool
    form: JobForm

    @property
    def kind(self) -> str:
        return "streaming" if self.is_streaming else "batch"

    @classmethod
    def of(cls, row: Row[Any]) -> MeasureJob:
        form = JobForm.model_validate_json(row.settings)
        return cls(row.id, row.name, row.user_id, row.measure_id, bool(row.is_streaming), form)


def list_jobs(site: Site, who: Principal, measure_id: int | None = None) -> list[MeasureJob]:
    return site.transact(lambda connection: jobs_in(connection, who, measure_id))


def jobs_in(connection: Connection, who: Principal | None, measure_id: int | None = None) -> list[MeasureJob]:
    """With no `who`, whoever owns them."""
    query = _seen_by(who) if measure_id is None else _seen_by(who).where(measure_jobs.c.measure_id == measure_id)
    return list(map(MeasureJob.of, connection.execute(query)))


def job_in(connection: Connection, who: Principal | None, id: int) -> MeasureJob:
    if row := connection.execute(_seen_by(who).where(measure_jobs.c.id == id)).first():
        return MeasureJob.of(row)
    raise missing(Code.NO_JOB, JOB, id)


def held_job(connection: Connection, who: Principal | None, id: int) -> MeasureJob:
    """Nobody else starts, stops or deletes it until the transaction ends."""
    hold_schedules_of(connection, "measure", id)  # first, as a firing does, so that the two cannot deadlock
    connection.execute(measure_jobs.update().where(measure_jobs.c.id == id).values(name=measure_jobs.c.name))
    return job_in(connection, who, id)


def job_named(connection: Connection, who: Principal, name: str) -> MeasureJob:
    if row := connection.execute(_seen_by(who).where(measure_jobs.c.live_name == key_of(name))).first():
        return MeasureJob.of(row)
    raise missing(Code.NO_JOB_NAME, JOB, name)


def _seen_by(who: Principal | None) -> Select[Any]:
    query = select(measure_jobs).where(measure_jobs.c.live_name.is_not(None)).order_by(measure_jobs.c.id)
    return query if who is None or who.is_admin else query.where(measure_jobs.c.user_id == who.id)
