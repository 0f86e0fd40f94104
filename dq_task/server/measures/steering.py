"""Adds jobs, and starts, stops, triggers and deletes them."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection

from dq_task.configuration.config import Config
from dq_task.errors import InputError, Place
from dq_task.griffin.parts import read_part
from dq_task.server.access.audit import audit
from dq_task.server.access.principal import Principal
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.measures.codes import Code, GriffinError, coded
from dq_task.server.measures.definitions import Measure, held_measure
from dq_task.server.measures.dispatcher import Dispatcher
from dq_task.server.measures.finishing import finish
from dq_task.server.measures.instances import TRIGGER_GROUP, end_instances
from dq_task.server.measures.job_form import JobForm
from dq_task.server.measures.job_states import schedule_of_job, shown, trigger_state
from dq_task.server.measures.jobs import JOB, MeasureJob, held_job, job_named
from dq_task.server.measures.names import claim_metric_name, key_of, refuse_too_many, unless_taken
from dq_task.server.measures.zones import java_zone
from dq_task.server.schedules import definitions as schedules
from dq_task.server.schedules.ledger import refuse_if_idle
from dq_task.server.site import Site
from dq_task.server.values import storable
from dq_task.store.rows import insert_one, microseconds
from dq_task.store.server_tables.measures import measure_jobs

_JOB_NAME = re.compile(r"\w[\w.-]{0,127}")
"""It becomes part of paths and URLs, through `${JOB_NAME}`."""


def create_job(site: Site, dispatcher: Dispatcher, who: Principal, given: dict[str, Any]) -> dict[str, Any]:
    form, config = _form(given), current_config(site)

    def create(connection: Connection) -> dict[str, Any]:
        measure = _measure_for(connection, site, who, form)
        finish(measure.values, form, datetime.now(UTC), config.timezone)
        job = _add(connection, who, form, measure)
        if job.is_streaming:
            dispatcher.fire(connection, job, datetime.now(UTC))
        else:
            _add_schedule(connection, who, config, job)
        audit(connection, who, "job.create", f"{job.name} (#{job.id}), of {measure.name}")
        return shown(connection, job)

    answer = site.transact(create)
    dispatcher.wake()
    return answer


def switch_job(site: Site, dispatcher: Dispatcher, who: Principal, id: int, action: str) -> dict[str, Any]:
    """Firings that fall between a stop and a start are not made up."""
    config = current_config(site)

    def switch(connection: Connection) -> dict[str, Any]:
        job = held_job(connection, who, id)
        if action not in ("start", "stop"):
            raise GriffinError(Code.NO_ACTION, "action must be start or stop", "action 必须是 start 或 stop")
        if job.is_streaming:
            _switch_stream(connection, dispatcher, job, action == "start")
        else:
            _switch_schedule(connection, who, config, job, action == "start")
        audit(connection, who, f"job.{action}", f"{job.name} (#{id})")
        return shown(connection, job)

    answer = site.transact(switch)
    dispatcher.wake()
    return answer


def trigger_job(site: Site, dispatcher: Dispatcher, who: Principal, id: int) -> str:
    """Fires it now, even if it is stopped. Gives the trigger's key."""

    def trigger(connection: Connection) -> str:
        if (job := held_job(connection, who, id)).is_streaming:
            raise GriffinError(Code.UNKNOWN_TYPE, "a streaming job is started, not triggered", "流式任务只能启动")
        audit(connection, who, "job.trigger", f"{job.name} (#{id})")
        return f"{TRIGGER_GROUP}{dispatcher.fire(connection, job, datetime.now(UTC)).id}"

    key = site.transact(trigger)
    dispatcher.wake()
    return key


def delete_job(site: Site, dispatcher: Dispatcher, who: Principal, id: int) -> None:
    site.transact(lambda connection: remove_job(connection, dispatcher, who, held_job(connection, who, id)))
    dispatcher.wake()


def delete_named_job(site: Site, dispatcher: Dispatcher, who: Principal, name: str) -> None:
    delete_job(site, dispatcher, who, site.transact(lambda connection: job_named(connection, who, name)).id)


