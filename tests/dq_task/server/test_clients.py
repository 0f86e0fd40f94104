"""Requests as curl, Java and proxies really send them."""

import json
import resource
import socket
import sys
from http.client import HTTPResponse
from urllib.parse import urlsplit

import pytest

from dq_task.server.request_heads import MOST_BYTES_IN_A_HEAD
from tests.support.dq_server import ADMIN_TOKEN, PATIENCE_SECONDS, start_server
from tests.support.page_visitor import Visitor

SUITE = "datasource: lake\ntable: t.csv\nfilter: region = '${region}'\nchecks: [{rule: not_null, column: v}]"
FORM = "content-type: application/x-www-form-urlencoded; charset=ISO-8859-1"
JAVAS_OFFER = "Connection: Upgrade, HTTP2-Settings", "HTTP2-Settings: AAEAAEAA", "Upgrade: h2c"
PROJECTS = "/dolphinscheduler/projects"


@pytest.fixture(scope="module")
def dq(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("clients")).joinpath("t.csv").write_text("region,v\n西,\n西,\n", "utf-8")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(1024, limits[1]), limits[1]))
    with start_server(folder, {"datasources": {"lake": {"path": "."}}}, workers=1) as server:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        yield server


@pytest.fixture
def line(dq):
    address = urlsplit(dq.url)
    with socket.create_connection((address.hostname, address.port), PATIENCE_SECONDS) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        yield connection


def post(path, body, *headers):
    body = body.encode(errors="surrogateescape")
    lines = [f"POST {path} HTTP/1.1", "host: dq", f"token: {ADMIN_TOKEN}", *headers, f"content-length: {len(body)}"]
    return "\r\n".join([*lines, "", ""]).encode(errors="surrogateescape") + body


def answer(line, *pieces):
    for piece in pieces:
        line.sendall(piece)
    with HTTPResponse(line) as response:
        response.begin()
        return response.status, response.read().decode()


def test_an_offer_of_http_2_does_not_lose_the_body(dq, line):
    request = post("/api/run?p=region=%E8%A5%BF", SUITE, *JAVAS_OFFER)
    for pieces in ([request], [bytes([byte]) for byte in request]):
        status, text = answer(line, *pieces)
        assert (status, json.loads(text)["checks"][0]["actual"]) == (409, 2)
    assert "WebSocket" not in dq.log.read_text()


def test_text_with_no_escapes_is_read_as_it_was_typed(line):
    assert json.loads(answer(line, post("/api/run?p=region=西", SUITE))[1])["checks"][0]["actual"] == 2
    project = json.loads(answer(line, post(PROJECTS, "projectName=订单+%E8%A5%BF&description=5%", FORM))[1])["data"]
    assert (project["name"], project["description"]) == ("订单 西", "5%")


@pytest.mark.parametrize(
    "request_",
    [
        post("/api/run?p=region=%CE%F7", SUITE),
        post("/api/run?p=region=\udcce\udcf7", SUITE),
        post(PROJECTS, "projectName=%CE%F7", FORM),
        post(PROJECTS, "projectName=\udcce\udcf7", FORM),
        post(
            PROJECTS,
            '--x\r\ncontent-disposition: form-data; name="projectName"\r\n\r\n\udcce\udcf7\r\n--x--\r\n',
            "content-type: multipart/form-data; boundary=x",
        ),
    ],
    ids=["query", "raw query", "form", "raw form", "multipart"],
)
def test_text_in_gbk_is_refused(line, request_):
    assert "must be in UTF-8" in answer(line, request_)[1]


def test_a_multipart_form_is_read(dq):
    assert dq.admin.post(PROJECTS, files={"projectName": (None, "东%ab")}).json()["data"]["name"] == "东%ab"


def test_the_page_saves_a_check_that_its_escapes_make_large(dq):
    document = SUITE.replace("${region}", "西") + f"\n# {'西' * 150_000}"
    assert (
        "Saved large" in Visitor(dq.admin).submit("/checks/new", name="large", document=document, intent="save").words
    )


@pytest.mark.parametrize(
    "header, body, words",
    [
        (FORM, '{"name": "ann"}', "Content-Type: application/json"),
        ("content-type: application/json", '{"name": ann}', "not JSON: Expecting value: line 1 column 10"),
    ],
)
def test_what_is_wrong_with_json_is_named(line, header, body, words):
    status, text = answer(line, post("/api/users", body, header))
    assert status == 422 and words in text


@pytest.mark.parametrize(
    "start",
    [b"GET /api/health HTTP/1.1\r\nx: ".ljust(MOST_BYTES_IN_A_HEAD + 1, b"x"), b"\x16\x03\x01\x02\x00"],
    ids=["endless header", "TLS"],
)
def test_a_head_that_will_not_end_is_refused(line, start):
    assert answer(line, start)[0] == 400


@pytest.mark.parametrize(
    "start",
    [
        b"\r\nGET /api/health HTTP/1.1\r\nx: ",
        b"GET /api/health HTTP/1.1\r\nhost: dq\r\n\r\nGET /api/health HTTP/1.1\r\nx: ",
        b"POST /login HTTP/1.1\r\nhost: dq\r\ntransfer-encoding: chunked\r\n\r\n0\r\nx: ",
    ],
    ids=["after a blank line", "behind another request", "after a body"],
)
def test_an_endless_header_is_cut_off_wherever_it_stands(line, start):
    line.sendall(start)
    with pytest.raises(ConnectionError):
        for _ in range(300):  # more than the two sockets hold
            line.sendall(b"x" * MOST_BYTES_IN_A_HEAD)


def test_a_blank_line_before_a_request_is_passed_over(line):
    assert json.loads(answer(line, b"\r\n" + post("/api/run?p=region=西", SUITE))[1])["checks"][0]["actual"] == 2


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells another process's limits")
def test_a_full_queue_of_callers_can_wait(dq):
    allowed, most = resource.prlimit(dq.process.pid, resource.RLIMIT_NOFILE)
    assert allowed == min(10_240, most)
