"""Moves one instance on, as far as it can go now, in one transaction."""

from typing import Any, Self

from sqlalchemy import Connection, Row, select

from dq_task.errors import InputError
from dq_task.server.access.principal import Principal
from dq_task.server.faults import explained
from dq_task.server.refusals import RefusalError, TooManyError
from dq_task.server.running.orders import Order, RunOptions
from dq_task.server.running.runs import Run, Runs, RunState
from dq_task.server.schedules.notices import Notice, post
from dq_task.server.values import moment, stamp
from dq_task.server.vault import vault_of
from dq_task.server.workflows.graph import Node
from dq_task.server.workflows.news import notice_of
from dq_task.server.workflows.plans import ORIGIN, State, plan_in
from dq_task.server.workflows.projects import owner_of
from dq_task.store.rows import insert_one, microseconds
from dq_task.store.server_tables.accounts import users
from dq_task.store.server_tables.workflows import instances, projects, tasks, triggers
from dq_task.text import Phrase

_MINUTE = 60 * 10**6
_INSTANCE = (
    select(instances, triggers.c.plan, projects.c.owner_id)
    .add_columns(projects.c.name.label("project_name"), users.c.name.label("owner_name"))
    .join_from(instances, triggers)
    .join(projects, projects.c.id == instances.c.project_id)
    .join(users, users.c.id == projects.c.owner_id)
)


class OvertakenError(Exception):
    """Another server, or a user, has changed the instance since this step read it."""


