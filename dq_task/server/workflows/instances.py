"""Reads, stops and repeats the instances of workflows."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

from sqlalchemy import Connection, Row, Select, select

from dq_task.server.access.audit import audit
from dq_task.server.access.principal import Principal
from dq_task.server.site import Site
from dq_task.server.values import Id, moment
from dq_task.server.vault import vault_of
from dq_task.server.workflows.codes import CodedError, Status
from dq_task.server.workflows.fields import Code, Fields, only
from dq_task.server.workflows.listing import DatedSearch, Listing, given
from dq_task.server.workflows.plans import Plan, State, plan_in
from dq_task.server.workflows.projects import Project, has_code, locked_project, project_of
from dq_task.server.workflows.saved import workflow_in
from dq_task.store.rows import microseconds
from dq_task.store.server_tables.accounts import users
from dq_task.store.server_tables.workflows import instances, tasks, triggers

_c = instances.c


@dataclass(frozen=True)
class Instance:
    id: int
    name: str
    project: Project
    workflow_code: int
    state: State
    plan: Plan
    starter_id: int
    starter_name: str
    run_times: int
    business_time: datetime
    started_at: datetime
    ended_at: datetime | None


class InstanceSearch(DatedSearch):
    process_define_code: Code = 0
    process_definition_code: Code = 0
    executor_name: str | None = None
    state_type: str | None = None


class Command(Fields):
    process_instance_id: Id
    execute_type: Annotated[str, only("STOP", "REPEAT_RUNNING", "START_FAILURE_TASK_PROCESS")]


def list_instances(site: Site, who: Principal, project_code: int, search: InstanceSearch) -> Listing[Instance]:
    conditions = [search.finds_in(_c.name), *search.period(_c.started_at, site.file_config().timezone)]
    conditions += given((users.c.name, search.executor_name), (_c.state, search.state_type))
    if code := search.process_define_code or search.process_definition_code:
        conditions.append(has_code(_c.workflow_id, code))

    def read(connection: Connection) -> Listing[Instance]:
        project = project_of(connection, who, project_code)
        query = _all_in(project).where(*conditions).order_by(_c.id.desc())
        return search.read(connection, query, lambda row: _instance(connection, project, row))

    return site.transact(read)


def list_triggered(site: Site, who: Principal, project_code: int, trigger_code: int) -> list[Instance]:
    def read(connection: Connection) -> list[Instance]:
        project = project_of(connection, who, project_code)
        query = _all_in(project).where(has_code(_c.trigger_id, trigger_code)).order_by(_c.id)
        return [_instance(connection, project, row) for row in connection.execute(query)]

    return site.transact(read)


def read_instance(site: Site, who: Principal, project_code: int, id: int) -> Instance:
    return site.transact(lambda connection: _instance_in(connection, project_of(connection, who, project_code), id))


def command_instance(site: Site, who: Principal, project_code: int, command: Command) -> None:
    id, is_stop = command.process_instance_id, command.execute_type == "STOP"

    def apply(connection: Connection) -> None:
        project = locked_project(connection, who, project_code)
        # A step of the conductor's that has already read it now comes to nothing.
        connection.execute(instances.update().where(_c.id == id).values(revision=_c.revision + 1))
        instance = _instance_in(connection, project, id)
        is_whole = command.execute_type == "REPEAT_RUNNING"
        if is_stop == bool(instance.ended_at) or (instance.state is State.SUCCEEDED and not is_whole):
            raise CodedError(
                Status.WRONG_STATE,
                f"instance {id} is in the state {instance.state}, which does not allow {command.execute_type}",
                f"实例 {id} 的状态是 {instance.state}，无法执行 {command.execute_type}",
            )
        if is_stop:
            _stop(connection, id)
        else:
            workflow_in(connection, project, instance.workflow_code).refuse_if_offline()
            _repeat(connection, id, is_whole)
        audit(connection, who, "workflow.stop" if is_stop else "workflow.repeat", f"{project.name}: {instance.name}")

    site.transact(apply)


def _stop(connection: Connection, id: int) -> None:
    """With the days of its backfill that have not begun."""
    trigger_id = connection.scalar(select(_c.trigger_id).where(_c.id == id))
    waiting = instances.update().where(
        _c.trigger_id == trigger_id, _c.id >= id, _c.state == State.WAITING_ITS_TURN.value
    )
    connection.execute(waiting.values(state=State.STOPPED.value, ended_at=microseconds(), revision=_c.revision + 1))
    connection.execute(instances.update().where(_c.id == id, _c.ended_at.is_(None)).values(state=State.STOPPING.value))


def _repeat(connection: Connection, id: int, is_whole: bool) -> None:
    outdated = tasks.update().where(tasks.c.instance_id == id).values(is_current=False)
    connection.execute(outdated if is_whole else outdated.where(tasks.c.state != State.SUCCEEDED.value))
    anew = {"state": State.WAITING_ITS_TURN.value, "ended_at": None, "is_overdue": False, "run_times": _c.run_times + 1}
    connection.execute(instances.update().where(_c.id == id).values(anew))


def _all_in(project: Project) -> Select[Any]:
    query = select(instances, triggers.c.plan, triggers.c.user_id, users.c.name.label("starter"))
    return query.join_from(instances, triggers).join(users).where(_c.project_id == project.code)


def _instance_in(connection: Connection, project: Project, id: int) -> Instance:
    if row := connection.execute(_all_in(project).where(has_code(_c.id, id))).first():
        return _instance(connection, project, row)
    raise CodedError(Status.NO_INSTANCE, f"there is no workflow instance {id}", f"工作流实例 {id} 不存在")


def _instance(connection: Connection, project: Project, row: Row[Any]) -> Instance:
    plan = plan_in(row.plan, vault_of(connection))
    about = row.workflow_id, State(row.state), plan, row.user_id, row.starter, row.run_times
    times = moment(row.business_time), moment(row.started_at), row.ended_at and moment(row.ended_at)
    return Instance(row.id, row.name, project, *about, *times)
