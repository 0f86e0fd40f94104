"""Starting workflows, and the state of their instances and tasks."""

from datetime import UTC, datetime
from functools import partial

from dq_task.server.dolphinscheduler.calls import PROJECT, Call, Calls, Json, in_both_spellings, page
from dq_task.server.dolphinscheduler.shapes import dag_json, planned_node_json, settings_json
from dq_task.server.values import LARGEST_ID, Id
from dq_task.server.workflows import instances, starting, tasks
from dq_task.server.workflows.fields import Code, Fields
from dq_task.server.workflows.instances import Command, Instance, InstanceSearch
from dq_task.server.workflows.tasks import Task, TaskSearch

_INSTANCES = f"{PROJECT}/process-instances"

router = Calls()


class _LogPart(Fields):
    task_instance_id: Code
    skip_line_num: Id = 0
    limit: Id = LARGEST_ID


@router.call("POST", f"{PROJECT}/executors/start-process-instance", 50014)
def start_workflow(call: Call) -> object:
    trigger_code = starting.start_workflow(*call.in_project, call.read(starting.Start))
    call.server.conductor.wake()
    if call.is_since_3_3:
        return [each.id for each in instances.list_triggered(*call.in_project, trigger_code)]
    return trigger_code


@router.call("POST", f"{PROJECT}/executors/execute", 50015)
def command_instance(call: Call) -> None:
    instances.command_instance(*call.in_project, call.read(Command))
    call.server.conductor.wake()


@router.call("GET", _INSTANCES, 10113)
def list_instances(call: Call) -> Json:
    return page(instances.list_instances(*call.in_project, call.read(InstanceSearch)), partial(_instance, call))


@router.call("GET", f"{_INSTANCES}/trigger", 10113)
def list_triggered(call: Call) -> list[Json]:
    return [_instance(call, each) for each in instances.list_triggered(*call.in_project, call.number("triggerCode"))]


@router.call("GET", f"{_INSTANCES}/{{id}}", 10116)
def read_instance(call: Call) -> Json:
    instance = instances.read_instance(*call.in_project, call.number("id"))
    plan, project = instance.plan, instance.project
    identity = {"code": instance.workflow_code, "version": plan.version, "projectCode": project.code}
    nodes = [planned_node_json(node, plan.graph.versions[node.code], project) for node in plan.graph.nodes]
    dag = dag_json(settings_json(plan.settings) | identity, nodes, plan.graph.upstream)
    return _instance(call, instance) | {"dagData": dag}


@router.call("GET", f"{_INSTANCES}/{{id}}/tasks", 10114)
def list_current_tasks(call: Call) -> Json:
    instance = instances.read_instance(*call.in_project, call.number("id"))
    found = tasks.list_tasks(*call.in_project, TaskSearch.for_all(process_instance_id=instance.id)).items
    current = [_task(call, task) for task in found if task.is_current]
    return in_both_spellings({"processInstanceState": instance.state.value, "taskList": current})


@router.call("GET", f"{PROJECT}/task-instances", 10082)
def list_tasks(call: Call) -> Json:
    return page(tasks.list_tasks(*call.in_project, call.read(TaskSearch)), partial(_task, call))


@router.call("GET", "/log/detail", 10103)
def read_log(call: Call) -> Json:
    """Clients count lines by their CRLF, and expect the first part to begin with a heading."""
    part = call.read(_LogPart)
    lines = tasks.read_log(call.site, call.server.runs, call.who, part.task_instance_id)
    text = [f"{call.time(line.time)} {each}\r\n" for line in lines for each in line.text.splitlines()]
    shown = text[part.skip_line_num :][: part.limit]
    heading = "" if part.skip_line_num else f"[LOG-PATH]: task instance {part.task_instance_id}\n"
    return {"lineNum": len(shown), "message": heading + "".join(shown)}


def _instance(call: Call, instance: Instance) -> Json:
    plan = instance.plan
    values = {
        "id": instance.id,
        "name": instance.name,
        "projectCode": instance.project.code,
        "processDefinitionCode": instance.workflow_code,
        "processDefinitionVersion": plan.version,
        "state": instance.state.value,
        "commandType": plan.command,
        "scheduleTime": None if plan.command == "START_PROCESS" else call.time(instance.business_time),
        "runTimes": instance.run_times,
        "executorId": instance.starter_id,
        "executorName": instance.starter_name,
        "globalParams": settings_json(plan.settings)["globalParams"],
        "timeout": plan.settings.timeout,
        "dryRun": int(plan.is_dry_run),
        "isSubProcess": "NO",
        "isSubWorkflow": "NO",
    }
    return in_both_spellings(values | plan.manner.model_dump(by_alias=True)) | _times(call, instance)


def _task(call: Call, task: Task) -> Json:
    values = {
        "id": task.id,
        "name": task.node.name,
        "taskCode": task.node.code,
        "taskType": task.node.task_type,
        "taskExecuteType": task.node.task_execute_type,
        "projectCode": task.project_code,
        "processInstanceId": task.instance_id,
        "processInstanceName": task.instance_name,
        "processDefinitionName": task.plan.settings.name,
        "executorName": task.starter_name,
        "state": task.state.value,
        "flag": "YES" if task.is_current else "NO",
        "retryTimes": task.retry,
        "maxRetryTimes": task.node.fail_retry_times,
        "dryRun": int(task.plan.is_dry_run),
        "submitTime": call.time(task.due_at),
    }
    return in_both_spellings(values) | _times(call, task)


def _times(call: Call, part: Instance | Task) -> Json:
    start, end = part.started_at, part.ended_at
    duration = start and f"{int(((end or datetime.now(UTC)) - start).total_seconds())}s"
    return {"startTime": call.time(start), "endTime": call.time(end), "duration": duration}