class Step:
    """It only reads, until there is something to do. Its first write claims the instance's revision."""

    def __init__(self, connection: Connection, runs: Runs, id: int) -> None:
        instance = connection.execute(_INSTANCE.where(instances.c.id == id, instances.c.ended_at.is_(None))).first()
        if instance is None:
            raise OvertakenError
        self._connection, self._runs, self._now = connection, runs, microseconds()
        self._instance, self._plan = instance, plan_in(instance.plan, vault_of(connection))
        self._nodes = {node.code: node for node in self._plan.graph.in_order()}
        self.owner_in_name = Principal(instance.owner_id, instance.owner_name, is_admin=False)
        self.has_written = False
        self.unwanted_runs: list[int] = []
        """To be cancelled once this step is committed."""
        self.good_news: Notice | None = None

    def take(self) -> Self:
        if self._instance.state == State.WAITING_ITS_TURN:
            self._change_instance(state=State.RUNNING.value, started_at=self._now)
        elif not self._instance.is_overdue and self._is_past(self._instance.started_at, self._plan.settings.timeout):
            self._change_instance(is_overdue=True)
            self._warn(Phrase("the workflow has passed its timeout", "工作流已超时"))
        queued = [task for task in self._open_tasks() if task.queued_id]
        runs = self._runs.states_of(self._connection, [task.queued_id for task in queued])
        for task in queued:
            self._follow(task, runs.get(task.queued_id))
        is_ending_early = self._plan.manner.failure_strategy == "END" and self._failed()
        if self._instance.state == State.STOPPING or is_ending_early:
            self._kill_the_rest()
        else:
            self._add_ready_tasks()
            self._enqueue_due_tasks()
        # Only a step that found nothing to do has seen all that the last one made ready.
        if not self.has_written and not self._open_tasks():
            self._finish()
        return self

    def _follow(self, task: Row[Any], run: Run | None) -> None:
        node = self._nodes[task.code]
        if run is None:
            self._fail(task, "its run is no longer on record")
        elif run.is_over:
            self._change(task, run_id=run.run_id, started_at=stamp(run.started_at or run.queued_at))
            if run.exit_status == 0:
                self._end(task, State.SUCCEEDED)
            elif run.state is RunState.CANCELLED and not self._is_to_be_cut_off(task):
                self._end(task, State.KILLED)
            else:
                self._fail(task, "it passed its timeout" if run.state is RunState.CANCELLED else run.error or "")
        elif run.started_at and task.state != State.RUNNING:
            self._change(task, state=State.RUNNING.value, started_at=stamp(run.started_at))
        elif self._is_to_be_cut_off(task):
            self.unwanted_runs.append(run.id)
        elif node.timeout_flag == "OPEN" and not task.is_overdue and self._is_past(task.started_at, node.timeout):
            self._change(task, is_overdue=True)
            if "WARN" in node.timeout_notify_strategy:
                self._warn(Phrase("a node has passed its timeout", "节点已超时"), node.name)

    def _kill_the_rest(self) -> None:
        for task in self._open_tasks():
            if task.queued_id:
                self.unwanted_runs.append(task.queued_id)
            else:
                self._end(task, State.KILLED)

    def _add_ready_tasks(self) -> None:
        states, passed = {task.code: task.state for task in self._tasks()}, set[int]()
        for code, node in self._nodes.items():
            if not passed.issuperset(self._plan.graph.upstream[code]):
                continue
            if node.flag == "NO" or states.get(code) == State.SUCCEEDED:
                passed.add(code)
            elif code not in states:
                self._add_task(node, 0, 0 if self._plan.is_dry_run else node.delay_time)

    def _enqueue_due_tasks(self) -> None:
        for task in self._open_tasks():
            if task.queued_id or task.due_at > self._now:
                continue
            if self._plan.is_dry_run:
                self._end(task, State.SUCCEEDED, "this was a dry run, so nothing was checked")
                continue
            had_written = self.has_written
            self._change_instance()
            try:
                owner = owner_of(self._connection, self._instance.owner_id)
                queued_id = self._runs.enqueue(self._connection, owner, self._order(task))
                self._change(task, state=State.SUBMITTED.value, queued_id=queued_id)
            except TooManyError:
                self.has_written = had_written  # so that it waits for room, and does not spin
                return
            except (RefusalError, InputError) as error:
                self._fail(task, explained(error)[1].english)

    def _finish(self) -> None:
        failed, told_of = self._failed(), self._plan.manner.warning_type
        state = State.FAILED if failed else State.SUCCEEDED
        is_cut_short = not failed and any(task.state == State.KILLED for task in self._tasks())
        state = State.STOPPED if is_cut_short or self._instance.state == State.STOPPING else state
        self._change_instance(state=state.value, ended_at=self._now)
        if state is State.FAILED and told_of in ("FAILURE", "ALL"):
            self._warn(Phrase("the workflow failed", "工作流运行失败"), ", ".join(failed))
        if state is State.SUCCEEDED and told_of in ("SUCCESS", "ALL") and not self._plan.is_dry_run:
            self.good_news = notice_of(self._instance, self._plan, Phrase("the workflow succeeded", "工作流运行成功"))

    def _order(self, task: Row[Any]) -> Order:
        node, instance = self._nodes[task.code], self._instance
        built_in = {
            "system.task.instance.id": task.id,
            "system.task.definition.name": node.name,
            "system.task.definition.code": node.code,
            "system.workflow.instance.id": instance.id,
            "system.workflow.definition.name": self._plan.settings.name,
            "system.workflow.definition.code": instance.workflow_id,
            "system.project.name": instance.project_name,
            "system.project.code": instance.project_id,
        }
        parameters = node.unshadowed(built_in | self._plan.settings.parameters) | self._plan.start_parameters
        options = RunOptions(
            p=[f"{name}={value}" for name, value in parameters.items()],
            time=moment(instance.business_time).isoformat(),
            workflow_id=str(instance.workflow_id),
            workflow_instance_id=str(instance.id),
            task_instance_id=str(task.id),
        )
        return Order(node.document(self._plan.alert_group), node.name, options=options, origin=f"{ORIGIN}{instance.id}")

    def _tasks(self) -> list[Row[Any]]:
        query = select(tasks).where(tasks.c.instance_id == self._instance.id, tasks.c.is_current)
        return list(self._connection.execute(query.order_by(tasks.c.id)))

    def _open_tasks(self) -> list[Row[Any]]:
        return [task for task in self._tasks() if task.ended_at is None]

    def _failed(self) -> list[str]:
        return [task.name for task in self._tasks() if task.state == State.FAILED]

    def _is_past(self, start: int | None, minutes: int) -> bool:
        return bool(start and minutes and self._now > start + minutes * _MINUTE)

    def _is_to_be_cut_off(self, task: Row[Any]) -> bool:
        return bool(task.is_overdue) and "FAILED" in self._nodes[task.code].timeout_notify_strategy

    def _add_task(self, node: Node, retry: int, minutes: int) -> None:
        self._change_instance()
        row = {"instance_id": self._instance.id, "code": node.code, "name": node.name, "retry": retry, "note": ""}
        row |= {"state": (State.DELAYED if minutes else State.SUBMITTED).value, "due_at": self._now + minutes * _MINUTE}
        insert_one(self._connection, tasks, row | {"is_current": True, "is_overdue": False})

    def _fail(self, task: Row[Any], note: str) -> None:
        self._end(task, State.FAILED, note)
        if task.retry < (node := self._nodes[task.code]).fail_retry_times:
            self._change(task, is_current=False)
            self._add_task(node, task.retry + 1, node.fail_retry_interval)

    def _end(self, task: Row[Any], state: State, note: str = "") -> None:
        self._change(task, state=state.value, note=note, ended_at=self._now)

    def _warn(self, event: Phrase, details: str = "") -> None:
        post(self._connection, notice_of(self._instance, self._plan, event, details))

    def _change(self, task: Row[Any], **values: object) -> None:
        self._change_instance()
        self._connection.execute(tasks.update().where(tasks.c.id == task.id).values(values))

    def _change_instance(self, **values: object) -> None:
        own, revision = instances.update().where(instances.c.id == self._instance.id), self._instance.revision
        claim = own.where(instances.c.revision == revision).values(revision=revision + 1)
        if not self.has_written and not self._connection.execute(claim).rowcount:
            raise OvertakenError
        self.has_written = True
        if values:
            self._connection.execute(own.values(values))
