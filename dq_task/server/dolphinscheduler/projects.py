"""Projects, and who the caller is."""

from functools import partial

from dq_task.server.dolphinscheduler.calls import PROJECT, Call, Calls, Json, page
from dq_task.server.workflows import projects
from dq_task.server.workflows.listing import Search

_ALL_PERMISSIONS = 7

router = Calls()


@router.call("GET", "/users/get-user-info", 10098)
def read_caller(call: Call) -> Json:
    kind = "ADMIN_USER" if call.who.is_admin else "GENERAL_USER"
    return {"id": call.who.id, "userName": call.who.name, "userType": kind, "state": 1, "timeZone": str(call.zone)}


@router.call("GET", "/projects", 10049)
def list_projects(call: Call) -> Json:
    return page(projects.list_projects(call.site, call.who, call.read(Search)), partial(_project, call))


@router.call("GET", "/projects/list", 10049)
@router.call("GET", "/projects/created-and-authed", 10162)
def list_all_projects(call: Call) -> list[Json]:
    listing = projects.list_projects(call.site, call.who, Search.for_all())
    return [_project(call, project) for project in listing.items]


@router.call("POST", "/projects", 10048, status=201)
def create_project(call: Call) -> Json:
    return _project(call, projects.create_project(call.site, call.who, call.read(projects.ProjectForm)))


@router.call("GET", PROJECT, 10047)
def read_project(call: Call) -> Json:
    return _project(call, projects.read_project(*call.in_project))


@router.call("PUT", PROJECT, 10046)
def change_project(call: Call) -> Json:
    return _project(call, projects.change_project(*call.in_project, call.read(projects.ProjectForm)))


@router.call("DELETE", PROJECT, 10050)
def delete_project(call: Call) -> None:
    projects.delete_project(*call.in_project)


@router.call("GET", f"{PROJECT}/project-preference", 10302)
def read_preference(call: Call) -> None:
    """Clients look here for defaults, and a project has none."""
    projects.read_project(*call.in_project)


def _project(call: Call, project: projects.Project) -> Json:
    return {
        "id": project.code,
        "code": project.code,
        "name": project.name,
        "description": project.description or None,
        "userId": project.owner_id,
        "userName": project.owner_name,
        "perm": _ALL_PERMISSIONS,
        "defCount": project.workflow_count,
        "createTime": call.time(project.created_at),
        "updateTime": call.time(project.updated_at),
    }
