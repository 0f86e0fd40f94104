"""The same faults where Spark does the work, in dq's own JVM or through a real spark-submit."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from threading import Event

import pytest

from tests.support.databases import url_with_login
from tests.support.forked_runs import PATIENCE_SECONDS, wait_for
from tests.support.processes import family
from tests.support.programs import find_jdbc_drivers, find_spark, skip_if_missing
from tests.support.project import DQ, suite
from tests.support.relay import relay_to

pytestmark = pytest.mark.services

ROWS = 60_000
NOT_NULL = {"rule": "not_null", "column": "v"}
PASSWORD = "zq7head@/zq7tail"


@pytest.fixture(params=["own JVM", "spark-submit"])
def on_spark(request, pipeline, monkeypatch):
    with skip_if_missing():
        find_spark()
        find_jdbc_drivers()
    (scratch := pipeline.folder / "tmp").mkdir()
    (events := pipeline.folder / "events").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    monkeypatch.setenv("SPARK_SUBMIT_OPTS", "-XX:TieredStopAtLevel=1")
    # The event log has all that Spark's UI shows.
    conf = {"spark.eventLog.enabled": "true", "spark.eventLog.dir": str(events), "spark.eventLog.compress": "false"}
    pipeline.config["spark"] = {"conf": conf} | ({"master": "local[2]"} if request.param == "spark-submit" else {})
    pipeline.engine = "spark"
    return pipeline


def finish(pipeline):
    done = pipeline.command(DQ, "run", "task.json", "--engine", "spark", "--format", "json")
    return done, [(check["outcome"], check["actual"]) for check in json.loads(done.stdout)["checks"]]


def files_with_the_password(pipeline):
    files = (file for file in pipeline.folder.rglob("*") if file.is_file() and file.name != "dq.yaml")
    return [file for file in files if b"zq7" in file.read_bytes()]


@contextmanager
def held_in_its_query(pipeline, mariadb):
    """Gives dq's process and Java's id, while the JVM waits for its rows."""
    mariadb.create("held", "id INT, v INT", [(1, None), (2, 5)])
    has_asked, may_go_on = Event(), Event()

    def hold(request):
        if b"IS NULL" in request.upper() and b"held" in request and not may_go_on.is_set():
            has_asked.set()
            may_go_on.wait(PATIENCE_SECONDS)

    with relay_to(mariadb) as relay:
        relay.before_request = hold
        login = replace(mariadb.reader("held", password=PASSWORD), port=relay.server_address[1])
        pipeline.define(NOT_NULL, on={"url": f"{url_with_login(login)}?useSSL=false"}, table="held")
        command = [DQ, "run", "task.json", "--engine", "spark", "--format", "json"]
        with subprocess.Popen(command, cwd=pipeline.folder, stdout=subprocess.PIPE, text=True) as process:
            try:
                assert has_asked.wait(PATIENCE_SECONDS)
                java = next(each for each in family(process.pid) if (each / "comm").read_text() == "java\n")
                yield process, int(java.name), may_go_on.set
            finally:
                may_go_on.set()
                process.kill()


def has_ended(pid):
    with suppress(OSError):
        return not Path(f"/proc/{pid}/cmdline").read_bytes()
    return True


def test_a_killed_jvm_is_a_recorded_error(on_spark, mariadb):
    with held_in_its_query(on_spark, mariadb) as (process, java, go_on):
        os.kill(java, signal.SIGKILL)
        (check,) = json.loads(process.communicate(timeout=PATIENCE_SECONDS)[0])["checks"]
        assert (process.returncode, check["outcome"]) == (3, "error")
        go_on()
        assert finish(on_spark)[1] == [("failed", 1)]
    assert on_spark.stored("SELECT outcome FROM dq_result ORDER BY recency") == [("error",), ("failed",)]
    assert files_with_the_password(on_spark) == []


def test_a_killed_run_leaves_no_result_and_the_next_removes_its_passwords(on_spark, mariadb):
    with held_in_its_query(on_spark, mariadb) as (process, java, go_on):
        process.kill()
        go_on()
        wait_for(lambda: has_ended(java))
        for folder in (*on_spark.folder.glob("tmp/*"), *on_spark.folder.glob("spill/*")):
            os.utime(folder, (1, 1))
        assert finish(on_spark)[1] == [("failed", 1)]
    assert (len(on_spark.history()), files_with_the_password(on_spark)) == (1, [])


@pytest.mark.parametrize("fault", ["none", "wrong password"])
def test_spark_shows_and_keeps_no_password(on_spark, server, fault):
    server.create("t", "id INT, v INT", [(1, None)])
    login = server.reader("t", password=PASSWORD)
    login = login if fault == "none" else replace(login, password=f"{PASSWORD}x")
    on_spark.define(NOT_NULL, on={"url": url_with_login(login)})

    done, outcomes = finish(on_spark)

    assert outcomes == ([("failed", 1)] if fault == "none" else [("error", None)])
    assert [text for text in (done.stdout, done.stderr, *done.command_lines) if "zq7" in text] == []
    assert fault != "none" or list(on_spark.folder.glob("events/*"))
    assert files_with_the_password(on_spark) == []


def test_a_link_that_breaks_under_jdbc_is_an_error(pipeline, spark, server, tmp_path):
    numbers = f"seq_1_to_{ROWS}" if server.kind == "mysql" else f"generate_series(1, {ROWS}) seq"
    server.execute(f"CREATE TABLE t AS SELECT CONCAT('row-', seq, '-') AS v FROM {numbers}")
    (tmp_path / "known.csv").write_text("v\nrow-1-\n")
    task = suite({"rule": "exists_in", "columns": ["v"], "target": {"datasource": "dw", "table": "known"}})
    pipeline.engine = "spark"
    with relay_to(server) as relay:
        places = {"on": {"url": relay.url}, "against": {"path": str(tmp_path)}}
        relay.breaks_at = b"row-50000-"
        for relay.manner in ("closed", "reset"):
            relay.has_broken.clear()
            assert (pipeline.run(task, **places).exit_status, relay.has_broken.is_set()) == (3, True)
        assert (pipeline.history(), pipeline.whole_folders()) == ([], [])
        relay.breaks_at = None
        assert pipeline.check(task, **places).actual == ROWS - 1


def test_an_unwritable_error_folder_is_an_error_on_spark(pipeline, spark, shop):
    (pipeline.folder / "errors").write_text("Nobody can write under a file, not even root.")
    pipeline.config["error_rows"], pipeline.engine = "errors", "spark"
    run = pipeline.run(suite(NOT_NULL, {"rule": "row_count", "fail_when": "actual < 3"}), on=shop)
    assert (run.exit_status, [check.outcome for check in run.checks]) == (3, ["error", "passed"])
