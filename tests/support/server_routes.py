"""Every route that the server's applications have, and a valid request for each on a furnished server."""

import base64
import json
import re
from dataclasses import dataclass, replace
from uuid import uuid4

from fastapi.openapi.utils import get_openapi
from fastapi.routing import iter_route_contexts

from dq_task.server.serving import gate_of
from tests.support.dq_server import PASSWORD
from tests.support.dq_workflows import Script
from tests.support.furnished_server import DATASOURCE, GROUP, JOB, SUITE, TABLE, YEARLY, measure, node
from tests.support.griffin_service import job_form
from tests.support.schedules import FAR_OFF

API, GRIFFIN, PAGE = "/api", "/api/v1", ""

# What a parameter in a path stands for, with the part before it where that matters.
_IN_PATHS = {
    **{f"{part}/id": part.removesuffix("s") for part in ("users", "tokens", "datasources", "runs", "deadlines")},
    **{f"{word}-definition/code": "workflow" for word in ("process", "workflow")},
    **{f"{word}-instances/id": "instance" for word in ("process", "workflow")},
    **{name: name for name in ("run_id", "check_number")},
    "checks/id": "saved",
    "schedules/id": "schedule",
    "task-definition/code": "node",
    "token_id": "token",
    "projectCode": "project",
    "measures/id": "measure",
    "jobs/id": "job",
    "trigger/id": "job",
    "instances/id": "job_instance",
    "triggerKeys/key": "trigger_key",
}
_PUBLIC = {"rules/name": "not_null", "static/name": "page.css", "position": 0, "owner/owner": "ann", "org/org": "sales"}
_PUBLIC |= dict.fromkeys(("alert-groups/name", "groups/name"), GROUP)
_NAMING_NOTHING = """biz_date check count days engine error_rows file filter idempotency-key kind last_day lists name
    next observe origin outcome p page search since size skip_check skip_tag state tag task_instance_id time until wait
    workflow_id workflow_instance_id yaml"""


@dataclass(frozen=True)
class Route:
    prefix: str
    method: str
    path: str
    parameters: tuple
    """Those that it declares outside its path."""

    def __str__(self):
        return f"{self.method} {self.path}"

    @property
    def is_dolphinschedulers(self):
        return self.prefix not in (API, GRIFFIN, PAGE)

    @property
    def removes(self):
        return self.method == "DELETE" or self.path.endswith(("/delete", "/revoke"))

    @property
    def ends_sessions(self):
        return self.method != "GET" and self.path in ("/logout", "/account", "/api/me/password")

    @property
    def names_something_private(self):
        return any(key not in _PUBLIC for key in self._keys().values())

    def address(self, ids):
        """Raises KeyError for a parameter that is not known here."""
        ids = ids | {"schedule": ids["workflow_schedule"]} if self.is_dolphinschedulers else ids
        values = _PUBLIC | {key: ids[thing] for key, thing in _IN_PATHS.items()}
        return self.path.format_map({name: values[key] for name, key in self._keys().items()})

    def _keys(self):
        pairs = re.findall(r"([^/]+)/(?=\{(\w+)\})", self.path)
        return {name: name if name in _IN_PATHS | _PUBLIC else f"{part}/{name}" for part, name in pairs}


@dataclass(frozen=True)
class Request:
    route: Route
    ids: dict
    query: dict
    body: object = None
    """Text, or the values of a form or of JSON."""
    is_json: bool = False

    def without_query(self):
        return replace(self, query={})

    def send(self, client, **options):
        """A visitor adds its CSRF token."""
        body = self.body
        if isinstance(body, dict) and not self.is_json:
            body = {key: json.dumps(each) if isinstance(each, list | dict) else each for key, each in body.items()}
            body |= {"csrf": client.csrf} if hasattr(client, "csrf") else {}
        options |= {"json" if self.is_json else "data": body, "params": self.query, "allow_redirects": False}
        return client.request(self.route.method, self.route.address(self.ids), **options)


def _routes():
    for entrance in gate_of(None).entrances:
        described = get_openapi(title="dq", version="1", routes=entrance.app.routes)["paths"]
        for route in iter_route_contexts(entrance.app.routes):
            for method in sorted(route.methods - {"HEAD"}):
                declared = described.get(route.path_format, {}).get(method.lower(), {}).get("parameters", ())
                names = tuple(each["name"] for each in declared if each["in"] != "path")
                yield Route(entrance.prefix, method, route.path_format, names)


