import json
import shlex

import pytest

from tests.support.scheduler import TASK_INSTANCE_ID, run_shell_node
from tests.support.scheduler_api import PROJECT_CODE, TOKEN
from tests.support.upstream_tables import RESULTS

each_release = pytest.mark.parametrize("release", ["3.1", "3.2", "3.3"])
NIGHTLY = "orders.yaml customers.yaml --name nightly --cron '30 2 * * *'"


def states(scheduler):
    return [record["releaseState"] for record in scheduler.workflows + scheduler.schedules]


def codes(workflow):
    return {task["name"]: task["code"] for task in workflow["tasks"]}


@each_release
def test_a_new_workflow_goes_online_with_its_schedule(publish, scheduler, release):
    options = "--worker-group etl --environment 7 --tenant etl --retries 2 --retry-minutes 5"
    status, printed = publish(f"{NIGHTLY} {options}")
    assert status == 0
    assert f"on DolphinScheduler {release}" in printed
    (workflow,), (schedule,) = scheduler.workflows, scheduler.schedules
    assert states(scheduler) == ["ONLINE", "ONLINE"]
    keys = ("name", "taskType", "workerGroup", "environmentCode", "failRetryTimes", "failRetryInterval")
    assert [[task[key] for key in keys] for task in workflow["tasks"]] == [
        ["orders", "SHELL", "etl", 7, 2, 5],
        ["customers", "SHELL", "etl", 7, 2, 5],
    ]
    keys = ("crontab", "timezoneId", "workerGroup", "failureStrategy")
    assert [schedule[key] for key in keys] == ["0 30 2 * * ?", "Asia/Shanghai", "etl", "CONTINUE"]
    assert (workflow if release == "3.1" else schedule)["tenantCode"] == "etl"

    status, printed = publish(f"{NIGHTLY} {options}")
    assert (status, scheduler.changes) == (0, [])
    assert "up to date" in printed


@each_release
def test_the_published_node_gives_a_verdict(publish, scheduler, release, folder, mariadb):
    (folder / "dq.yaml").write_text(f"store: {mariadb.url}\ndatasources: {{lake: {{path: .}}}}")
    (folder / "t.csv").write_text("day,shop,c\nd20240313,a $b's,\nd20240314,a $b's,web\nd20240314,other,\n")
    (folder / "it's here.yaml").write_text(
        "datasource: lake\ntable: t.csv\nfilter: day = '${day}' AND shop = \"${shop}\"\n"
        "checks: [{rule: not_empty, column: c}]"
    )
    assert publish(shlex.join(["it's here.yaml", "-p", "day=d$[yyyyMMdd-1]", "-p", "shop=a $b's"]))[0] == 0
    (workflow,) = scheduler.workflows
    values = {item["prop"]: item["value"] for item in json.loads(workflow["globalParams"])}
    blocked, passed = (
        run_shell_node(workflow["tasks"][0]["taskParams"], time=time, release=release, workflow=values)
        for time in ("2024-03-14 02:30:00", "2024-03-15 02:30:00")
    )
    assert (blocked.returncode, passed.returncode) == (1, 0), blocked.stderr
    assert "1 row has an empty c" in blocked.stdout
    stored = mariadb.rows(f"SELECT statistics_value, state, task_instance_id FROM {RESULTS} ORDER BY id")
    assert stored == [(1, 2, TASK_INSTANCE_ID), (0, 1, TASK_INSTANCE_ID)]


@each_release
def test_an_update_keeps_codes_and_comes_back_online(publish, scheduler, folder):
    publish(NIGHTLY)
    (workflow,) = scheduler.workflows
    before = codes(workflow)
    (folder / "refunds.yaml").write_text((folder / "orders.yaml").read_text())
    status, printed = publish("refunds.yaml orders.yaml --name nightly --retries 3")
    assert status == 0
    assert "remove the node customers" in printed
    assert codes(workflow).keys() == {"refunds", "orders"}
    assert codes(workflow)["orders"] == before["orders"]
    assert codes(workflow)["refunds"] not in before.values()
    assert states(scheduler) == ["ONLINE", "ONLINE"]


