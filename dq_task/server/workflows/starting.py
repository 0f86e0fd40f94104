"""Starts a workflow, for now or for each day of a backfill."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import count, islice, takewhile
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, func, select

from dq_task.errors import InputError
from dq_task.rules.fields import plain_text
from dq_task.server.access.audit import audit
from dq_task.server.access.principal import Principal
from dq_task.server.catalogue.configuration import current_config
from dq_task.server.refusals import TooManyError
from dq_task.server.schedules.cron import Cron
from dq_task.server.site import Site
from dq_task.server.values import stamp
from dq_task.server.vault import vault_of
from dq_task.server.workflows.fields import (
    AS_JSON,
    Code,
    Codes,
    Fields,
    LocalTime,
    Minutes,
    ParameterName,
    from_json,
    local_time,
    only,
)
from dq_task.server.workflows.graph import Parameter
from dq_task.server.workflows.plans import Manner, Plan, State
from dq_task.server.workflows.projects import locked_project, owner_of
from dq_task.server.workflows.saved import Workflow, graph_of, workflow_in
from dq_task.store.rows import insert_all, insert_one, microseconds
from dq_task.store.server_tables.workflows import instances, triggers

MOST_IN_A_BACKFILL = 366
MOST_UNFINISHED = 1000


class Start(Manner):
    process_definition_code: Code
    exec_type: Annotated[str, only("START_PROCESS", "COMPLEMENT_DATA")] = "START_PROCESS"
    schedule_time: str = ""
    execution_order: Literal["ASC_ORDER", "DESC_ORDER"] = "ASC_ORDER"
    start_params: Annotated[dict[ParameterName, str | bool] | list[Parameter], AS_JSON] = {}
    start_node_list: Codes = []
    task_depend_type: Literal["TASK_POST", "TASK_PRE", "TASK_ONLY"] = "TASK_POST"
    timeout: Minutes = 0
    version: int = 0
    dry_run: bool = False
    test_flag: Annotated[int, only(0)] = 0

    @property
    def parameters(self) -> dict[str, str]:
        given = self.start_params
        pairs = given.items() if isinstance(given, dict) else [(each.prop, each.value) for each in given]
        return {name: plain_text(value) for name, value in pairs}


class _Period(Fields):
    complement_start_date: LocalTime | None = None
    complement_end_date: LocalTime | None = None
    complement_schedule_date_list: str = ""


def start_workflow(site: Site, who: Principal, project_code: int, start: Start) -> int:
    """Gives the trigger's code."""
    config = current_config(site)

    def apply(connection: Connection) -> int:
        workflow = workflow_in(connection, locked_project(connection, who, project_code), start.process_definition_code)
        if start.version not in (0, workflow.version):
            raise InputError(f"version: dq keeps only a workflow's latest version, which is {workflow.version}")
        graph, is_backfill = graph_of(connection, workflow), start.exec_type == "COMPLEMENT_DATA"
        plan = Plan(
            command="COMPLEMENT_DATA" if is_backfill else "START_PROCESS",
            version=workflow.version,
            settings=workflow.settings.model_copy(update={"timeout": start.timeout or workflow.settings.timeout}),
            graph=graph.part(start.start_node_list, start.task_depend_type) if start.start_node_list else graph,
            manner=start,
            alert_group=start.alert_group(config),
            start_parameters=start.parameters,
            is_dry_run=start.dry_run,
        )
        times = _backfill_times(start, workflow, config.timezone) if is_backfill else [datetime.now(config.timezone)]
        audit(connection, who, "workflow.start", f"{workflow.project.name}: {workflow.name}")
        return trigger(connection, who, workflow, plan, times)

    return site.transact(apply)


def trigger(connection: Connection, who: Principal, workflow: Workflow, plan: Plan, times: Sequence[datetime]) -> int:
    """An instance for each business time. They take turns, in this order. The project is locked."""
    workflow.refuse_if_offline()
    owner_of(connection, workflow.project.owner_id)
    unfinished = select(func.count()).where(instances.c.workflow_id == workflow.code, instances.c.ended_at.is_(None))
    busy, now, execution = connection.scalar(unfinished) or 0, microseconds(), plan.settings.execution_type
    if busy + len(times) > MOST_UNFINISHED:
        most = MOST_UNFINISHED
        raise TooManyError(f"a workflow may have {most} unfinished instances", f"未完成的实例最多 {most} 个")
    sealed = vault_of(connection).seal(plan.model_dump_json())
    id = insert_one(connection, triggers, {"workflow_id": workflow.code, "user_id": who.id, "plan": sealed})
    assert id is not None
    is_discarded = execution == "SERIAL_DISCARD" and busy > 0
    shared = {
        "project_id": workflow.project.code,
        "workflow_id": workflow.code,
        "trigger_id": id,
        "state": (State.STOPPED if is_discarded else State.WAITING_ITS_TURN).value,
        "lane": f"trigger {id}" if execution == "PARALLEL" else f"workflow {workflow.code}",
        "revision": 0,
        "run_times": 1,
        "is_overdue": False,
        "started_at": now,
        "ended_at": now if is_discarded else None,
    }
    prefix = f"{workflow.name}-{workflow.version}"
    rows = [{"name": f"{prefix}-{time:%Y%m%d%H%M%S}", "business_time": stamp(time)} for time in times]
    insert_all(connection, instances, [shared | row for row in rows])
    return id


def _backfill_times(start: Start, workflow: Workflow, zone: ZoneInfo) -> list[datetime]:
    try:
        period = _period(start.schedule_time.strip())
        listed = [local_time(each) for each in period.complement_schedule_date_list.split(",") if each]
    except ValueError:
        raise InputError("scheduleTime: it is not JSON with times such as 2024-03-14 00:00:00") from None
    first, last = period.complement_start_date, period.complement_end_date
    times: Iterable[datetime] = sorted({time.replace(tzinfo=zone) for time in listed})
    if first and last and not listed:
        end = last.replace(tzinfo=zone)
        times = takewhile(lambda time: time <= end, _times_from(first.replace(tzinfo=zone), workflow))
    times = [time.astimezone(zone) for time in islice(times, MOST_IN_A_BACKFILL + 1)]
    if not times:
        raise InputError(
            "scheduleTime: it holds no time to run for; give complementStartDate and a later complementEndDate, "
            "or complementScheduleDateList"
        )
    if len(times) > MOST_IN_A_BACKFILL:
        raise InputError(f"scheduleTime: a backfill has at most {MOST_IN_A_BACKFILL} instances")
    return times[::-1] if start.execution_order == "DESC_ORDER" else times


def _period(text: str) -> _Period:
    """Before 3.1 it was the two ends with a comma between them."""
    if text.startswith("{"):
        return _Period.model_validate(from_json(text))
    first, _, last = text.partition(",")
    return _Period.model_validate({"complementStartDate": first, "complementEndDate": last})


def _times_from(first: datetime, workflow: Workflow) -> Iterable[datetime]:
    """Those of its schedule if that is online, and else one a day."""
    if workflow.schedule and workflow.schedule.is_enabled:
        return Cron(workflow.schedule.cron).firings(first - timedelta(seconds=1), ZoneInfo(workflow.schedule.time_zone))
    return (first + timedelta(days=days) for days in count())
