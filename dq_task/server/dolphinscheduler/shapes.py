"""Workflows, nodes and schedules as DolphinScheduler writes them."""

import json
from zoneinfo import ZoneInfo

from dq_task.server.dolphinscheduler.calls import Call, Json, in_both_spellings
from dq_task.server.workflows.fields import TIME_FORMAT
from dq_task.server.workflows.graph import Node, Settings
from dq_task.server.workflows.projects import Project
from dq_task.server.workflows.saved import SavedNode, Workflow
from dq_task.server.workflows.scheduling import manner_of


def settings_json(settings: Settings) -> Json:
    values = settings.model_dump(by_alias=True)
    return values | {
        "globalParams": json.dumps(values["globalParams"], ensure_ascii=False),
        "globalParamList": values["globalParams"],
        "globalParamMap": settings.parameters,
    }


def workflow_json(call: Call, workflow: Workflow) -> Json:
    schedule = schedule_json(call, workflow)
    return settings_json(workflow.settings) | {
        **_belonging(call, workflow),
        "id": workflow.code,
        "code": workflow.code,
        "version": workflow.version,
        "flag": "YES",
        "releaseState": _release_state(workflow.is_online),
        "scheduleReleaseState": schedule and schedule["releaseState"],
        "schedule": schedule,
    }


def node_json(call: Call, saved: SavedNode) -> Json:
    return saved.node.model_dump(by_alias=True) | _belonging(call, saved) | {"id": saved.id, "version": saved.version}


def dag_json(workflow: Json, nodes: list[Json], upstream: dict[int, list[int]]) -> Json:
    versions = {node["code"]: node["version"] for node in nodes} | {0: 0}
    shared = {
        "projectCode": workflow["projectCode"],
        "processDefinitionCode": workflow["code"],
        "processDefinitionVersion": workflow["version"],
        "name": "",
        "conditionType": "NONE",
        "conditionParams": {},
    }
    relations = [
        in_both_spellings(shared)
        | {"preTaskCode": pre, "preTaskVersion": versions[pre], "postTaskCode": post, "postTaskVersion": versions[post]}
        for post, before in upstream.items()
        for pre in before or [0]
    ]
    parts = {"processDefinition": workflow, "processTaskRelationList": relations, "taskDefinitionList": nodes}
    return in_both_spellings(parts)


def saved_dag_json(call: Call, workflow: Workflow, nodes: list[SavedNode]) -> Json:
    upstream = {each.node.code: each.upstream for each in nodes}
    return dag_json(workflow_json(call, workflow), [node_json(call, each) for each in nodes], upstream)


def planned_node_json(node: Node, version: int, project: Project) -> Json:
    return node.model_dump(by_alias=True) | {"projectCode": project.code, "version": version}


def schedule_json(call: Call, workflow: Workflow) -> Json | None:
    if not (schedule := workflow.schedule):
        return None
    zone = ZoneInfo(schedule.time_zone)
    start, end = (
        time and time.astimezone(zone).strftime(TIME_FORMAT) for time in (schedule.starts_at, schedule.ends_at)
    )
    values = {
        "id": schedule.id,
        "processDefinitionCode": workflow.code,
        "processDefinitionName": workflow.name,
        "projectName": workflow.project.name,
        "definitionDescription": workflow.settings.description,
        "crontab": schedule.cron,
        "timezoneId": schedule.time_zone,
        "startTime": start,
        "endTime": end,
        "releaseState": _release_state(schedule.is_enabled),
        "userId": schedule.user_id,
        "userName": schedule.owner,
        "createTime": call.time(schedule.created_at),
        "updateTime": call.time(schedule.changed_at),
    }
    return in_both_spellings(values | manner_of(schedule).model_dump(by_alias=True))


def _belonging(call: Call, part: Workflow | SavedNode) -> Json:
    return {
        "projectCode": part.project.code,
        "projectName": part.project.name,
        "userId": part.project.owner_id,
        "userName": part.project.owner_name,
        "createTime": call.time(part.created_at),
        "updateTime": call.time(part.updated_at),
    }


def _release_state(is_online: bool) -> str:
    return "ONLINE" if is_online else "OFFLINE"