@each_release
def test_an_update_keeps_what_was_set_in_the_scheduler(publish, scheduler):
    publish(f"{NIGHTLY} --tenant etl --worker-group etl -p shop=a")
    (workflow,), (schedule,) = scheduler.workflows, scheduler.schedules
    first, second = codes(workflow).values()
    own = {"timeout": 90, "executionType": "SERIAL_WAIT", "description": "Ask the data team"}
    workflow.update(own, locations=json.dumps([{"taskCode": first, "x": 7, "y": 8}]))
    workflow["tasks"][0].update(timeoutFlag="OPEN", timeout=30)
    workflow["relations"][1]["preTaskCode"] = first
    alerts = {"warningType": "FAILURE", "warningGroupId": 4, f"{scheduler.word}InstancePriority": "HIGH"}
    schedule.update(alerts, endTime="2999-01-01 00:00:00")

    assert publish("orders.yaml customers.yaml --name nightly --cron '0 3 * * *' -p region=east")[0] == 0
    assert workflow.items() >= own.items()
    assert json.loads(workflow["locations"])[0] == {"taskCode": first, "x": 7, "y": 8}
    assert [item["prop"] for item in json.loads(workflow["globalParams"])] == ["shop", "region"]
    assert workflow["tasks"][0].items() >= {"timeoutFlag": "OPEN", "timeout": 30, "workerGroup": "etl"}.items()
    lines = sorted((line["preTaskCode"], line["postTaskCode"]) for line in workflow["relations"])
    assert lines == [(0, first), (first, second)]
    assert schedule.items() >= {**alerts, "crontab": "0 0 3 * * ?", "failureStrategy": "CONTINUE"}.items()
    assert ((workflow | schedule)["tenantCode"], schedule["endTime"]) == ("etl", "2999-01-01 00:00:00")


def test_a_new_cron_leaves_the_workflow_online(publish, scheduler):
    publish(NIGHTLY)
    assert publish(f"{NIGHTLY} --cron '0 4 * * *'")[0] == 0
    assert scheduler.changes == ["stop_schedule", "update_schedule", "start_schedule"]


@pytest.mark.parametrize("edit", [{"flag": "NO"}, {"taskParams": {"rawScript": "true"}}])
def test_a_node_that_was_switched_off_is_mended(publish, scheduler, edit):
    publish("orders.yaml")
    published = dict(scheduler.workflows[0]["tasks"][0])
    scheduler.workflows[0]["tasks"][0].update(edit)
    assert publish("orders.yaml")[0] == 0
    assert scheduler.workflows[0]["tasks"] == [published]


def test_only_a_cron_wakes_a_paused_or_ended_schedule(publish, scheduler):
    publish("orders.yaml --cron '0 4 * * *'")
    scheduler.schedules[0].update(
        releaseState="OFFLINE", startTime="2019-01-01 00:00:00", endTime="2020-01-01 00:00:00"
    )
    assert "schedule is offline" in publish("orders.yaml --worker-group etl")[1]
    assert states(scheduler) == ["ONLINE", "OFFLINE"]
    assert "renew the schedule" in publish("orders.yaml --cron '0 4 * * *'")[1]
    assert states(scheduler) == ["ONLINE", "ONLINE"]
    assert scheduler.schedules[0]["endTime"] > "2100"


def test_a_release_that_refuses_a_start_in_the_past(publish, scheduler, folder):
    (folder / "dq.yaml").write_text((folder / "dq.yaml").read_text().replace("Asia/Shanghai", "UTC"))
    scheduler.refuses_past_start = True
    assert publish(NIGHTLY)[0] == 0
    assert states(scheduler) == ["ONLINE", "ONLINE"]


def test_a_tenant_without_a_schedule_is_pointed_out(publish):
    assert "--tenant has no effect" in publish("orders.yaml --tenant etl")[1]


@pytest.mark.parametrize("name", ["orders", "订单 100% & more"])
def test_the_exact_name_is_found_on_a_later_page(publish, scheduler, name):
    scheduler.projects[:0] = [{"name": f"warehouse {number}", "code": number} for number in range(150)]
    for number in range(230):
        scheduler.add_workflow(f"{name} {number}")
    assert publish(f"orders.yaml --name '{name}'")[0] == 0
    assert publish(f"orders.yaml --name '{name}' --retries 1")[0] == 0
    assert [workflow["version"] for workflow in scheduler.workflows] == [1] * 230 + [2]


def test_more_nodes_than_one_call_gives_codes(publish, scheduler, folder):
    for number in range(101):
        (folder / f"{number}.yaml").write_text((folder / "orders.yaml").read_text())
    assert publish(" ".join(f"{number}.yaml" for number in range(101)) + " --name all")[0] == 0
    assert len(set(codes(scheduler.workflows[0]).values())) == 101


def test_the_work_of_others_is_replaced_only_on_request(publish, scheduler):
    workflow = scheduler.add_workflow("orders", nodes=["load", "orders"])
    code = codes(workflow)["orders"]
    status, printed = publish("orders.yaml")
    assert (status, scheduler.changes) == (2, [])
    assert "did not make: load, orders" in printed
    assert publish("orders.yaml --overwrite")[0] == 0
    assert (codes(workflow), workflow["tasks"][0]["taskType"]) == ({"orders": code}, "SHELL")
    assert publish("orders.yaml --retries 1")[0] == 0


