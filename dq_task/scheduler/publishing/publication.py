"""Brings the scheduler from what it has to what is asked, and back online if that fails half way."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from dq_task.errors import InputError
from dq_task.scheduler.publishing import documents
from dq_task.scheduler.publishing.api import Record, RefusalError, SchedulerError
from dq_task.scheduler.publishing.project import Project, Saved, is_online
from dq_task.scheduler.publishing.workflow import Workflow

_START_IS_PAST = 80004

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Publication:
    project: Project
    workflow: Workflow
    saved: Saved | None
    schedule: Record | None
    """Like `saved`, as it was before any change."""

    @property
    def steps(self) -> list[str]:
        """In words. With none, all is as asked."""
        steps = self._workflow_changes(self.saved)
        if not (self.saved and is_online(self.saved.definition)):
            steps.append("put the workflow online")
        steps += self._schedule_changes(self.schedule)
        if self.workflow.cron and not is_online(self.schedule):
            steps.append("put the schedule online")
        return steps

    @property
    def notes(self) -> list[str]:
        if self.schedule and not self.workflow.cron:
            if is_online(self.schedule):
                return [f"It keeps its schedule, {self.schedule['crontab']} ({self.schedule['timezoneId']})."]
            return ["Its schedule is offline, and stays so. --cron puts it online."]
        if self.workflow.cron:
            return []
        notes = ["It has no schedule. --cron gives it one."]
        if self.workflow.settings.tenant and self.project.release != "3.1":
            notes.append("--tenant has no effect: since 3.2 the tenant belongs to a schedule or to a start by hand.")
        return notes

    def carry_out(self) -> int:
        """Gives the workflow's code."""
        with self._restoring():
            code = self.saved.code if self.saved and not self._workflow_changes(self.saved) else self._save_workflow()
            self.project.set_workflow_online(code, True)
            if self._schedule_changes(self.schedule):
                self._save_schedule(code)
            if self.workflow.cron or is_online(self.schedule):
                self.project.set_schedule_online(code, True)
        return code

    def _workflow_changes(self, saved: Saved | None) -> list[str]:
        if saved is None:
            return ["create the workflow", *(f"add the node {node}" for node in self.workflow.files)]
        return documents.workflow_changes(self.workflow, self.project.release, saved)

    def _schedule_changes(self, schedule: Record | None) -> list[str]:
        if schedule is None:
            return [f"create the schedule {self.workflow.cron} ({self.workflow.timezone})"] * bool(self.workflow.cron)
        return documents.schedule_changes(self.workflow, self.project.release, schedule)

    def _save_workflow(self) -> int:
        project, name = self.project, self.workflow.name
        known = [task["name"] for task in self.saved.tasks] if self.saved else []
        added = [node for node in self.workflow.files if node not in known]
        codes = dict(zip(added, project.new_task_codes(len(added)), strict=True))
        document = documents.workflow_document(self.workflow, project.release, self.saved, codes)
        code = self.saved.code if self.saved else None
        if code is not None:
            project.set_workflow_online(code, False)
        project.save_workflow(code, document, lambda: not self._workflow_changes(project.workflow(name)))
        saved = project.workflow(name)
        if saved is None:
            raise SchedulerError(f"the scheduler accepted the workflow {name}, but does not list it")
        return saved.code

    def _save_schedule(self, code: int) -> None:
        def save(delay: timedelta) -> None:
            self.project.save_schedule(
                code,
                self.schedule["id"] if self.schedule else None,
                documents.schedule_document(self.workflow, self.project, self.schedule, delay),
                lambda: not self._schedule_changes(self.project.schedule(code)),
            )

        if self.schedule:
            self.project.set_schedule_online(code, False)
        try:
            save(timedelta())
        except RefusalError as error:
            if error.code != _START_IS_PAST:
                raise
            save(timedelta(minutes=1))  # a few releases take only a start that is still to come

    @contextmanager
    def _restoring(self) -> Iterator[None]:
        """A gate that is left offline checks nothing, and tells nobody."""
        try:
            yield
        except BaseException:
            if self.saved and is_online(self.saved.definition):
                self._restore(self.saved.code)
            raise

    def _restore(self, code: int) -> None:
        what = f"the workflow {self.workflow.name}{' with its schedule' * is_online(self.schedule)}"
        _log.warning("the update stopped; making sure that %s is online", what)
        try:
            self.project.set_workflow_online(code, True)
            if is_online(self.schedule):
                self.project.set_schedule_online(code, True)
        except SchedulerError as error:
            _log.error("%s MAY BE OFFLINE: put it online in the scheduler. %s", what, error)
        else:
            _log.warning("%s is online", what)


def plan_publication(project: Project, workflow: Workflow, overwrite: bool) -> Publication:
    """Only reads."""
    saved = project.workflow(workflow.name)
    if saved and not overwrite and (foreign := documents.foreign_nodes(saved)):
        raise InputError(
            f"the workflow {workflow.name} has nodes that dq publish did not make: {', '.join(foreign)}. "
            "Choose another --name, or replace them with --overwrite"
        )
    return Publication(project, workflow, saved, project.schedule(saved.code) if saved else None)
