"""Workflow definitions."""

from functools import partial

from dq_task.server.dolphinscheduler.calls import PROJECT, Call, Calls, Json, page
from dq_task.server.dolphinscheduler.shapes import saved_dag_json, workflow_json
from dq_task.server.values import Name
from dq_task.server.workflows import definitions
from dq_task.server.workflows.definitions import Release, WorkflowForm, WorkflowSearch
from dq_task.server.workflows.fields import Code, Fields
from dq_task.server.workflows.saved import Workflow

_PATH = f"{PROJECT}/process-definition"

router = Calls()


class _Named(Fields):
    name: Name
    code: Code = 0


@router.call("POST", _PATH, 10105, status=201)
def create_workflow(call: Call) -> Json:
    return workflow_json(call, definitions.create_workflow(*call.in_project, call.read(WorkflowForm)))


@router.call("GET", _PATH, 10122)
def list_workflows(call: Call) -> Json:
    return page(definitions.list_workflows(*call.in_project, call.read(WorkflowSearch)), partial(workflow_json, call))


@router.call("GET", f"{_PATH}/simple-list", 10110)
def list_workflow_names(call: Call) -> list[Json]:
    return [
        {"id": each.code, "code": each.code, "name": each.name, "projectCode": each.project.code} for each in _all(call)
    ]


@router.call("GET", f"{_PATH}/list", 10110)
@router.call("GET", f"{_PATH}/all", 10110)
def list_whole_workflows(call: Call) -> list[Json]:
    return [_whole(call, each.code) for each in _all(call)]


@router.call("GET", f"{_PATH}/query-by-name", 10109)
def find_workflow(call: Call) -> Json:
    return _whole(call, call.read(_Named).name)


@router.call("GET", f"{_PATH}/verify-name", 10106)
def verify_name(call: Call) -> None:
    named = call.read(_Named)
    definitions.verify_name(*call.in_project, named.name, named.code)


@router.call("GET", f"{_PATH}/{{code}}", 10109)
def read_workflow(call: Call) -> Json:
    return _whole(call, call.number("code"))


@router.call("PUT", f"{_PATH}/{{code}}", 10107)
def change_workflow(call: Call) -> Json:
    form = call.read(WorkflowForm)
    return workflow_json(call, definitions.change_workflow(*call.in_project, call.number("code"), form))


@router.call("POST", f"{_PATH}/{{code}}/release", 10108)
def release_workflow(call: Call) -> bool:
    definitions.release_workflow(*call.in_project, call.number("code"), call.read(Release))
    return True


@router.call("DELETE", f"{_PATH}/{{code}}", 50022)
def delete_workflow(call: Call) -> None:
    definitions.delete_workflow(*call.in_project, call.number("code"))


def _all(call: Call) -> list[Workflow]:
    return list(definitions.list_workflows(*call.in_project, WorkflowSearch.for_all()).items)


def _whole(call: Call, key: int | str) -> Json:
    return saved_dag_json(call, *definitions.read_workflow(*call.in_project, key))
