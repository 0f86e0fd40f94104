from datetime import datetime, timedelta
from itertools import pairwise

import pytest

from tests.support.dq_server import start_server
from tests.support.scheduler_tables import without_password
from tests.support.schedules import EVERY_SECOND, FAR_OFF, all_of, eventually, save, schedule, soon


@pytest.mark.parametrize("kind", ["sqlite", "mariadb", "postgres"])
def test_each_firing_runs_once_across_kills(kind, request, tmp_path, webhook):
    (tmp_path / "t.csv").write_text("id\n1\n")
    config = {"datasources": {"lake": {"path": "."}}, "alerts": {"late": [{"type": "webhook", "url": webhook.url}]}}
    if kind != "sqlite":
        database = request.getfixturevalue(kind).database
        config["store"] = {"url": without_password(database), "password": database.password}

    def let_fire(server, more):
        wanted = len(all_of(server.admin, f"{path}/firings")) + more
        eventually(lambda: len(all_of(server.admin, f"{path}/firings")) >= wanted)

    with start_server(tmp_path, config, workers=1) as first, start_server(tmp_path, workers=1) as second:
        path = schedule(first.admin, save(first.admin), EVERY_SECOND)
        form = {"name": "never", "suite": "never", "cron": FAR_OFF, "look_back": "1h", "alert_group": "late"}
        soon(first.admin, f"/api/deadlines/{first.admin.ask('POST', '/api/deadlines', form)['id']}")
        eventually(lambda: webhook.messages)
        let_fire(first, 2)
        first.process.kill()
        let_fire(second, 2)
        second.process.kill()
    with start_server(tmp_path, workers=1) as third:
        let_fire(third, 2)
        eventually(lambda: 0 in [run["exit_status"] for run in all_of(third.admin, "/api/runs")])
        id = third.admin.ask("PATCH", path, {"is_enabled": False})["id"]
        firings = all_of(third.admin, f"{path}/firings")
        runs = all_of(third.admin, "/api/runs", origin=f"schedule:{id}")

    times = [datetime.fromisoformat(firing["time"]) for firing in firings]
    assert {later - earlier for later, earlier in pairwise(times)} == {timedelta(seconds=1)}
    assert [firing["started_id"] for firing in firings] == [run["id"] for run in runs]
    assert [message["title"] for message in webhook.messages] == ["[dq error] never: has not run in time"]