def remove_job(connection: Connection, dispatcher: Dispatcher, who: Principal, job: MeasureJob) -> None:
    """Its metrics stay. It may be an admin's job on a measure of `who`."""
    schedules.hold_schedules_of(connection, "measure", job.id)
    end_instances(connection, job)
    if job.is_streaming:
        dispatcher.streams.stop(connection, job.id)
    elif schedule := schedule_of_job(connection, job):
        schedules.remove_schedule(connection, replace(who, is_admin=True), schedule.id)
    connection.execute(measure_jobs.update().where(measure_jobs.c.id == job.id).values(live_name=None))
    audit(connection, who, "job.delete", f"{job.name} (#{job.id})")


def _form(given: dict[str, Any]) -> JobForm:
    try:
        form = read_part(JobForm, storable(given), Place("job"))
    except ValueError as error:
        raise InputError(f"job: {error}") from None
    if not _JOB_NAME.fullmatch(form.job_name):
        raise GriffinError(
            Code.BAD_JOB_NAME,
            "job.name must be 1 to 128 letters, digits and _, and after the first also . and -",
            "job.name 须为 1 至 128 个字母、数字或下划线，首字符之后还可用 . 和 -",
        )
    return form


def _measure_for(connection: Connection, site: Site, who: Principal, form: JobForm) -> Measure:
    try:
        measure = held_measure(connection, site.vault, who, form.measure_id)
    except GriffinError as error:
        raise GriffinError(Code.BAD_MEASURE_ID, *error.words) from None
    if measure.is_external:
        raise GriffinError(Code.BAD_MEASURE_ID, "an external measure cannot have a job", "外部度量不能创建任务")
    if form.job_type not in ("", kind := "streaming" if measure.is_streaming else "batch"):
        raise GriffinError(Code.UNKNOWN_TYPE, f"job.type must be {kind}, as its measure is", f"job.type 必须是 {kind}")
    if not (measure.is_streaming or any(segment.as_baseline for segment in form.data_segments)):
        raise GriffinError(
            Code.NO_BASELINE, "one of data.segments needs as.baseline", "须有一个数据分段设置 as.baseline"
        )
    return measure


def _add(connection: Connection, who: Principal, form: JobForm, measure: Measure) -> MeasureJob:
    refuse_too_many(connection, measure_jobs, who, JOB)
    row = {"name": form.job_name, "live_name": key_of(form.job_name), "user_id": who.id, "measure_id": measure.id}
    row |= {"is_streaming": measure.is_streaming, "settings": form.model_dump_json(by_alias=True)}
    with unless_taken(Code.BAD_JOB_NAME, JOB, form.job_name):
        id = insert_one(connection, measure_jobs, row | {"created_at": microseconds()})
    claim_metric_name(connection, who, form.job_name, Code.BAD_JOB_NAME)
    return MeasureJob(id or 0, form.job_name, who.id, measure.id, measure.is_streaming, form)


def _add_schedule(connection: Connection, who: Principal, config: Config, job: MeasureJob) -> None:
    with coded(Code.BAD_CRON):
        zone = java_zone(job.form.cron_time_zone) or config.timezone
        times = {"cron": job.form.cron_expression, "time_zone": zone.key}
        form = schedules.ScheduleForm.model_validate(times | {"name": job.name, "kind": "measure", "target_id": job.id})
        refuse_if_idle(schedules.add_schedule(connection, who, config, form))


def _switch_schedule(connection: Connection, who: Principal, config: Config, job: MeasureJob, is_on: bool) -> None:
    if not (schedule := schedule_of_job(connection, job)):
        raise GriffinError(Code.NOT_SCHEDULED, "the job's schedule was deleted", "该任务的定时已被删除")
    if is_on and schedule.is_enabled:
        raise GriffinError(Code.NOT_PAUSED, "the job is not stopped", "任务未处于停止状态")
    schedules.update_schedule(connection, who, config, schedule.id, schedules.ScheduleChange(is_enabled=is_on))
    if not is_on:
        end_instances(connection, job)


def _switch_stream(connection: Connection, dispatcher: Dispatcher, job: MeasureJob, is_on: bool) -> None:
    if (trigger_state(connection, job) == "NORMAL") == is_on:
        english, chinese = ("running", "运行") if is_on else ("stopped", "停止")
        raise GriffinError(Code.STREAM_IS_SO_ALREADY, f"the job is {english} already", f"任务已处于{chinese}状态")
    if is_on:
        dispatcher.fire(connection, job, datetime.now(UTC))
    else:
        dispatcher.streams.stop(connection, job.id)
        end_instances(connection, job)
