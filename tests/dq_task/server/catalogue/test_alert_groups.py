import pytest

GROUPS = "/api/alert-groups"


def change(dq, name, *channels):
    at = f"{GROUPS}/{name}"
    return dq.admin.ask("PATCH", at, {"revision": dq.admin.ask("GET", at)["revision"], "channels": channels})


def test_a_change_to_a_group_as_it_once_was_is_refused(dq, webhook):
    form = {"name": "raced", "channels": [{"type": kind, "url": webhook.url} for kind in ("webhook", "wecom")]}
    at, stale = f"{GROUPS}/raced", {"revision": dq.admin.ask("POST", GROUPS, form)["revision"], "channels": [0]}
    swapped = change(dq, "raced", 1, 0)

    assert [dq.admin.patch(at, json=each).status_code for each in (stale, {"channels": [0]})] == [409, 422]
    assert dq.admin.ask("GET", at) == swapped
    dq.admin.ask("DELETE", at)
    dq.admin.ask("POST", GROUPS, form)
    assert dq.admin.patch(at, json=stale).status_code == 409


def test_a_group_gets_test_messages_and_alerts_and_shows_no_secret(dq, webhook):
    channel = {"type": "webhook", "url": f"{webhook.url}/hunter2", "headers": {"x-key": "${env:SERVERS_OWN}"}}
    dq.admin.ask("POST", GROUPS, {"name": "ops", "channels": [channel | {"body": {"say": "${title}", "level": 2}}]})
    group = change(dq, "ops", {"url": "slack://hunter2/b/c"}, 0)
    assert [(each["type"], each["host"]) for each in group["channels"]] == [
        ("apprise", "slack"),
        ("webhook", "127.0.0.1"),
    ]

    change(dq, "ops", 1, {"type": "webhook", "url": "http://127.0.0.1:1/hunter2"})
    trials = dq.admin.ask("POST", f"{GROUPS}/ops/test")
    assert [each["ok"] for each in trials] == [True, False]
    assert webhook.messages == [{"say": "[dq test] Alerts reach this channel", "level": 2}]
    assert webhook.headers[0]["x-key"] == "${env:SERVERS_OWN}"
    assert "hunter2" not in f"{trials} {dq.admin.get(GROUPS).text} {dq.audited()}"

    change(dq, "ops", 0)
    failing = {"rule": "row_count", "fail_when": "actual > 0"}
    suite = {"datasource": "lake", "table": "orders", "alerts": "ops", "checks": [failing]}
    assert dq.admin.post("/api/run", json=suite).status_code == 409
    assert webhook.messages[1]["say"].startswith("[dq blocked]")
    dq.admin.ask("DELETE", f"{GROUPS}/ops")
    assert dq.admin.post("/api/run", json=suite).status_code == 422


def test_others_see_only_names_and_the_files_groups_are_read_only(dq):
    user, at = dq.user(), f"{GROUPS}/filed"

    assert user.ask("GET", at) == {
        "name": "filed",
        "is_in_file": True,
        "channels": None,
        "problem": "",
        "revision": None,
    }
    for client, status in ((user, 403), (dq.admin, 409)):
        answers = (
            client.post(GROUPS, json={"name": "Filed", "channels": []}),
            client.patch(at, json={"revision": "", "channels": []}),
        )
        assert {each.status_code for each in (*answers, client.delete(at))} == {status}
    assert user.post(f"{at}/test").status_code == 403


@pytest.mark.parametrize(
    "channel, complaint",
    [
        ({"type": "webhok", "url": "http://h/hunter2"}, "is not a type of channel"),
        ({"type": "webhook", "url": "hunter2"}, "should look like"),
        ({"type": "webhook", "url": "http://h/", "body": {"a": "${env:SERVERS_OWN}"}}, "only in dq.yaml"),
        ({"type": "webhook", "url": "http://h/", "body": "[1]"}, "body"),
        ({"type": "email", "url": "smtp://h"}, "needs `sender` and `to`"),
    ],
)
def test_a_wrong_channel_is_refused(dq, channel, complaint):
    answer = dq.admin.post(GROUPS, json={"name": "new", "channels": [channel]})

    assert answer.status_code == 422
    assert complaint in answer.json()["error"]
    assert "hunter2" not in answer.text
