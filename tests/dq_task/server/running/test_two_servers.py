"""Servers that share a store on MariaDB or PostgreSQL, with queries that take minutes."""

import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from http.client import HTTPConnection
from pathlib import Path

import pymysql
import pytest

from tests.support.databases import ScratchDatabase
from tests.support.dq_server import ADMIN_TOKEN, SECRET_KEY, Client, start_server
from tests.support.queued_runs import children_of, ended, is_alive, start, state_of, workers_of
from tests.support.slow_queries import eventually, sleepers, slow_table
from tests.support.webhook import start_webhook

NOT_NULL = [{"rule": "not_null", "column": "id"}]
QUICK = {"datasource": "shop", "table": "t", "checks": NOT_NULL}


class Cluster:
    def __init__(self, folder, database, stack):
        self.webhook = stack.enter_context(start_webhook())
        self.folder, self.database, self._stack = folder, database, stack
        self.slow = QUICK | {"filter": slow_table(database, 500)}
        shop = {"id": 1, "url": "${env:SHOP_URL}", "runs_at_once": 2}
        self._config = {"store": database.url, "datasources": {"shop": shop, "other": database.datasource}}
        self._config["alerts"] = {"default": [{"type": "webhook", "url": self.webhook.url}]}
        self.steady, self._second = self.start(self._config), None

    def start(self, config=None):
        return self._stack.enter_context(start_server(self.folder, config, env={"SHOP_URL": self.database.url}))

    @property
    def second(self):
        """The one that tests may end."""
        if not self._second or self._second.process.poll() is not None:
            self._second = self.start()
        return self._second

    def slow_run_on_second(self, table="t"):
        """A run that has not waited is done by the server that was asked."""
        id = start(self.second.admin, self.slow | {"table": table})
        assert eventually(lambda: sleepers(self.database))
        return id

    def age_heartbeats(self):
        self.database.execute("UPDATE dq_queued_run SET heard_at = heard_at - 60000000")

    def kill_workers(self, dq):
        """And the queries that they leave."""
        workers = workers_of(dq)
        for worker in workers:
            with suppress(ProcessLookupError):
                os.kill(worker, signal.SIGKILL)
        assert eventually(lambda: not any(Path(f"/proc/{worker}").exists() for worker in workers))
        for (session,) in sleepers(self.database):
            is_mysql = self.database.kind == "mysql"
            with suppress(pymysql.Error):  # it has just ended
                self.database.execute(f"KILL {session}" if is_mysql else f"SELECT pg_terminate_backend({session})")

    def alerts_of(self, id):
        return [body for body in self.webhook.bodies if f"Run {id}: " in body]

    def sleeping(self, count):
        return eventually(lambda: len(sleepers(self.database)) == count)


@pytest.fixture(scope="module", params=["mariadb_server", "postgres_server"])
def shared(request, tmp_path_factory):
    with request.getfixturevalue(request.param).database() as database, ExitStack() as stack:
        yield Cluster(tmp_path_factory.mktemp("servers"), database, stack)


@pytest.fixture
def cluster(shared):
    yield shared
    for state in ("queued", "running"):
        for run in shared.steady.admin.ask("GET", "/api/runs", state=state)["items"]:
            shared.steady.admin.post(f"/api/runs/{run['id']}/cancel")
    assert shared.sleeping(0)


@contextmanager
def paused(cluster, dq):
    """Between two of its turns at the queue, for which the other would have to wait."""
    with ScratchDatabase(cluster.database.database) as store:
        while True:
            dq.process.send_signal(signal.SIGSTOP)
            os.waitpid(dq.process.pid, os.WUNTRACED)
            if store.rows("SELECT id FROM dq_queue_turn FOR UPDATE SKIP LOCKED"):
                break
            dq.process.send_signal(signal.SIGCONT)
            dq.stranger.get("/api/health")
    try:
        yield
    finally:
        dq.process.send_signal(signal.SIGCONT)


def assert_workers_show_no_secret(dq, database):
    workers = workers_of(dq)
    assert workers
    for worker in workers:
        with suppress(FileNotFoundError, ProcessLookupError):  # it was on its way out
            shown = b"".join(Path(f"/proc/{worker}/{part}").read_bytes() for part in ("cmdline", "environ"))
            assert not any(secret.encode() in shown for secret in (ADMIN_TOKEN, SECRET_KEY, database.url))


def test_many_callers_of_both_servers_each_get_a_run_of_their_own(cluster):
    urls, key = [cluster.steady.url, cluster.second.url] * 10, {"Idempotency-Key": "once"}
    earlier = {id for (id,) in cluster.database.rows("SELECT id FROM dq_run")}
    with ThreadPoolExecutor(10) as pool:
        answers = list(pool.map(lambda url: Client(url, ADMIN_TOKEN).post("/api/run", json=QUICK), urls))
        same = list(pool.map(lambda url: Client(url, ADMIN_TOKEN).post("/api/run", json=QUICK, headers=key), urls[:6]))

    assert {answer.status_code for answer in answers + same} == {200}
    assert [len({answer.json()["id"] for answer in each}) for each in (answers, same)] == [20, 1]
    recorded = {id for (id,) in cluster.database.rows("SELECT id FROM dq_run")}
    assert recorded - earlier == {answer.json()["id"] for answer in answers + same}


