"""No generated request makes the server crash. DQ_FUZZ_DEPTH=10 tries ten times as many, on PostgreSQL too."""

import base64
import json
import os
import re
import socket
from collections import Counter
from dataclasses import replace

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from dq_task.server.workflows.codes import Status
from tests.support.furnished_server import SUITE, furnished_server
from tests.support.page_visitor import Visitor
from tests.support.server_routes import API, PAGE, ROUTES, request_for
from tests.support.servers import HOST

DEPTH = int(os.environ.get("DQ_FUZZ_DEPTH", "1"))
CRASH = "set DQ_DEBUG=1 to see the traceback"
ODD_VALUES = st.one_of(
    st.sampled_from(
        ["", " ", "\0", "-1", "0", "1e999", "NaN", "²", "[]", "{}", "[null]", "null", "%", "${", "$[", "x" * 3000]
    ),
    st.sampled_from([2**31, 2**63, 10**30, "0001-01-01 00:00:00", "9999-12-31T23:59:59-23:00", "2024-02-30 00:00:00"]),
    st.sampled_from([None, True, 1.5, [], {}, [[]], {"a": None}]),
    st.text(),
    st.integers(),
)


class Pins:
    """Generated data names no address and no path: each is swapped for one that the test has set up."""

    def __init__(self, furnished, port):
        self.database = HOST, port
        self._webhook = furnished.webhook.url
        self._fixed = {
            "url": furnished.url,
            "path": str(furnished.dq.folder / "lake"),
            "host": HOST,
            "port": port,
            "file": "checks.yaml",
            "absolute_path": str(furnished.dq.folder / "checks.yaml"),
            "content": base64.b64encode(SUITE.encode()).decode(),
            "engine": "embedded",
            "sparkParameters": {"deployMode": "cluster"},
        }

    def pinned(self, value, path, key=""):
        is_channel = "alert" in path
        if is_channel and key in ("url", "type"):
            return self._webhook if key == "url" else "webhook"
        if key in self._fixed and value not in ("", None):
            return self._fixed[key]
        if isinstance(value, dict):
            return {name: self.pinned(item, path, name) for name, item in value.items()}
        if isinstance(value, list):
            return [self.pinned(item, path, key) for item in value]
        if isinstance(value, bytes):
            return b"\xff{"
        if not isinstance(value, str):
            return value
        if key in ("", "document", "head", "accepted"):  # a mapping could be a Datavines job, with its connectors
            return SUITE if re.search("[:{?]", value) else value
        if re.search("table|database|partition|zone|label", key, re.IGNORECASE):
            return re.sub(r"[/\\.:~$]", "", value)
        return value


@pytest.fixture(params=["sqlite", "postgres"][:DEPTH])
def store(request):
    if request.param == "sqlite":
        yield {}
    else:
        with request.getfixturevalue("postgres_server").database() as database:
            yield {"store": database.url}


@pytest.fixture
def furnished(tmp_path, store):
    (tmp_path / "checks.yaml").write_text(SUITE)
    with furnished_server(tmp_path, **store) as furnished:
        yield furnished


@pytest.fixture
def pins(furnished):
    with socket.socket() as deaf:
        deaf.bind((HOST, 0))  # it is ours, and refuses every connection
        yield Pins(furnished, deaf.getsockname()[1])


def for_each(strategy, examples, act):
    """Nothing is shrunk, since the server's state has moved on."""
    options = {
        "deadline": None,
        "database": None,
        "phases": [Phase.generate],
        "suppress_health_check": list(HealthCheck),
    }
    seed(DEPTH)(settings(max_examples=examples * DEPTH, **options)(given(strategy)(lambda each: act(each))))()


def is_fault(route, answer):
    if route.is_dolphinschedulers and answer.ok and answer.json()["code"] == Status.INTERNAL:
        return True
    could_not_run = (route.path, answer.status_code) == ("/api/run", 502)
    return CRASH in answer.text or (answer.status_code >= 500 and not could_not_run)