ROUTES = sorted(_routes(), key=lambda route: (route.removes, route.method != "GET"))
"""Those that read come first, and those that remove something last."""


def request_for(route, furnished, database, **ids):
    """Raises KeyError if the route has a parameter or a body that is not known here.

    `database` is the host and the port for a new datasource of DolphinScheduler's, which has no type for SQLite.
    """
    ids = furnished.ids | ids
    if route.is_dolphinschedulers:
        return _for_dolphinscheduler(route, ids, database)
    if route.prefix == GRIFFIN:
        return _for_griffin(route, ids)
    known = dict.fromkeys(_NAMING_NOTHING.split()) | {key: ids[key] for key in ("run_id", "check_key")}
    known |= {"saved_id": ids["saved"], "target_id": ids["saved"], "user_id": ids["user"], "user": "planted_owner"}
    known |= {"datasource": DATASOURCE, "database": "main", "table": TABLE, "on": "false", "revision": "1-1"}
    query = {name: known[name] for name in route.parameters if known[name] is not None}
    if route.method == "GET":
        return Request(route, ids, query)
    if route.prefix == PAGE:
        return Request(route, ids, query, {} if route.removes else _forms(furnished, ids)[route.path])
    return Request(route, ids, query, None if route.removes else _bodies(furnished, ids)[str(route)], is_json=True)


def _bodies(furnished, ids):
    name, grants = uuid4().hex, [{"datasource": DATASOURCE}]
    channels, timed = [{"type": "webhook", "url": furnished.webhook.url}], {"name": name, "cron": FAR_OFF}
    file = {"label": "checks.yaml", "content": base64.b64encode(SUITE.encode()).decode()}
    empty = "logout secrets/reseal run runs runs/{id}/cancel runs/{id}/retry alert-groups/{name}/test"
    return {f"POST /api/{path}": None for path in empty.split()} | {
        "POST /api/login": {"name": "nobody", "password": PASSWORD},
        "PUT /api/me/password": {"old_password": PASSWORD, "password": PASSWORD},
        "POST /api/users": {"name": name, "grants": grants},
        "PATCH /api/users/{id}": {"password": PASSWORD, "grants": grants},
        "POST /api/tokens": {"name": name, "user_id": ids["user"]},
        "POST /api/alert-groups": {"name": name, "channels": channels},
        "PATCH /api/alert-groups/{name}": {"revision": "1-1", "channels": [0, 1, *channels]},
        "POST /api/datasources": {"name": name, "url": furnished.url},
        "POST /api/datasources/test": {"url": furnished.url},
        "PATCH /api/datasources/{id}": {"note": name},
        "POST /api/datasources/{id}/test": {},
        "POST /api/datasources/{id}/profile": {"table": TABLE},
        "POST /api/datasources/{id}/suggestions": {"table": TABLE},
        "POST /api/checks": {"name": name, "document": SUITE},
        "PATCH /api/checks/{id}": {"revision": 1, "name": name},
        "POST /api/remote-runs": {"call": {"files": [file], "show_rows": 5}},
        "POST /api/results/{run_id}/{check_number}/waiver": {"reason": name, "until": "2101-01-01T00:00:00"},
        "POST /api/results/{run_id}/{check_number}/waiver/end": {"reason": name},
        "POST /api/schedules": timed | {"target_id": ids["saved"]},
        "POST /api/schedules/preview": {"cron": FAR_OFF},
        "PATCH /api/schedules/{id}": timed,
        "POST /api/deadlines": timed | {"saved_id": ids["saved"], "look_back": "1h"},
        "PATCH /api/deadlines/{id}": timed,
    }


