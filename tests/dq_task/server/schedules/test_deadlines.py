import json

import pytest

from dq_task.cli.process import invoke
from tests.support.schedules import FAR_OFF, SUITE, eventually, save, soon


def deadline(client, name, **form):
    made = client.ask("POST", "/api/deadlines", {"name": name, "cron": FAR_OFF, "look_back": "1h"} | form)
    return f"/api/deadlines/{made['id']}"


def are_missed(client, *paths):
    times = [soon(client, path).isoformat().replace("+00:00", "Z") for path in paths]
    for path, time in zip(paths, times, strict=True):
        eventually(lambda: client.ask("GET", path)["last_judged_at"] == time)  # noqa: B023
    return [client.ask("GET", path)["last_missed_at"] == time for path, time in zip(paths, times, strict=True)]


def test_a_saved_check_that_has_not_run_alerts_its_group(dq, hook):
    user = dq.user("lake")
    ran, idle = save(user), save(user)
    user.ask("POST", "/api/run", saved_id=ran)
    paths = deadline(user, "punctual", saved_id=ran), deadline(user, "idle", saved_id=idle, alert_group="zh")

    assert are_missed(user, *paths) == [False, True]
    (alert,) = eventually(lambda: [each for each in hook.messages if each.get("name") in ("punctual", "idle")])
    assert alert["title"] == "[dq 出错] idle：未按时运行"
    assert dq.user("lake").get(paths[0]).status_code == 404


def test_an_outside_run_counts_if_it_is_recent_and_the_owner_may_see_its_verdict(dq, tmp_path):
    for name, table, status in (("outside", "t", 0), ("broken", "missing", 3)):
        (file := tmp_path / f"{name}.json").write_text(json.dumps(SUITE | {"table": table}))
        assert invoke(["run", str(file), "--config", str(dq.folder / "dq.yaml")]) == status
    user, outsider = dq.user("lake"), dq.user()
    paths = [
        deadline(user, "met", suite="outside"),
        deadline(user, "too old", suite="outside", look_back="1s"),
        deadline(user, "no verdict", suite="broken"),
        deadline(outsider, "not theirs", suite="outside"),
    ]
    assert are_missed(dq.admin, *paths) == [False, True, True, True]


@pytest.mark.parametrize(
    "form", [{}, {"suite": "a", "saved_id": 1}, {"suite": "a", "look_back": "8d"}, {"suite": "a", "look_back": "x"}]
)
def test_wrong_input_is_refused(dq, form):
    usual = {"name": "x", "cron": FAR_OFF, "look_back": "1h"}
    assert dq.admin.post("/api/deadlines", json=usual | form).status_code == 422