def test_requests_from_the_openapi_document(furnished, pins):
    admin, faults, statuses = furnished.dq.admin, {}, Counter()
    schema = schemathesis.openapi.from_dict(admin.ask("GET", "/api/openapi.json"))

    def send(route, case, has_real_ids):
        case.query, case.body = pins.pinned(case.query, route.path), pins.pinned(case.body, route.path)
        if has_real_ids:
            parts = zip(route.path.split("/"), route.address(furnished.ids).split("/"), strict=True)
            case.path_parameters = {name.strip("{}"): value for name, value in parts if name != value}
        request = case.as_transport_kwargs(base_url=admin.url)
        answer = admin.request(request.pop("method"), request.pop("url").removeprefix(admin.url), **request)
        statuses[answer.status_code] += 1
        if is_fault(route, answer):
            faults[str(route), answer.text[-300:]] = answer.url, answer.request.body

    for route in (route for route in ROUTES if route.prefix == API and not route.path.endswith("openapi.json")):
        operation = schema[route.path][route.method]
        takes_input = route.parameters or list(operation.body) or "{" in route.path
        modes = list(GenerationMode) if takes_input else [GenerationMode.POSITIVE]
        cases = st.one_of([operation.as_strategy(mode) for mode in modes])
        for_each(st.tuples(st.just(route), cases, st.booleans()), 12, lambda each: send(*each))

    assert faults == {}
    assert {200, 201, 202, 204, 404, 422} <= statuses.keys()
    assert CRASH not in furnished.dq.log.read_text()


@st.composite
def spoilt(draw, value):
    """With one odd value, at any depth."""
    if not (value and isinstance(value, dict | list)) or draw(st.integers(0, 9)) == 9:
        return draw(ODD_VALUES)
    copy, key = value.copy(), draw(st.sampled_from(list(value if isinstance(value, dict) else range(len(value)))))
    copy[key] = draw(spoilt(value[key]))
    return copy


@pytest.mark.parametrize("entrance", ["dolphinscheduler", "page"])
def test_valid_requests_with_an_odd_value(furnished, pins, entrance):
    """These routes have no schema."""
    dq, faults, statuses = furnished.dq, {}, Counter()
    furnished.script.release(furnished.ids["workflow"], "OFFLINE")

    def send(client, request, part, values):
        values = values if isinstance(values, dict) else {}
        answer = replace(request, **{part: pins.pinned(values, request.route.path)}).send(client)
        statuses[answer.status_code] += 1
        if is_fault(request.route, answer):
            faults[str(request.route), getattr(answer, "words", answer.text)[-300:]] = json.dumps(values)[:2000]

    for route in ROUTES:
        if route.prefix == API or (route.prefix == PAGE) != (entrance == "page") or "workflow" in route.path:
            continue
        client = Visitor(dq.admin) if route.prefix == PAGE else dq.admin
        request = request_for(route, furnished, pins.database)
        if route.is_dolphinschedulers and route.method != "GET" and not route.removes:
            is_started = re.search("executors|schedules", route.path)
            furnished.script.release(furnished.ids["workflow"], "ONLINE" if is_started else "OFFLINE")
        for part in (part for part in ("query", "body") if getattr(request, part)):
            calls = st.tuples(st.just(client), st.just(request), st.just(part), spoilt(getattr(request, part)))
            for_each(calls, 6 if part == "query" else 20, lambda each: send(*each))

    assert faults == {}
    assert statuses[200] > 50
    assert CRASH not in dq.log.read_text()


def test_a_nul_that_is_escaped_in_a_json_field_is_refused(furnished):
    start = {"processDefinitionCode": furnished.ids["workflow"], "startParams": {"day": "\0"}}
    code, words = furnished.script.refusal("POST", "~/executors/start-process-instance", **start)
    assert (code, "neither NUL" in words) == (Status.BAD_PARAMETER, True)
