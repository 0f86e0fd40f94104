"""`dsctl`, a client that was written for DolphinScheduler itself."""

import json
import os
import subprocess

import pytest

from tests.support.dq_server import ADMIN_TOKEN, PATIENCE_SECONDS, start_server
from tests.support.programs import python_program

pytestmark = pytest.mark.services


@pytest.fixture
def dsctl(tmp_path):
    prefix = python_program("dolphinscheduler-cli==0.4.1")
    subprocess.run([prefix / "bin/pip", "install", "--quiet", "typer==0.26.8"], check=True)  # it crashes on the latest
    with start_server(tmp_path / "server", {"forms_from": "3.2.2", "timezone": "Asia/Shanghai"}) as dq:
        settings = {"DS_API_URL": f"{dq.url}/dolphinscheduler", "DS_API_TOKEN": ADMIN_TOKEN, "DS_VERSION": "3.2.2"}

        def run(line, *more, file=None):
            if file:
                (tmp_path / "input").write_text(json.dumps(file))
                more += ("--file", tmp_path / "input")
            done = subprocess.run(
                [prefix / "bin/dsctl", *line.split(), *more],
                env={"PATH": os.defpath, "HOME": str(tmp_path)} | settings,
                capture_output=True,
                text=True,
                timeout=PATIENCE_SECONDS,
            )
            assert done.returncode == 0, done.stdout + done.stderr
            return json.loads(done.stdout)["data"]

        yield run


def test_it_goes_from_a_datasource_to_a_scheduled_workflow(dsctl, mariadb):
    mariadb.create("orders", "id INT", [(1,), (2,)])
    reader = mariadb.reader("orders")
    login = {"host": reader.host, "port": reader.port, "userName": reader.user, "password": reader.password}
    dsctl("datasource create", file={"name": "shop", "type": "MYSQL", "database": reader.name} | login)
    (datasource,) = dsctl("datasource list")["totalList"]
    assert dsctl("datasource test shop")["connected"]
    dsctl("project create --name quality")

    def counts(name, rows, *before):
        params = {"datasource": datasource["id"], "database": reader.name, "table": "orders", "expectedRowCount": rows}
        return {"name": name, "type": "DATA_QUALITY", "task_params": params, "depends_on": before}

    tasks = [counts("right", 2), counts("wrong", 3, "right"), counts("never", 2, "wrong")]
    dsctl("workflow create", file={"workflow": {"name": "daily", "project": "quality"}, "tasks": tasks})
    dsctl("workflow online daily --project quality")
    assert [each["name"] for each in dsctl("workflow list --project quality")["totalList"]] == ["daily"]
    assert len(dsctl("workflow describe daily --project quality")["tasks"]) == 3

    (id,) = dsctl("workflow run daily --project quality")["workflowInstanceIds"]
    assert dsctl(f"workflow-instance watch {id} --project quality --interval-seconds 1")["state"] == "FAILURE"
    ran = dsctl(f"task-instance list --workflow-instance {id} --project quality")["totalList"]
    assert [(each["name"], each["state"]) for each in ran] == [("wrong", "FAILURE"), ("right", "SUCCESS")]
    assert "2 rows" in dsctl(f"task-instance log {ran[0]['id']}")["text"]
    days = "--start", "2024-03-01 00:00:00", "--end", "2024-03-02 00:00:00"
    dsctl("workflow backfill daily --project quality", *days)
    assert dsctl("workflow-instance list --project quality")["total"] == 3

    times = "--cron", "0 0 2 * * ?", "--start", "2990-01-01 00:00:00", "--end", "2991-01-01 00:00:00"
    schedule = dsctl("schedule create --workflow daily --project quality --timezone Asia/Shanghai", *times)["id"]
    assert dsctl(f"schedule online {schedule} --project quality")["releaseState"] == "ONLINE"
    assert dsctl(f"schedule offline {schedule} --project quality")["releaseState"] == "OFFLINE"
    dsctl(f"schedule delete {schedule} --project quality --force")
    assert dsctl("schedule list --project quality")["total"] == 0
