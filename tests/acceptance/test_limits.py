"""A run spares its databases and its machine. These tests count what the server sees."""

import json
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

from dq_application.sources.databases import spool
from dq_task.errors import InputError
from tests.support.databases import url_with_login
from tests.support.project import DQ, suite
from tests.support.slow_queries import eventually, sleepers, slow_table

UNIQUE = {"rule": "unique", "column": "id"}
NOT_NULL = {"rule": "not_null", "column": "id"}
PATHS = pytest.mark.parametrize("rows", [500, 300_000], ids=["driver", "bulk"])


def sessions_of(server, user):
    if server.kind == "mysql":
        return server.rows("SELECT count(*) FROM information_schema.processlist WHERE user = %s", user)[0][0]
    clients = "usename = %s AND backend_type = 'client backend'"
    return server.rows(f"SELECT count(*) FROM pg_stat_activity WHERE {clients}", user)[0][0]


def start(project, task, on):
    project.write(task, on=on)
    return subprocess.Popen([DQ, "run", "task.json", "--engine", project.engine], cwd=project.folder)


@pytest.mark.parametrize("connections", [1, 2])
def test_connections_are_bounded_with_the_bulk_readers(embedded, server, monkeypatch, connections):
    monkeypatch.setattr(spool, "_FEW_VALUES", 0)
    server.create("t", "id INT", [(1,), (1,)])
    login = server.reader("t")
    pause = "SLEEP(0.2{}) = 0" if server.kind == "mysql" else "pg_sleep(0.2{}) IS NOT NULL"
    checks = [
        check | {"name": f"{check['rule']} {n}", "filter": pause.format(n)}
        for n in range(3)
        for check in (UNIQUE, NOT_NULL)
    ]
    embedded.config["limits"] = {"connections": 5}
    source, seen = {"url": url_with_login(login), "connections": connections}, []

    with ThreadPoolExecutor() as pool:
        run = pool.submit(embedded.run, suite(*checks), on=source, error_rows=0)
        while not run.done():
            seen.append(sessions_of(server, login.user))
            time.sleep(0.02)

    assert [check.actual for check in run.result().checks] == [1, 0] * 3
    # The server lists a session for a moment after its client has closed it.
    assert max(min(seen[n : n + 5]) for n in range(len(seen))) == connections


@PATHS
def test_a_timeout_ends_a_shared_query_once(project, server, rows):
    task = suite(UNIQUE, UNIQUE | {"name": "again", "fail_when": "actual > 5"}, filter=slow_table(server, rows))
    project.config["limits"] = {"statement_timeout": "1s"}

    with server.statements() as statements:
        checks = project.run(task, on=server, error_rows=0).checks

    assert [check.outcome for check in checks] == ["error", "error"]
    assert all("after 1 s by limits.statement_timeout" in check.message for check in checks), checks[0].message
    slow = [sql for sql in statements if "sleep(" in sql.lower() and not re.search("1=0|LIMIT 0", sql)]
    assert 1 <= len(slow) == len(set(slow)) <= 2, slow  # the rows, and perhaps their count
    assert eventually(lambda: not sleepers(server))


def test_a_timeout_is_exit_status_3(embedded, server):
    task = suite(NOT_NULL, filter=slow_table(server, 500))

    done = embedded.dq_run(task, on=server.datasource | {"statement_timeout": 1})

    assert (done.returncode, sleepers(server)) == (3, [])
    assert "limits.statement_timeout" in done.stdout


def test_the_timeout_holds_after_kill_9(embedded, postgres):
    embedded.config["limits"] = {"statement_timeout": "3s", "spill": "spill"}

    with start(embedded, suite(UNIQUE, filter=slow_table(postgres, 300_000)), postgres) as process:
        assert eventually(lambda: sleepers(postgres))
        process.kill()

    assert eventually(lambda: not sleepers(postgres))


def test_a_shorter_timeout_of_the_account_stands(embedded, server):
    task = suite(UNIQUE, filter=slow_table(server, 300_000))
    login = server.reader("t")
    if server.kind == "mysql":
        server.execute(f"ALTER USER {login.user}@'{login.host}' WITH MAX_STATEMENT_TIME 1")
    else:
        server.execute(f"ALTER ROLE {login.user} SET statement_timeout = '1s'")

    (check,) = embedded.run(task, on={"url": url_with_login(login)}).checks

    assert "after 1 s by the server's own timeout" in check.message


