"""What to send for a workflow and its schedule, and how that differs from what is there.

The scheduler resets whatever an update leaves out, so each document starts from the saved one.
"""

import json
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from dq_task.scheduler.publishing.api import Record
from dq_task.scheduler.publishing.project import Project, Saved
from dq_task.scheduler.publishing.workflow import Workflow

_MARK = "Made by dq publish."
_NEW_WORKFLOW = {"description": _MARK, "timeout": 0, "executionType": "PARALLEL", "tenantCode": "default"}
_NEW_TASK = {
    "version": 1,
    "description": "",
    "taskPriority": "MEDIUM",
    "workerGroup": "default",
    "environmentCode": -1,
    "failRetryTimes": 0,
    "failRetryInterval": 1,
    "delayTime": 0,
    "timeoutFlag": "CLOSE",
    "timeoutNotifyStrategy": None,
    "timeout": 0,
    "taskGroupId": 0,
    "taskGroupPriority": 0,
    "cpuQuota": -1,
    "memoryMax": -1,
    "taskExecuteType": "BATCH",
}
_NEW_RELATION = {
    "name": "",
    "preTaskCode": 0,
    "preTaskVersion": 0,
    "postTaskCode": 0,
    "postTaskVersion": 1,
    "conditionType": "NONE",
    "conditionParams": {},
}
# Under END, the first file that blocks would kill the other files' nodes.
_NEW_SCHEDULE = {
    "failureStrategy": "CONTINUE",
    "warningType": "NONE",
    "warningGroupId": 0,
    "workerGroup": "default",
    "tenantCode": "default",
    "environmentCode": -1,
}
_LIFETIME = timedelta(days=36_500)
_LEFT, _TOP, _ROW = 200, 100, 100


def foreign_nodes(saved: Saved) -> list[str]:
    return [task["name"] for task in saved.tasks if not _is_ours(task)]


def workflow_document(workflow: Workflow, release: str, saved: Saved | None, new_codes: Mapping[str, int]) -> Record:
    saved = saved or Saved({}, [], [])
    old_tasks = {task["name"]: task for task in saved.tasks}
    tasks = [
        _task(workflow, node, release, old_tasks.get(node) or {"code": new_codes[node]}) for node in workflow.files
    ]
    codes = [task["code"] for task in tasks]
    parameters = _by("prop", saved.definition.get("globalParams"))
    for name, value in workflow.parameters.items():
        parameters[name] = {"prop": name, "direct": "IN", "type": "VARCHAR", **parameters.get(name, {}), "value": value}
    return {
        **_kept(_NEW_WORKFLOW, saved.definition),
        **_given(tenantCode=workflow.settings.tenant),
        "name": workflow.name,
        "globalParams": list(parameters.values()),
        "taskDefinitionJson": tasks,
        "taskRelationJson": _relations(codes, saved.relations),
        "locations": _locations(codes, _by("taskCode", saved.definition.get("locations"))),
    }


def workflow_changes(workflow: Workflow, release: str, saved: Saved) -> list[str]:
    old_tasks = {task["name"]: task for task in saved.tasks}
    changes = [f"add the node {node}" for node in workflow.files if node not in old_tasks]
    for node, task in old_tasks.items():
        if node not in workflow.files:
            changes.append(f"remove the node {node}")
            continue
        changes += [f"{change} in the node {node}" for change in _changes(_task_fields(workflow, release), task)]
        if not _is_ours(task) or _changes(workflow.task_params(node, release), _parsed(task["taskParams"])):
            changes.append(f"rewrite the script of the node {node}")
    values = {name: item.get("value") for name, item in _by("prop", saved.definition.get("globalParams")).items()}
    changes += [f"set the parameter {name}" for name, value in workflow.parameters.items() if values.get(name) != value]
    if release == "3.1":  # later, the tenant is the schedule's
        changes += _changes(_given(tenantCode=workflow.settings.tenant), _kept(_NEW_WORKFLOW, saved.definition))
    return changes


