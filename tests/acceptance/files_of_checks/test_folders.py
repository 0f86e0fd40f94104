import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

import dq_task
from tests.support.datavines import connector, job, metric
from tests.support.forms import NULL, form, node
from tests.support.project import bad_values, suite

DAY = ("--time", "2024-03-14")
IDS = suite({"rule": "not_null", "column": "id"}, table="orders")
CHANNELS = suite({"rule": "not_null", "column": "channel"}, table="orders")


@pytest.fixture(autouse=True)
def files(folder, save):
    save("checks/a.yaml", CHANNELS)
    save("checks/b/订单.YML", IDS)
    save("checks/c.json", node("form", form(NULL, "orders", src_field="id")))


def test_a_folder_is_one_object_with_one_exit_status(dq, save, webhook):
    save("checks/sets.yaml", {"sets": {"a": IDS["checks"]}})
    save("checks/.draft.yaml", "[")
    save("checks/a.yaml.bak", CHANNELS)
    save("checks/README.md", "checks: all of them")
    save("dq.prod.yaml", {"datasources": {}})
    save("data/events.json", '{"id": 1}\n{"id": 2}')
    assert dq("run", ".", "checks/a.yaml", "dq.yaml", *DAY, "--format", "json") == 1
    result = json.loads(dq.out)
    assert [(each["file"], each["run_name"], each["outcome"]) for each in result["checks"]] == [
        ("checks/a.yaml", "a", "failed"),
        ("checks/b/订单.YML", "订单", "passed"),
        ("checks/c.json", "form", "passed"),
    ]
    assert (result["exit_status"], [run["exit_status"] for run in result["runs"]]) == (1, [1, 0, 0])
    assert [(message["name"], message["id"]) for message in webhook.messages] == [("a", result["runs"][0]["id"])]


def test_the_text_ends_with_one_summary(dq):
    assert dq("run", "checks", *DAY) == 1
    assert "BLOCKED      checks/a.yaml: 1 failed (block)\n\nEngine" in dq.out
    assert dq.out.count("Exit status") == 1
    assert dq.out.endswith("BLOCKED: 1 failed (block), 2 passed, in 3 files. Exit status 1.\n")


def test_each_file_stands_as_if_it_ran_alone(dq):
    assert dq("run", "checks/a.yaml", *DAY) == 1
    assert dq("waive", "not_null(channel)", "--reason", "known", "--for", "1h") == 0
    assert dq("run", "checks", *DAY) == 0
    assert "WAIVED" in dq.out
    assert [dq("wait", name, "--date", "2024-03-14", "--timeout", "0") for name in ("订单", "form", "checks")] == [
        0,
        0,
        3,
    ]


@pytest.mark.parametrize("shop", ["mariadb", "postgres"], indirect=True)
def test_files_about_one_table_share_a_scan_and_keep_their_own_error_rows(engine):
    result = dq_task.run(["checks/b", "checks/a.yaml"], engine=engine)
    ids, channels = result.checks
    assert (ids.actual, channels.actual, bad_values(channels, "id")) == (0, 1, ["5"])
    assert Path(channels.error_rows).parts[-2:] == (result.runs[1].id, "1-not_null-channel")
    sent = [{each for each in check.statements if "://" in each.place} for check in result.checks]
    assert sent[0] and sent[0] == sent[1]


@pytest.mark.parametrize("shop", ["postgres"], indirect=True)
def test_datavines_jobs_keep_their_own_connections(dq, save, shop, csv):
    csv.create("t", "v INT", [(None,), (None,)])
    save("checks/d.json", job(connector(shop), metric("column_null", "count lte 0", table="orders", column="channel")))
    save("checks/e.json", job(connector(csv), metric("column_null", "count lte 0", column="v")))
    assert dq("validate", "checks", "--connect") == 0
    assert [check.actual for check in dq_task.run("checks").checks] == [1, 0, 0, 1, 2]


def test_a_missing_table_spares_the_other_files(save):
    save("checks/0.yaml", IDS | {"table": "typo"})
    result = dq_task.run(Path("checks"))
    assert (result.exit_status, [run.exit_status for run in result.runs]) == (3, [3, 1, 0, 0])


@pytest.mark.parametrize(
    "name, content, complaint",
    [
        ("z.yaml", "chekcs: []", "checks/z.yaml: this is neither a suite"),
        ("z.yaml", "", "checks/z.yaml: the file is empty"),
        ("z.yaml", {"sets": {}, "check": []}, "checks/z.yaml:1: check: is not a known key"),
        ("z.ymal", IDS, "checks/z.ymal: this looks like checks"),
        ("z.yaml.txt", IDS, "checks/z.yaml.txt: this looks like checks"),
        ("z.json", IDS | {"datasource": "lake", "table": "../t"}, "checks/z.json:1: checks[0]: the table ../t is"),
    ],
)
def test_one_wrong_file_keeps_all_from_running(dq, save, name, content, complaint):
    save(f"checks/{name}", content)
    assert (dq("run", "checks"), dq.out, Path(".dq").exists()) == (2, "", False)
    assert complaint in dq.err


def test_a_folder_with_nothing_to_run_does_not_pass(dq, save):
    save("shared/sets.yaml", {"sets": {"a": IDS["checks"]}})
    assert (dq("run", "checks", "shared"), dq.err) == (2, "dq: shared: this folder has no file of checks\n")


def test_junit_has_a_suite_for_each_file(dq, save):
    save("checks/b/a.yaml", IDS | {"table": "typo"})
    assert dq("run", "checks", "--format", "junit") == 3
    root = ElementTree.fromstring(dq.out)
    assert root.attrib | {"time": ""} == {"name": "checks", "tests": "4", "failures": "1", "errors": "1", "time": ""}
    assert [(each.get("name"), each.get("failures"), each.get("errors")) for each in root] == [
        ("a (checks/a.yaml)", "1", "0"),
        ("a (checks/b/a.yaml)", "0", "1"),
        ("订单", "0", "0"),
        ("form", "0", "0"),
    ]
    assert root[2][0].get("classname") == "订单.orders"
    assert root.findtext(".//failure").startswith(
        "1 row has no channel; fails when actual > 0\norders in shop: 13 rows"
    )
