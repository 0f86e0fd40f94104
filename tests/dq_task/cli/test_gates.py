"""What a scheduler's node does: its options, its outputs, waivers, waiting, and who is told."""

import json
import re
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path

import pytest

from dq_task.operations import waiting
from dq_task.store import waivers
from tests.support.forms import NULL, form, node, value_comparison
from tests.support.upstream_tables import HISTORY, RESULTS

NOT_NULL = {"rule": "not_null", "column": "v"}
DAY = ("--time", "2024-03-14 02:00")
WAIVE = ("waive", "not_null(v)", "--reason", "late feed", "--for", "6h")
WAIT = ("wait", "orders", "--date", "2024-03-14", "--timeout", "0")

on_each_store = pytest.mark.parametrize("store", ["sqlite", "mariadb", "postgres"], indirect=True)


@pytest.fixture
def store(request):
    return request.getfixturevalue(getattr(request, "param", "sqlite"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, store, webhook):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DQ_CONFIG", raising=False)
    channel = {"type": "webhook", "url": webhook.url}
    config = {
        "timezone": "Asia/Shanghai",
        "store": store.datasource,
        "datasources": {"lake": {"id": 1, "path": "."}, "copy": {"id": 2, "path": "."}},
        "alerts": {
            "default": [channel],
            "oncall": [channel],
            "platform": [channel],
            "中文": [channel | {"language": "zh"}],
        },
        "alert_routes": {"error": "platform"},
        "owners": {"payments": {"mobile": "13800000000"}},
    }
    Path("dq.yaml").write_text(json.dumps(config))
    table_has(bad_rows=2)
    write_suite(NOT_NULL)


@pytest.fixture
def run(dq):
    return lambda *arguments, at=DAY: dq("run", "orders.json", *at, *arguments)


def table_has(bad_rows):
    Path("t.csv").write_text("region,dt,v\neast,20240313,1\nwest,20240313,1\n" + "west,20240313,\n" * bad_rows)


def write_suite(*checks, file="orders.json", **settings):
    Path(file).write_text(json.dumps({"datasource": "lake", "table": "t.csv", **settings, "checks": checks}))


def configure(**settings):
    Path("dq.yaml").write_text(json.dumps(json.loads(Path("dq.yaml").read_text()) | settings))


def told(webhook):
    return [(message["group"], message["status"]) for message in webhook.messages]


@pytest.mark.parametrize("day", ["20240313", "2024-03-13"])
def test_the_biz_date_is_the_day_before(run, dq, day):
    write_suite(NOT_NULL, filter="dt = '${system.biz.date}'")
    assert run(at=("--biz-date", day)) == 1
    assert "business time 2024-03-14 00:00:00 Asia/Shanghai" in dq.out
    assert "where dt = '20240313': 4 rows checked" in dq.out


@pytest.mark.parametrize(
    "arguments",
    [
        ("--biz-date", "20240230"),
        ("--biz-date", "20240313", *DAY),
        ("--workflow-instance-id", "${system.workflow.instance.id}"),
        ("--outputs", "a)"),
    ],
)
def test_wrong_options_run_nothing(run, webhook, arguments):
    assert (run(*arguments, at=()), webhook.bodies) == (2, [])


@on_each_store
def test_the_schedulers_ids_are_recorded_where_they_fit(run, store):
    run("--workflow-id", "13215479652704", "--workflow-instance-id", "12", "--task-instance-id", "345")
    ids = "process_definition_id, process_instance_id, task_instance_id"
    assert store.rows(f"SELECT {ids} FROM {RESULTS}") == [(None, 12, 345)]
    assert store.rows(f"SELECT task_instance_id FROM {HISTORY}") == [(345,)]
    assert store.rows("SELECT workflow_id, task_instance_id FROM dq_run") == [("13215479652704", "345")]


def test_outputs_are_those_of_the_worst_check_and_nothing_else_sets_one(run, dq):
    write_suite({"rule": "row_count", "fail_when": "actual < 1"}, NOT_NULL, filter="region <> '#{setValue(x=1)}'")
    assert run("--outputs", "dq", "--observe") == 0
    outputs = dict(re.findall(r"[$#]\{setValue\((\w+)=([^)]*)\)}", dq.out))
    assert Path(outputs.pop("dq_error_rows"), "_SUCCESS").exists()
    assert outputs == {"dq_outcome": "failed", "dq_actual": "2", "dq_expected": "null", "dq_error_row_count": "2"}


def test_outputs_leave_json_whole(run, dq):
    run("--outputs", "dq", "--format", "json")
    assert json.loads(dq.out)["exit_status"] == 1
    assert dq.err.startswith("${setValue(dq_outcome=failed)}\n")


def test_observing_records_and_alerts_but_does_not_block(run, dq, store, webhook):
    assert run("--observe") == 0
    assert "Otherwise it would have been blocked" in dq.out
    assert store.rows(f"SELECT state, failure_strategy FROM {RESULTS}") == [(2, 0)]
    assert (told(webhook), dq(*WAIT)) == ([("default", "alert")], 0)


def test_each_kind_of_trouble_and_its_end_go_to_its_own_group(run, webhook):
    write_suite(NOT_NULL, NOT_NULL | {"on_failure": "alert"}, alerts={"block": "oncall"}, owner="payments")
    steps = []
    for change in (
        lambda: None,
        Path("t.csv").unlink,
        lambda: table_has(0),
        lambda: table_has(1),
        lambda: table_has(0),
    ):
        change()
        run()
        steps.append(sorted(told(webhook)))
        assert {message["mobiles"] for message in webhook.messages} == {"13800000000"}
        webhook.bodies.clear()
    failing, recovered = (
        [("default", "alert"), ("oncall", "blocked")],
        [("default", "recovered"), ("oncall", "recovered")],
    )
    assert steps == [failing, [("platform", "error")], [*recovered, ("platform", "recovered")], failing, recovered]
    assert (run(), webhook.bodies) == (0, [])


def test_an_outage_that_returns_after_its_end_is_reported_again(run, webhook):
    for _ in range(2):
        Path("t.csv").unlink()
        run()
        table_has(0)
        run()
    assert [status for _, status in told(webhook)] == ["error", "recovered"] * 2


@on_each_store
def test_another_region_or_an_earlier_day_is_no_recovery(run, webhook):
    write_suite(NOT_NULL, filter="region = '${region}'")
    run("-p", "region=west")
    run("-p", "region=east")
    table_has(0)
    run("-p", "region=west", at=("--time", "2024-03-10"))
    assert told(webhook) == [("default", "blocked")]
    run("-p", "region=west", at=("--time", "2024-03-15"))
    assert webhook.messages[1]["title"] == "[dq recovered] orders: 1 check recovered"


def test_a_form_can_name_its_group_and_be_reported_in_chinese(run, webhook):
    task = form(NULL, "t.csv", src_field="v", fails_when="actual / expected > 10", expected="source rows")
    Path("orders.json").write_text(json.dumps(node("订单", task) | {"alerts": "中文", "owner": "payments"}))
    run("--error-rows", "0")
    assert webhook.messages[0]["text"].split("\n") == [
        "[dq 阻断] 订单：1 项检查失败",
        "业务时间 2024-03-14 02:00:00 Asia/Shanghai",
        "负责人：payments",
        "",
        "【阻断】订单",
        "2 行的 v 为空；期望值 4（检查的行数）；实际值 / 期望值为 50%；失败条件：实际值 / 期望值 > 10%",
        "范围：lake 中的 t.csv，共 4 行",
    ]


@pytest.mark.parametrize(
    "wrong, complaint",
    [
        ({"owner": "paymnets"}, "Did you mean payments?"),
        ({"alerts": {"blocks": "oncall"}}, "Did you mean block?"),
        ({"alerts": {"block": "oncal"}}, "Did you mean oncall?"),
    ],
)
def test_a_misspelt_audience_is_wrong_input(run, dq, wrong, complaint):
    write_suite(NOT_NULL | wrong)
    assert (run(), complaint in dq.err) == (2, True)


def test_kept_alerts_can_be_sent_without_a_run(run, dq, webhook):
    webhook.status = 429
    assert (run(), dq("alerts")) == (1, 3)
    webhook.status = 200
    assert [(dq("alerts"), dq.out) for _ in range(2)] == [(0, "Alerts: 1 sent\n"), (0, "No alert is waiting.\n")]


@on_each_store
def test_a_waiver_lets_one_check_through_and_keeps_its_verdict(run, dq, store, webhook):
    write_suite(NOT_NULL, alerts={"block": "oncall"})
    assert (run(), dq(*WAIVE, "--by", "night shift"), run("--format", "json")) == (1, 0, 0)
    (check,) = json.loads(dq.out)["checks"]
    assert (check["outcome"], check["waiver"]["reason"]) == ("failed", "late feed")
    assert store.rows(f"SELECT state FROM {RESULTS}") == [(2,), (2,)]
    assert told(webhook) == [("oncall", "blocked"), ("oncall", "waived"), ("oncall", "waived")]
    assert dq("waive") == 0
    (recorded,) = store.rows("SELECT waiver FROM dq_result WHERE waiver IS NOT NULL")[0]
    for text in (recorded, dq.out, *(message["text"] for message in webhook.messages[1:])):
        assert re.search(r"waived by night shift \(.+@.+\) until .+: late feed", text)

    write_suite(NOT_NULL, {"rule": "row_count", "fail_when": "actual < 9"})
    assert run() == 1


def test_a_waiver_expires_or_is_ended(run, dq, monkeypatch):
    class Tomorrow(datetime):
        now = staticmethod(lambda zone: datetime.now(zone) + timedelta(hours=6, seconds=1))

    run(), dq(*WAIVE)
    with monkeypatch.context() as patch:
        patch.setattr(waivers, "datetime", Tomorrow)
        assert run() == 1
    assert (run(), dq("waive", "not_null(v)", "--end", "--reason", "repaired"), run()) == (0, 0, 1)


def test_a_waiver_does_not_cover_an_error(run, dq):
    run(), dq(*WAIVE)
    Path("t.csv").unlink()
    assert run() == 3


def test_a_value_comparison_can_be_waived(run, dq):
    task = value_comparison("t.csv", "t.csv", "count(*)", fails_when="actual - expected = 0")
    Path("orders.json").write_text(json.dumps(node("not_null(v)", task)))
    assert (run(), dq(*WAIVE), run()) == (1, 0, 0)


def test_of_two_blocked_checks_with_one_name_the_user_picks(run, dq):
    write_suite(NOT_NULL, file="refunds.json")
    run(), dq("run", "refunds.json")
    assert dq(*WAIVE) == 2
    assert dq(*WAIVE, "--run", re.search(r"--run (\w+)  refunds", dq.err)[1]) == 0
    assert (run(), dq("run", "refunds.json")) == (1, 0)


@pytest.mark.parametrize(
    "arguments",
    [
        WAIVE[:4],
        (*WAIVE[:2], *WAIVE[4:]),
        (*WAIVE[:3], " ", *WAIVE[4:]),
        (*WAIVE[:4], "--until", "2024-03-14"),
        (*WAIVE[:4], "--for", "soon"),
        (*WAIVE[:4], "--for", "6"),
        (*WAIVE[:4], "--end"),
        ("waive", "NOT_NULL(v)", *WAIVE[2:]),
    ],
)
def test_a_waiver_needs_a_known_check_a_reason_and_an_expiry(run, dq, arguments):
    assert (run(), dq(*arguments), run()) == (1, 2, 1)


@on_each_store
def test_wait_exits_as_the_days_last_run_did(run, dq):
    run(at=("--time", "2024-03-13 23:59:59"))
    assert (dq(*WAIT), "timed out" in dq.err) == (3, True)
    run()
    assert (dq(*WAIT), "2 rows have no v" in dq.out) == (1, True)
    Path("t.csv").unlink()
    assert (run(), dq(*WAIT)) == (3, 3)
    table_has(0)
    assert (run(), dq(*WAIT), dq("wait", "orders", "--biz-date", "20240313")) == (0, 0, 0)
    assert dq("wait", "orders", "--time", "2024-03-13 23:59:59") == 1


def test_wait_heeds_waivers_and_can_follow_one_check(run, dq):
    write_suite(NOT_NULL, {"rule": "row_count", "fail_when": "actual < 1"})
    run()
    assert [dq(*WAIT, "--check", name) for name in ("row_count", "not_null(v)", "rowcount")] == [0, 1, 2]
    assert (dq(*WAIVE), dq(*WAIT)) == (0, 0)


def test_wait_counts_every_region_and_forgets_an_edited_check(run, dq):
    write_suite(NOT_NULL, filter="region = '${region}'")
    assert (run("-p", "region=west"), run("-p", "region=east"), dq(*WAIT)) == (1, 0, 1)
    write_suite(NOT_NULL, filter="region = '${region}' AND v = '1'")
    assert (run("-p", "region=west"), dq(*WAIT)) == (0, 0)


def test_wait_sees_a_repair_that_comes_later(run):
    run()
    command = [sys.executable, "-m", "dq_task", *WAIT[:-1], "60", "--interval", "0.1", "--until-ok"]
    with ThreadPoolExecutor() as pool:
        waiter = pool.submit(subprocess.run, command)
        time.sleep(1.5)
        assert not waiter.done()
        table_has(0)
        run()
        assert waiter.result().returncode == 0


def test_wait_can_tell_nodes_of_one_name_apart(run, dq):
    table_has(0)
    run("--workflow-id", "1")
    assert [dq(*WAIT, "--workflow-id", workflow) for workflow in "12"] == [0, 3]


def test_a_frozen_store_does_not_hold_wait_long_past_its_timeout(dq, monkeypatch, caplog):
    monkeypatch.setattr(waiting, "STORE_SECONDS", 1)
    with socket.create_server(("127.0.0.1", 0)) as frozen:
        configure(store=f"mysql://dq@127.0.0.1:{frozen.getsockname()[1]}/dq")
        assert (dq(*WAIT), "no answer in 1 seconds" in caplog.text) == (3, True)


@on_each_store
def test_another_dates_pass_neither_ends_a_block_nor_hides_it(run, dq, webhook):
    write_suite(NOT_NULL, filter="dt = '${day}'", allow_empty=True)
    assert (run("-p", "day=20240313"), run("-p", "day=20240312"), dq(*WAIT)) == (1, 0, 1)
    assert told(webhook) == [("default", "blocked")]
    table_has(0)
    assert (run("-p", "day=20240313"), dq(*WAIT), told(webhook)[-1]) == (0, 0, ("default", "recovered"))


def test_names_that_hold_the_day_keep_their_waiver_and_their_recovery(run, dq, webhook):
    write_suite(NOT_NULL | {"table": "t_$[yyyyMMdd].csv"}, name="orders $[yyyy-MM-dd]")
    for day, bad_rows in ((14, 1), (15, 1), (16, 0)):
        table_has(bad_rows)
        Path("t.csv").rename(f"t_202403{day}.csv")
    assert (run(), dq("waive", "not_null(t_20240314.csv.v)", *WAIVE[2:])) == (1, 0)
    assert [run(at=("--time", f"2024-03-{day}")) for day in (15, 16)] == [0, 0]
    assert told(webhook)[-2:] == [("default", "waived"), ("default", "recovered")]


def test_waiving_twice_does_not_move_on_to_a_namesake(run, dq):
    write_suite(NOT_NULL, filter="region <> '${region}'")
    run("-p", "region=east"), run("-p", "region=north"), dq(*WAIVE)
    assert dq(*WAIVE, "--run", re.search(r"--run (\w+) .*'east'", dq.err)[1]) == 0
    assert (dq(*WAIVE), run("-p", "region=north")) == (2, 1)


def test_a_blocked_backfill_is_among_the_checks_that_a_name_may_mean(run, dq):
    write_suite(NOT_NULL, file="refunds.json")
    run(at=("--time", "2024-03-01")), dq("run", "refunds.json")
    table_has(0)
    assert (run(), dq(*WAIVE)) == (0, 2)


def test_the_end_of_a_waiver_and_its_limits_are_plain(run, dq, webhook):
    Path("t.csv").unlink()
    assert (run(), dq(*WAIVE), "does not cover" in dq.out) == (3, 0, True)
    dq("waive", "not_null(v)", "--end", "--reason", "repaired")
    assert webhook.messages[-1]["title"].endswith("(waiver ended)")


def test_the_end_of_an_outage_brings_what_was_held(run, dq, webhook):
    Path("t.csv").unlink()
    run(), run(), run()
    assert (dq("alerts"), dq.out) == (0, "Still waiting: 2 alerts.\n")
    table_has(0)
    run()
    assert [message["title"] for message in webhook.messages[1:]] == [
        "[dq error] 2 delayed alerts",
        "[dq recovered] orders: 1 check recovered",
    ]


def test_alerts_that_no_channel_will_get_are_pointed_out(run, dq, webhook, caplog):
    webhook.status = 500
    run()
    configure(alerts={"platform": [{"type": "webhook", "url": webhook.url}]})
    assert (dq("alerts"), "does not have: 1 alert" in dq.out) == (0, True)
    assert (run(), "the group default, which is not under" in caplog.text) == (1, True)


@pytest.mark.parametrize("command", [WAIT, ("waive",), ("alerts",)])
def test_whichever_command_comes_first_makes_the_home_private(dq, command):
    configure(store=None)
    dq(*command)
    assert Path(".dq").stat().st_mode & 0o777 == 0o700


def test_json_gives_the_scheduler_no_order(run, dq):
    write_suite(NOT_NULL, filter=(condition := "region NOT IN ('#{setValue(x=1)}', 'application_1_2')"))
    run("--format", "json")
    assert not re.search(r"setValue\(|application_1", dq.out)
    assert json.loads(dq.out)["checks"][0]["filter"] == condition