def schedule_document(workflow: Workflow, project: Project, saved: Record | None, delay: timedelta) -> Record:
    """A new cron holds from now on, plus `delay`, and until the saved end if that is still to come."""
    saved = saved or {}
    timing = {key: saved.get(key, "") for key in ("startTime", "endTime", "crontab", "timezoneId")} | _timing(workflow)
    timing |= _given(missedFirePolicy=saved.get("missedFirePolicy"))  # only the newest releases have one
    if workflow.cron or delay:
        timing["startTime"] = _wall_time(workflow, delay)
    if workflow.cron and timing["endTime"] <= timing["startTime"]:
        timing["endTime"] = _wall_time(workflow, _LIFETIME)
    settings = _kept({**_NEW_SCHEDULE, f"{project.word}InstancePriority": "MEDIUM"}, saved)
    return {**settings, **_schedule_fields(workflow, project.release), "schedule": timing}


def schedule_changes(workflow: Workflow, release: str, saved: Record) -> list[str]:
    wanted = _timing(workflow) | _schedule_fields(workflow, release)
    changes = [f"{change} in the schedule" for change in _changes(wanted, saved | _kept(_NEW_SCHEDULE, saved))]
    if workflow.cron and saved["endTime"] <= _wall_time(workflow, timedelta()):
        changes.append(f"renew the schedule, which ended at {saved['endTime']}")
    return changes


def _wall_time(workflow: Workflow, from_now: timedelta) -> str:
    return f"{datetime.now(ZoneInfo(workflow.timezone)) + from_now:%Y-%m-%d %H:%M:%S}"


def _is_ours(task: Record) -> bool:
    return _MARK in (task.get("description") or "")


def _task(workflow: Workflow, node: str, release: str, saved: Record) -> Record:
    task = _kept(_NEW_TASK, saved) | _task_fields(workflow, release)
    if not _is_ours(task):
        task["description"] = f"{_MARK} {task['description']}".strip()
    return {**task, "code": saved["code"], "name": node, "taskParams": workflow.task_params(node, release)}


def _task_fields(workflow: Workflow, release: str) -> Record:
    settings = workflow.settings
    return _given(
        taskType="SHELL",
        flag="YES",
        isCache="NO" if release == "3.2" else None,  # a gate must look at the data each time
        workerGroup=settings.worker_group,
        environmentCode=settings.environment,
        failRetryTimes=settings.retries,
        failRetryInterval=settings.retry_minutes,
    )


def _schedule_fields(workflow: Workflow, release: str) -> Record:
    settings = workflow.settings
    tenant = None if release == "3.1" else settings.tenant
    return _given(workerGroup=settings.worker_group, environmentCode=settings.environment, tenantCode=tenant)


def _timing(workflow: Workflow) -> Record:
    return {"crontab": workflow.cron, "timezoneId": workflow.timezone} if workflow.cron else {}


def _relations(codes: list[int], saved: list[Record]) -> list[Record]:
    """Nodes run side by side, unless someone has drawn a line between two of them."""
    lines = [_kept(_NEW_RELATION, line) for line in saved if {line["preTaskCode"], line["postTaskCode"]} <= set(codes)]
    followers = {line["postTaskCode"] for line in lines}
    return lines + [_NEW_RELATION | {"postTaskCode": code} for code in codes if code not in followers]


def _locations(codes: list[int], saved: Mapping[Any, Record]) -> list[Record]:
    places = [saved[code] for code in codes if code in saved]
    top = max((place["y"] + _ROW for place in places), default=_TOP)
    new = (code for code in codes if code not in saved)
    return places + [{"taskCode": code, "x": _LEFT, "y": top + row * _ROW} for row, code in enumerate(new)]


def _changes(wanted: Record, saved: Record) -> list[str]:
    return [
        f"change {key} from {saved.get(key)} to {value}" for key, value in wanted.items() if saved.get(key) != value
    ]


def _kept(defaults: Record, saved: Record) -> Record:
    return {key: default if saved.get(key) is None else saved[key] for key, default in defaults.items()}


def _given(**fields: object) -> Record:
    return {key: value for key, value in fields.items() if value is not None}


def _by(key: str, items: Any) -> dict[Any, Record]:
    return {item[key]: item for item in _parsed(items or []) or []}


def _parsed(value: Any) -> Any:
    """Some of the scheduler's JSON comes as text inside its JSON."""
    return json.loads(value) if isinstance(value, str) else value