def _forms(furnished, ids):
    name = uuid4().hex
    user = {"name": name, "is_active": "on", f"access:{DATASOURCE}": "all"}
    channel, source = {"name": name, "type": "webhook", "url": furnished.webhook.url}, {"url": furnished.url}
    timed = {"name": name, "cron": FAR_OFF, "time_zone": "UTC", "starts_at": "2024-01-01T00:00"}
    draft = {"datasource": DATASOURCE, "table": TABLE, "key.column": "planted_column", "threshold": "0", "time": ""}
    empty = """/logout /runs/{id}/cancel /runs/{id}/retry /datasources/{id}/test /alerts/groups/{name}/test
        /schedules/{id}/switch /schedules/deadlines/{id}/switch"""
    head = f"datasource: {DATASOURCE}\ntable: {TABLE}\nchecks:\n"
    return {path: {} for path in empty.split()} | {
        "/login": {"name": "nobody", "password": PASSWORD},
        "/account": {"old_password": PASSWORD, "password": PASSWORD, "again": PASSWORD},
        "/account/tokens": {"name": name, "user_id": ids["user"], "days": 1},
        "/users/new": user,
        "/users/{id}": user,
        "/users/{id}/tokens": {"name": name},
        "/alerts/new": channel,
        "/alerts/groups/{name}": channel,
        "/datasources/new": source | {"name": name},
        "/datasources/{id}": source | {"forget_password": "on"},
        "/checks/new": draft | {"intent": "try"},
        "/checks/draft": draft,
        "/checks/{id}/edit": {"name": name, "document": SUITE, "revision": 1, "intent": "save"},
        "/checks/{id}/run": {"time": "", "parameters": ""},
        "/tables/profile": {"name": name, "head": head, "accepted": "{rule: unique, column: id}", "intent": "save"},
        "/results/{run_id}/{check_number}": {"reason": name, "until": "2101-01-01T00:00"},
        "/schedules/preview": timed,
        "/schedules/new": timed | {"target_id": ids["saved"]},
        "/schedules/{id}": timed,
        "/schedules/deadlines/new": timed | {"saved_id": ids["saved"], "look_back": "1h"},
        "/schedules/deadlines/{id}": timed | {"look_back": "1h"},
    }


def _for_griffin(route, ids):
    known = dict.fromkeys(("type", "page", "offset", "tmst")) | {"size": 10, "action": "stop", "ts": ids["tmst"]}
    known |= {"jobId": ids["job"], "jobName": JOB, "metricName": JOB, "db": "main", "table": TABLE}
    query = {name: known[name] for name in route.parameters if known[name] is not None}
    if route.method == "GET" or route.removes:
        return Request(route, ids, query)
    bodies = {
        "POST /measures": measure(uuid4().hex),
        "PUT /measures": measure(uuid4().hex) | {"id": ids["measure"]},
        "POST /jobs": job_form(ids["measure"]),
        "POST /jobs/trigger/{id}": None,
        "PUT /jobs/{id}": None,
        "POST /metrics/values": [{"name": JOB, "tmst": 1, "value": {"total": 1}}],
    }
    return Request(route, ids, query, bodies[str(route).replace(GRIFFIN, "")], is_json=True)


def _for_dolphinscheduler(route, ids, database):
    """Its routes declare no parameters, and pass over those that they do not use."""
    name, path = uuid4().hex, route.path.replace("workflow", "process")
    if route.method == "GET":
        query = {"datasourceId": ids["datasource"], "database": "main", "tableName": TABLE, "type": "H2"}
        query |= {"processDefinitionCode": ids["workflow"], "triggerCode": ids["trigger"], "genNum": 1, "ruleId": 1}
        query |= {"processInstanceId": ids["instance"], "taskInstanceId": ids["task"], "pageNo": 1, "pageSize": 50}
        return Request(route, ids, query | {"name": "planted_workflow" if path.endswith("by-name") else name})
    if route.removes:
        return Request(route, ids, {})
    if "/datasources" in path:
        host, port = database
        body = {"type": "MYSQL", "host": host, "port": port, "database": "d", "userName": "u", "password": "p"}
        return Request(route, ids, {}, body | {"name": "" if route.method == "PUT" else name}, is_json=True)
    workflow, new, old = {"processDefinitionCode": ids["workflow"]}, node(name), node(name) | {"code": ids["node"]}
    forms = {
        "": {"projectName": name, "description": name},
        "/executors/start-process-instance": workflow | {"scheduleTime": "", "startParams": {"a": "b"}},
        "/executors/execute": {"processInstanceId": ids["instance"], "executeType": "REPEAT_RUNNING"},
        "/process-definition": Script.definition(new),
        "/process-definition/{code}": Script.definition(old),
        "/process-definition/{code}/release": {"releaseState": "OFFLINE"},
        "/task-definition": {"taskDefinitionJson": [new]},
        "/task-definition/save-single": workflow | {"taskDefinitionJsonObj": new, "upstreamCodes": ids["node"]},
        **{f"/task-definition/{{code}}{more}": {"taskDefinitionJsonObj": old} for more in ("", "/with-upstream")},
        **{f"/schedules{more}": workflow | {"schedule": YEARLY} for more in ("", "/preview", "/{id}")},
        **{f"/schedules/{more}": {} for more in ("list", "{id}/online", "{id}/offline")},
    }
    return Request(route, ids, {}, forms[re.sub(r"^/dolphinscheduler/projects(/\{projectCode\})?", "", path)])