def test_a_database_without_timeouts_is_stopped_from_here(embedded, sqlite):
    sqlite.create("t", "id INT", [(n,) for n in range(1000)])
    task = suite(NOT_NULL, filter="(SELECT sum(a.id + b.id + c.id + d.id) FROM t a, t b, t c, t d) > 0")

    (check,) = embedded.run(task, on=sqlite.datasource | {"statement_timeout": "1s"}).checks

    assert "limits.statement_timeout" in check.message


@pytest.mark.parametrize("rows", [500, 100_000], ids=["driver", "executors"])
def test_sigterm_ends_sparks_queries(embedded, spark, server, rows):
    embedded.engine = "spark"
    embedded.config["spark"] = {"conf": {"spark.driver.host": "127.0.0.1", "spark.ui.enabled": "false"}}
    embedded.write(suite(UNIQUE, filter=slow_table(server, rows)), on=server)
    command = [DQ, "run", "task.json", "--engine=spark", "--error-rows=0"]

    with subprocess.Popen(command, cwd=embedded.folder) as process:
        assert eventually(lambda: sleepers(server), seconds=120)
        process.terminate()

    assert process.returncode == 128 + signal.SIGTERM
    assert eventually(lambda: not sleepers(server))


def test_no_temporary_table_is_made(project, server):
    server.create("t", "id INT", [(1,), (1,), (None,)])
    joined = {"rule": "exists_in", "columns": ["id"], "target": {"datasource": "dw", "table": "t"}}

    with server.statements() as statements:
        run = project.run(suite(UNIQUE, NOT_NULL, joined), on={"url": url_with_login(server.reader("t"))})

    assert [check.actual for check in run.checks] == [1, 1, 0]
    assert [sql for sql in statements if re.search(r"\b(TEMP|TEMPORARY|CREATE TABLE|INTO)\b", sql)] == []


def test_the_spill_folder_is_private_and_is_removed(embedded, postgres):
    embedded.config["limits"] = {"spill": "spill"}
    spill = embedded.folder / "spill"

    with start(embedded, suite(UNIQUE, filter=slow_table(postgres, 300_000)), postgres) as process:
        (own,) = eventually(lambda: sleepers(postgres) and list(spill.glob("*")))
        mode = own.stat().st_mode & 0o777
        process.terminate()

    assert (mode, list(spill.iterdir())) == (0o700, [])


def test_a_grouping_larger_than_memory_spills(embedded, tmp_path):
    rows = "SELECT md5((i % 2999990)::TEXT) AS id FROM range(3000000) t(i)"
    duckdb.execute(f"COPY ({rows}) TO '{tmp_path}/t.parquet'")
    embedded.config["limits"] = {"memory": "400MB", "spill": "spill"}

    done = embedded.dq_run(suite(UNIQUE, table="t.parquet"), "--format=json", on={"path": str(tmp_path)})

    assert json.loads(done.stdout)["checks"][0]["actual"] == 10
    assert done.peak_megabytes < 400
    assert list((embedded.folder / "spill").iterdir()) == []


@pytest.mark.parametrize("size", ["2g", "2 gb", "512Mi", "2Gi", "1TiB"])
def test_memory_may_be_written_as_spark_or_kubernetes_does(embedded, sqlite, size):
    sqlite.create("t", "id INT", [(1,), (1,)])
    embedded.config["limits"] = {"memory": size}

    assert embedded.check(suite(UNIQUE), on=sqlite).actual == 1


def test_too_little_memory_names_the_setting(embedded, tmp_path):
    duckdb.execute(f"COPY (SELECT repeat(i::TEXT, 100000000) AS id FROM range(2) t(i)) TO '{tmp_path}/t.parquet'")
    embedded.config["limits"] = {"memory": "350MB"}

    (check,) = embedded.run(suite(UNIQUE, table="t.parquet"), on={"path": str(tmp_path)}).checks

    assert "more than 350MB of memory for this; raise limits.memory" in check.message


@pytest.mark.parametrize(
    ("key", "value", "complaint"),
    [
        ("memory", "50MB", "at least 350MB"),
        ("memory", 400, "a size such as"),
        ("memory", "2000000000GB", "at most 1000TB"),
        ("spill", "~no-such-user/spill", "a folder, but the home"),
        ("spill", "hdfs:///tmp/dq", "a folder on this machine"),
        ("threads", 0, "a whole number"),
        ("connections", "many", "a whole number"),
        ("statement_timeout", "-1h", "a time from 1s"),
    ],
)
def test_a_wrong_limit_is_refused(embedded, sqlite, key, value, complaint):
    embedded.config["limits"] = {key: value}

    with pytest.raises(InputError, match=f"limits.{key}: should be {complaint}"):
        embedded.run(suite(NOT_NULL), on=sqlite)
