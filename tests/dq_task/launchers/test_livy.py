"""Livy's protocol, against a stand-in that runs the real application file."""

import base64
import stat
import sys
from pathlib import Path

import pytest

from dq_task.launchers import livy as launcher
from tests.support.livy import start_livy
from tests.support.project import bad_values, suite

NOT_NULL = suite({"rule": "not_null", "column": "v"})


def without_spark(request):
    words = [word.removeprefix("file://") for word in (request["file"], *request["args"])]
    assert stat.S_IMODE(Path(words[1]).parent.stat().st_mode) == 0o700
    return [sys.executable, *words, "--engine", "embedded"]


@pytest.fixture
def livy(project, monkeypatch):
    monkeypatch.setattr(launcher, "RETRY_SECONDS", (0, 0, 0))
    with start_livy(without_spark) as livy:
        project.config["clusters"] = {"prod": {"livy": {"url": livy.url, "user": "etl", "password": "livy-密"}}}
        yield livy


def test_a_batch_runs_the_checks(project, livy, shop):
    resources = {"queue": "etl", "num_executors": 4, "jars": "hdfs:///jars/a.jar", "principal": "etl@EXAMPLE.COM"}
    project.config["clusters"]["prod"] |= resources | {"master": "yarn"}

    check = project.check(NOT_NULL, on=shop)

    assert (check.actual, bad_values(check, "id")) == (2, ["1", "3"])
    (request,) = livy.requests
    assert {key: value for key, value in request.items() if key not in ("file", "args", "name")} == {
        "queue": "etl",
        "numExecutors": 4,
        "jars": ["hdfs:///jars/a.jar"],
        "conf": {"spark.kerberos.principal": "etl@EXAMPLE.COM"},
    }
    assert "s3cret" not in str(request)
    assert livy.headers[0]["Authorization"] == f"Basic {base64.b64encode('etl:livy-密'.encode()).decode()}"
    assert [path.name for path in project.folder.glob(".dq/errors/*/*")] == [Path(check.error_rows).parent.name]


def test_passing_faults_are_retried_and_start_one_batch(project, livy, shop):
    livy.mishaps["POST"] = [(503, "busy"), (400, {"msg": "Rejected, too many sessions are being created!"}), "lost"]

    assert project.check(NOT_NULL, on=shop).actual == 2
    assert (len(livy.requests), livy.deleted) == (1, [])


@pytest.mark.parametrize(
    ("method", "mishaps", "complaint", "deleted"),
    [
        ("POST", [(401, "who are you")], 'answered 401: "who are you"', []),
        ("POST", [(500, "down")] * 4, "answered 500", []),
        ("GET", [(502, "gateway")] * 4, "answered 502", [0]),
        ("GET", [(404, {"msg": "Session '0' not found."})], "Livy no longer knows the batch 0", []),
    ],
)
def test_a_lasting_fault_is_an_error(project, livy, shop, method, mishaps, complaint, deleted):
    livy.mishaps[method], livy.command_for = list(mishaps), lambda _: ["sleep", "600"]

    (check,) = project.run(NOT_NULL, on=shop).checks

    assert (check.outcome, complaint in check.message, livy.deleted) == ("error", True, deleted)


@pytest.mark.parametrize("outage", [[], [(502, "restarting")] * 4], ids=["while waiting", "when cancelling"])
def test_a_strangers_batch_with_our_number_is_left_alone(project, livy, shop, outage):
    project.config["clusters"]["prod"]["timeout"] = 60
    strangers = (200, {"id": 0, "name": None, "appId": "application_1_99", "state": "running"})
    livy.mishaps["GET"], livy.command_for = [*outage, *[strangers] * 200], lambda _: ["sleep", "600"]

    (check,) = project.run(NOT_NULL, on=shop).checks

    assert (check.outcome, livy.deleted) == ("error", [])
    assert ("answered 502" if outage else "no longer knows the batch 0") in check.message


def test_a_dead_batch_is_explained_from_its_log(project, livy, shop):
    livy.command_for = lambda _: [sys.executable, "-c", "exit('java.io.IOException: the queue is full')"]

    (check,) = project.run(NOT_NULL, on=shop).checks

    assert check.message.endswith("Livy's batch 0 ended as dead; java.io.IOException: the queue is full")


def test_a_timeout_cancels_the_batch(project, livy, shop):
    project.config["clusters"]["prod"]["timeout"] = 1
    livy.command_for = lambda _: ["sleep", "600"]

    (check,) = project.run(NOT_NULL, on=shop).checks

    assert (check.outcome, livy.deleted) == ("error", [0])
    assert not list(project.folder.glob(".dq/errors/*/*"))
