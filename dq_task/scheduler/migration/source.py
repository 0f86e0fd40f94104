"""All that is to be migrated, from exports, from the scheduler's database, or from both."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from dq_application.errors import nearest
from dq_task.errors import InputError
from dq_task.scheduler.migration.scheduler_database import SchedulerDatabase
from dq_task.scheduler.migration.workflows import Json, Workflow, read_export


@dataclass(frozen=True)
class Source:
    workflows: list[Workflow]
    project_names: dict[int, str]
    project_parameters: dict[int, dict[str, str]] = field(default_factory=dict)
    alert_group_names: dict[int, str] = field(default_factory=dict)
    loose_tasks: list[Json] = field(default_factory=list)
    """DATA_QUALITY tasks that are in no workflow."""

    def alert_group_of(self, workflow: Workflow) -> str:
        id = workflow.alert_group_id
        return self.alert_group_names.get(id, f"number {id}") if id else ""


def read_source(exports: Sequence[str], scheduler: SchedulerDatabase | None, project: str | None) -> Source:
    """Exports, where there are any, decide which workflows are migrated."""
    exported = _each_once([workflow for path in exports for workflow in read_export(path)])
    names = {workflow.project_code: str(workflow.definition.get("projectName") or "") for workflow in exported}
    if scheduler:
        known = scheduler.project_names()
        names = {code: known.get(code, name) for code, name in names.items()} if exports else known
    codes = set(names) if project is None else _codes_of(project, names)
    workflows = [workflow for workflow in exported if workflow.project_code in codes]
    if scheduler is None:
        return Source(workflows, names)
    tasks = [] if exports else scheduler.quality_tasks(codes)
    workflows += scheduler.workflows_with([task["code"] for task in tasks])
    placed = {task["code"] for workflow in workflows for task in workflow.tasks}
    parameters = {code: scheduler.project_parameters(code) for code in {item.project_code for item in workflows}}
    loose = [task for task in tasks if task["code"] not in placed]
    return Source(workflows, names, parameters, scheduler.alert_group_names(), loose)


def _each_once(workflows: list[Workflow]) -> list[Workflow]:
    by_code: dict[int, Workflow] = {}
    for workflow in workflows:
        if by_code.setdefault(workflow.code, workflow) != workflow:
            raise InputError(f"the exports hold two different versions of the workflow {workflow.name}: give only one")
    return list(by_code.values())


def _codes_of(project: str, names: dict[int, str]) -> set[int]:
    codes = {code for code, name in names.items() if project in (name, str(code))}
    if not codes:
        choices = [name or str(code) for code, name in names.items()]
        raise InputError(f"--project: there is none named {project}.{nearest(project, choices)}")
    return codes