def test_a_dry_run_only_reads(publish, scheduler):
    status, printed = publish(f"{NIGHTLY} --dry-run")
    assert (status, scheduler.changes) == (0, [])
    assert "create the schedule 0 30 2 * * ? (Asia/Shanghai)" in printed
    publish(NIGHTLY)
    assert "change failRetryTimes from 0 to 4 in the node orders" in publish(f"{NIGHTLY} --retries 4 --dry-run")[1]
    assert scheduler.changes == []


@pytest.mark.parametrize("release", ["3.1"])
def test_a_project_code_a_token_file_a_browsers_url_and_a_given_release(publish, scheduler, folder, monkeypatch):
    monkeypatch.delenv("DQ_SCHEDULER_TOKEN")
    (folder / "token").write_text(f"{TOKEN}\n")
    where = f"--url {scheduler.url}/ui/projects/list --project {PROJECT_CODE} --token-file token"
    assert publish(f"orders.yaml {where} --release 3.1.9")[0] == 0
    assert "unknown" not in scheduler.calls
    status, printed = publish(f"orders.yaml {where} --release 3.4")
    assert (status, scheduler.changes) == (3, [])
    assert "--release" in printed


def test_paths_on_the_workers(publish, scheduler):
    assert publish("orders.yaml --dq /opt/dq/bin/dq --worker-folder /etc/dq")[0] == 0
    script = scheduler.workflows[0]["tasks"][0]["taskParams"]["rawScript"]
    assert "/opt/dq/bin/dq run /etc/dq/orders.yaml" in script
    assert "--config /etc/dq/dq.yaml" in script


def test_the_workers_need_the_files_of_sets_too(publish, folder):
    (folder / "shared").mkdir()
    (folder / "shared/sets.yaml").write_text("sets: {key: [{rule: unique, column: c}]}")
    (folder / "keys.yaml").write_text("{datasource: lake, table: t, include: shared/sets.yaml, checks: [{use: key}]}")
    _, printed = publish("keys.yaml --dq /bin/dq --worker-folder /etc/dq --dry-run")
    assert "Each worker needs /bin/dq, /etc/dq/dq.yaml, /etc/dq/keys.yaml, /etc/dq/shared/sets.yaml\n" in printed


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        ("inner", "inner: this is a folder"),
        ("missing.yaml", "cannot be read"),
        ("orders.yaml wrong.yaml --name n", "not_empty"),
        ("regional.yaml", "-p region=VALUE"),
        ("-", "standard input"),
        ("orders.yaml customers.yaml", "needs a --name"),
        ("orders.yaml ./orders.yaml --name n", "its own name"),
        ("orders.yaml --name ' '", "not a name"),
        ("orders.yaml --cron daily", "second first"),
        ("orders.yaml -p 'a}=1'", "scheduler's parameter"),
        ("orders.yaml --config inner/dq.yaml", "SQLite"),
        ("orders.yaml --worker-folder etc", "absolute path"),
        ("orders.yaml --config inner/shared.yaml --worker-folder /etc/dq", "must be under"),
        ("orders.yaml --dq bin/dq", "absolute path"),
        ("orders.yaml --release 2.0", "3.1, 3.2, 3.3"),
        ("orders.yaml --timeout 0", "more than 0"),
        ("orders.yaml --url 127.0.0.1:12345", "write it as"),
        (f"orders.yaml --url http://me:{TOKEN}@127.0.0.1", "leave out the login"),
        (f"orders.yaml --token-file {TOKEN}", "cannot be read"),
        ("orders.yaml --token-file dq.yaml", "token and nothing else"),
    ],
)
def test_wrong_input_sends_nothing(publish, scheduler, folder, arguments, complaint):
    suite = (folder / "orders.yaml").read_text()
    (folder / "wrong.yaml").write_text(suite.replace("not_empty", "not_emtpy"))
    (folder / "regional.yaml").write_text(suite + "\nfilter: region = '${region}'")
    (folder / "inner").mkdir()
    (folder / "inner/dq.yaml").write_text("datasources: {lake: {path: .}}")
    (folder / "inner/shared.yaml").write_text((folder / "dq.yaml").read_text())
    status, printed = publish(arguments)
    assert (status, scheduler.calls) == (2, [])
    assert complaint in printed


@pytest.mark.parametrize("project", ["ware", "404"])
def test_an_unknown_project(publish, project):
    status, printed = publish(f"orders.yaml --project {project}")
    assert status == 2
    assert f"no project with the name or code {project}" in printed
