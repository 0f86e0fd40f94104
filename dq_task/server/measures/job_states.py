"""How jobs stand, in Griffin's shapes."""

from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from dq_task.server.access.principal import Principal
from dq_task.server.measures.instances import State, latest_instance
from dq_task.server.measures.jobs import MeasureJob, job_in, jobs_in
from dq_task.server.measures.zones import java_zone
from dq_task.server.schedules.definitions import Schedule, schedules_of
from dq_task.server.site import Site
from dq_task.server.values import stamp


def show_jobs(site: Site, who: Principal, kind: str = "") -> list[dict[str, Any]]:
    """As in Griffin, a `kind` that is not known selects all."""

    def read(connection: Connection) -> list[dict[str, Any]]:
        jobs = jobs_in(connection, who)
        return [shown(connection, job) for job in jobs if kind not in ("batch", "streaming") or job.kind == kind]

    return site.transact(read)


def show_job(site: Site, who: Principal, id: int) -> dict[str, Any]:
    return site.transact(lambda connection: shown(connection, job_in(connection, who, id)))


def count_health(site: Site, who: Principal) -> dict[str, int]:
    verdicts = site.transact(lambda connection: [_is_healthy(connection, job) for job in jobs_in(connection, who)])
    return {"healthyJobCount": sum(verdicts), "jobCount": len(verdicts)}


def shown(connection: Connection, job: MeasureJob) -> dict[str, Any]:
    schedule = schedule_of_job(connection, job)
    state = trigger_state(connection, job)
    last, following = (schedule.last_firing, schedule.next_at) if schedule else (None, None)
    values = {"id": job.id} | job.form.model_dump(by_alias=True) | {"job.type": job.kind, "metric.name": job.name}
    if schedule:  # it can also be changed through dq's own API
        zone = java_zone(job.form.cron_time_zone)
        written = job.form.cron_time_zone if zone and zone.key == schedule.time_zone else schedule.time_zone
        values |= {"cron.expression": schedule.cron, "cron.time.zone": written}
    return values | {
        "job.state": {
            "state": state,
            "toStart": state == ("NONE" if job.is_streaming else "PAUSED"),
            "toStop": state == "NORMAL",
            "nextFireTime": _milliseconds(following),
            "previousFireTime": _milliseconds(last.time if last else None),
        }
    }


def trigger_state(connection: Connection, job: MeasureJob) -> str:
    """Quartz's word."""
    if job.is_streaming:
        latest = latest_instance(connection, job)
        return "NORMAL" if latest and latest.state != State.STOPPED else "NONE"
    if not (schedule := schedule_of_job(connection, job)):
        return "NONE"
    return "PAUSED" if not schedule.is_enabled else "NORMAL" if schedule.next_at else "COMPLETE"


def schedule_of_job(connection: Connection, job: MeasureJob) -> Schedule | None:
    return next(iter(schedules_of(connection, "measure", job.id)), None)


def _is_healthy(connection: Connection, job: MeasureJob) -> bool:
    """A firing that could not start leaves no instance."""
    latest, schedule = latest_instance(connection, job), schedule_of_job(connection, job)
    trouble = schedule.last_trouble if schedule else None
    return bool(latest and latest.state.is_healthy and not (trouble and stamp(trouble.time) > latest.row.fired_at))


def _milliseconds(time: datetime | None) -> int:
    return stamp(time) // 1000 if time else -1