def test_a_datasources_limit_holds_across_servers_and_holds_up_no_other(cluster):
    one, other = cluster.steady.admin, cluster.second.admin
    first, second = start(one, cluster.slow), start(other, cluster.slow)
    assert cluster.sleeping(2)
    third = start(one, cluster.slow | {"name": "third"})

    assert other.post("/api/run", json=QUICK | {"datasource": "other"}).status_code == 200
    assert eventually(lambda: state_of(one, third) == "queued")
    assert len(sleepers(cluster.database)) == 2
    assert one.get(f"/api/runs/{third}/answer").status_code == 409
    assert one.ask("GET", f"/api/runs/{first}", wait=0.1)["state"] == "running"

    before = set(sleepers(cluster.database))
    assert one.ask("POST", f"/api/runs/{second}/cancel")["state"] == "cancelled"
    assert eventually(lambda: len(now := set(sleepers(cluster.database))) == 2 and len(now - before) == 1)
    assert (state_of(one, third), ended(other, second)["exit_status"]) == ("running", 3)
    assert ("admin", "run.cancel", f"{second} (checks)") in cluster.steady.audited()


def test_a_caller_is_answered_when_another_server_does_the_run(cluster):
    for _ in range(2):
        start(cluster.steady.admin, cluster.slow)
    assert cluster.sleeping(2)
    assert cluster.second.stranger.get("/api/health").ok

    answer = cluster.steady.admin.post("/api/run", json=QUICK | {"datasource": "other"})
    assert (answer.status_code, answer.json()["checks"][0]["rows_checked"]) == (200, 500)
    assert cluster.steady.admin.get("/api/datasources/1/databases").ok  # it does not wait behind runs


def test_a_killed_worker_is_exit_status_3_and_is_replaced(cluster):
    dq, database = cluster.second, cluster.database
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(dq.admin.post, "/api/run", json=cluster.slow)
        assert cluster.sleeping(1)
        assert_workers_show_no_secret(dq, database)
        cluster.kill_workers(dq)
        answer = waiting.result()

    assert (answer.status_code, answer.json()["exit_status"]) == (502, 3)
    assert "worker process ended" in answer.json()["error"]
    assert [dq.admin.post("/api/run", json=QUICK).status_code for _ in range(3)] == [200] * 3


def test_a_killed_worker_alerts_once_its_caller_has_hung_up(cluster):
    dq = cluster.second
    with closing(HTTPConnection(dq.url.removeprefix("http://"))) as caller:
        caller.request("POST", "/api/run", json.dumps(cluster.slow), {"token": ADMIN_TOKEN})
        assert cluster.sleeping(1)
    (run,) = dq.admin.ask("GET", "/api/runs", state="running")["items"]
    cluster.kill_workers(dq)

    (alert,) = eventually(lambda: cluster.alerts_of(run["id"]))
    assert "worker process ended" in alert
    assert sum("worker process ended" in body for body in cluster.webhook.bodies) == 1


def test_runs_go_on_when_the_process_that_forks_workers_dies(cluster):
    id, dq = cluster.slow_run_on_second(), cluster.second
    (forker,) = filter(children_of, children_of(dq.process.pid))
    os.kill(forker, signal.SIGKILL)

    assert [dq.admin.post("/api/run", json=QUICK).json().get("error") for _ in range(2)] == [None] * 2
    dq.admin.ask("POST", f"/api/runs/{id}/cancel")
    assert cluster.sleeping(0)
    assert_workers_show_no_secret(dq, cluster.database)


def test_a_server_that_was_paused_leaves_its_run_lost(cluster):
    id, dq = cluster.slow_run_on_second(), cluster.second
    with paused(cluster, dq):
        cluster.age_heartbeats()
        assert eventually(lambda: state_of(cluster.steady.admin, id) == "lost", 60)  # to wait would spare the alert
        lost = ended(cluster.steady.admin, id)

    assert cluster.sleeping(0)
    assert dq.admin.ask("GET", f"/api/runs/{id}") == lost
    (alert,) = eventually(lambda: cluster.alerts_of(id))
    assert "not heard from" in alert


def test_a_server_that_shuts_down_marks_its_runs_and_answers_their_callers(cluster):
    dq = cluster.second
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(dq.admin.post, "/api/run", json=cluster.slow)
        assert cluster.sleeping(1)
        dq.process.terminate()
        answer = waiting.result()
    dq.process.wait()

    assert (answer.status_code, answer.json()["exit_status"]) == (502, 3)
    run = cluster.steady.admin.ask("GET", f"/api/runs/{answer.headers['dq-queued-run']}")
    assert (run["state"], run["error"]) == ("lost", "its server was shut down")
    assert cluster.sleeping(0)


def test_after_kill_9_the_queries_end_and_the_run_can_be_retried_for_the_same_time(cluster):
    cluster.database.execute("CREATE TABLE copy_of_t AS SELECT * FROM t")
    id, dq, admin = cluster.slow_run_on_second("copy_of_t"), cluster.second, cluster.steady.admin
    workers = workers_of(dq)
    dq.process.kill()
    dq.process.wait()

    assert cluster.sleeping(0)
    assert workers
    assert eventually(lambda: not any(map(is_alive, workers)))
    cluster.age_heartbeats()
    lost = ended(admin, id)
    assert (lost["state"], lost["exit_status"], lost["can_retry"]) == ("lost", 3, True)

    cluster.database.execute("DELETE FROM copy_of_t WHERE id > 1")
    assert eventually(lambda: datetime.now(UTC).isoformat()[:19] > lost["queued_at"][:19])
    retried = ended(admin, admin.ask("POST", f"/api/runs/{id}/retry")["id"])
    time = admin.ask("GET", f"/api/runs/{retried['id']}/answer")["time"]
    assert retried["exit_status"] == 0
    assert time[:19] <= lost["queued_at"][:19] < retried["queued_at"][:19]
