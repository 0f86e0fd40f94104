"""Each try at a node, which DolphinScheduler calls a task instance, and its log."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, false, select

from dq_task.server.access.principal import Principal
from dq_task.server.refusals import ConflictError, ForbiddenError, NotFoundError
from dq_task.server.running.runs import LogLine, Runs
from dq_task.server.site import Site
from dq_task.server.values import Id, moment
from dq_task.server.workflows.codes import CodedError, Status
from dq_task.server.workflows.fields import Code
from dq_task.server.workflows.graph import Node
from dq_task.server.workflows.listing import DatedSearch, Listing, given
from dq_task.server.workflows.plans import Plan, State, plan_in
from dq_task.server.workflows.projects import has_code, project_of
from dq_task.store.server_tables.accounts import users
from dq_task.store.server_tables.workflows import instances, projects, tasks, triggers, workflows

_TASKS = (
    select(tasks, triggers.c.plan, instances.c.project_id, instances.c.name.label("instance_name"))
    .add_columns(users.c.name.label("starter"))
    .join_from(tasks, instances)
    .join(triggers, triggers.c.id == instances.c.trigger_id)
    .join(users, users.c.id == triggers.c.user_id)
    .join(workflows, workflows.c.id == instances.c.workflow_id)
)


@dataclass(frozen=True)
class Task:
    id: int
    node: Node
    plan: Plan
    project_code: int
    instance_id: int
    instance_name: str
    starter_name: str
    state: State
    retry: int
    is_current: bool
    """No retry or repeat has taken its place."""
    due_at: datetime
    started_at: datetime | None
    ended_at: datetime | None


class TaskSearch(DatedSearch):
    process_instance_id: Id = 0
    process_instance_name: str = ""
    process_definition_name: str = ""
    task_name: str | None = None
    task_code: Code | None = None
    executor_name: str | None = None
    state_type: str | None = None
    task_execute_type: str = "BATCH"


def list_tasks(site: Site, who: Principal, project_code: int, search: TaskSearch) -> Listing[Task]:
    query = _TASKS.order_by(tasks.c.id.desc()).where(
        instances.c.project_id == project_code,
        search.finds_in(tasks.c.name),
        instances.c.name.icontains(search.process_instance_name, autoescape=True),
        workflows.c.name.icontains(search.process_definition_name, autoescape=True),
        *search.period(tasks.c.started_at, site.file_config().timezone),
        *given((instances.c.id, search.process_instance_id or None), (users.c.name, search.executor_name)),
        *given((tasks.c.name, search.task_name), (tasks.c.code, search.task_code), (tasks.c.state, search.state_type)),
    )

    def read(connection: Connection) -> Listing[Task]:
        project_of(connection, who, project_code)
        wanted = query if search.task_execute_type == "BATCH" else query.where(false())
        return search.read(connection, wanted, lambda row: _task(row, plan_in(row.plan, site.vault)))

    return site.transact(read)


def read_log(site: Site, runs: Runs, who: Principal, id: int) -> list[LogLine]:
    """Its run's log and verdict, for as long as the queue keeps them, and then how it ended."""
    query = select(tasks, projects.c.owner_id).join_from(tasks, instances).join(projects)
    task = site.transact(lambda connection: connection.execute(query.where(has_code(tasks.c.id, id))).first())
    if not task or not who.may_manage(task.owner_id):
        raise CodedError(Status.NO_TASK_INSTANCE, f"there is no task instance {id}", f"任务实例 {id} 不存在")
    lines: list[LogLine] = []
    closing: list[str] = []
    with suppress(NotFoundError, ConflictError, ForbiddenError):
        lines += runs.log(who, task.queued_id or 0)
        checks = json.loads(runs.answer(who, task.queued_id).json).get("checks", ())
        closing += [f"{check['outcome']}: {check['message']}" for check in checks]
    closing += [*task.note.splitlines(), f"{task.name} ended in the state {task.state}"]
    return lines + [LogLine(moment(task.ended_at), text) for text in closing if task.ended_at]


def _task(row: Row[Any], plan: Plan) -> Task:
    node = next(node for node in plan.graph.nodes if node.code == row.code)
    instance = row.project_id, row.instance_id, row.instance_name, row.starter
    times = moment(row.due_at), row.started_at and moment(row.started_at), row.ended_at and moment(row.ended_at)
    return Task(row.id, node, plan, *instance, State(row.state), row.retry, row.is_current, *times)
