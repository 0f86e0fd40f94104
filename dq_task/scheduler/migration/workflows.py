"""A workflow as DolphinScheduler exports it, under the names that its import expects from 3.3 on."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dq_task.errors import InputError

Json = dict[str, Any]

DATA_QUALITY = "DATA_QUALITY"


@dataclass(frozen=True)
class Workflow:
    document: Json

    @classmethod
    def of(cls, exported: Json) -> Workflow:
        """Makes the changes that the scheduler's own upgrade to 3.3 makes."""
        document = _renamed(exported)
        definition, schedule = _renamed(document["workflowDefinition"]), document.get("schedule")
        if schedule and definition.get("tenantCode"):  # up to 3.1 the tenant was the workflow's
            schedule = {"tenantCode": definition["tenantCode"], **schedule}
        parts = {
            "workflowDefinition": definition,
            "workflowTaskRelationList": [_renamed(relation) for relation in document["workflowTaskRelationList"]],
            "taskDefinitionList": [_upgraded(task) for task in document["taskDefinitionList"]],
            "schedule": schedule and _renamed(schedule),
        }
        return cls(document | parts)

    @property
    def definition(self) -> Json:
        definition: Json = self.document["workflowDefinition"]
        return definition

    @property
    def name(self) -> str:
        return str(self.definition["name"])

    @property
    def code(self) -> int:
        return int(self.definition["code"])

    @property
    def project_code(self) -> int:
        return int(self.definition.get("projectCode") or 0)

    @property
    def schedule(self) -> Json:
        return self.document["schedule"] or {}

    @property
    def tasks(self) -> list[Json]:
        tasks: list[Json] = self.document["taskDefinitionList"]
        return tasks

    @property
    def quality_tasks(self) -> list[Json]:
        return [task for task in self.tasks if task["taskType"] == DATA_QUALITY]

    @property
    def alert_group_id(self) -> int:
        return int(self.schedule.get("warningGroupId") or self.definition.get("warningGroupId") or 0)

    @property
    def tenant(self) -> str:
        return str(self.schedule.get("tenantCode") or self.definition.get("tenantCode") or "")

    @property
    def global_parameters(self) -> dict[str, str]:
        return parameter_values(self.definition.get("globalParams"))

    def with_tasks(self, replacements: dict[int, Json]) -> Json:
        return self.document | {"taskDefinitionList": [replacements.get(task["code"], task) for task in self.tasks]}


def read_export(path: str) -> list[Workflow]:
    try:
        exported = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"{path}: the file cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: this is not valid JSON: {error}") from None
    if isinstance(exported, dict):
        exported = exported.get("data", exported)  # an answer of the REST API, saved whole
    try:
        workflows = [Workflow.of(item) for item in (exported if isinstance(exported, list) else [exported])]
        for workflow in workflows:
            _ = workflow.name, workflow.code, workflow.project_code, workflow.alert_group_id
    except KeyError, TypeError, ValueError, OverflowError, AttributeError:
        raise InputError(
            f"{path}: this is not an export of workflows, each of which has a processDefinition, "
            "a processTaskRelationList and a taskDefinitionList"
        ) from None
    for workflow in workflows:
        by_code: dict[int, Json] = {}
        if any(by_code.setdefault(task["code"], task) != task for task in workflow.quality_tasks):
            raise InputError(f"{path}: two different checks in the workflow {workflow.name} have the same code")
    return workflows


def unpacked(value: Any) -> Any:
    """The scheduler keeps much of its JSON as text inside other JSON."""
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    return value


def task_params(task: Json) -> Json:
    params = unpacked(task.get("taskParams"))
    return params if isinstance(params, dict) else {}


def objects(items: Any) -> list[Json]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def parameter_list(given: Any) -> list[Json]:
    return [item for item in objects(unpacked(given)) if item.get("prop") and isinstance(item["prop"], str | int)]


def parameter_values(given: Any, direction: str | None = None) -> dict[str, str]:
    return {
        str(item["prop"]): "" if item.get("value") is None else str(item["value"])
        for item in parameter_list(given)
        if direction in (None, item.get("direct") or "IN")
    }


def _renamed(entity: Json) -> Json:
    return {
        f"workflow{key.removeprefix('process')}" if key.startswith("process") else key: value
        for key, value in entity.items()
    }


def _upgraded(task: Json) -> Json:
    task = task | {"code": int(task["code"]), "name": str(task["name"])}
    task.setdefault("taskExecuteType", "BATCH")  # 3.0 has only that kind
    if task["taskType"] in ("SUB_PROCESS", "DYNAMIC") and task_params(task):
        task["taskType"] = task["taskType"].replace("PROCESS", "WORKFLOW")
        task["taskParams"] = _renamed(task_params(task))
    return task
