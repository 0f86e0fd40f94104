import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

import dq_task
from dq_task.store import timed_store
from tests.support.forms import NULL, form
from tests.support.project import suite

RANGE = ("--from", "2024-03-01", "--to", "2024-03-04")
BACKFILL = ("backfill", "orders.yaml", *RANGE)
DAILY = {"table": "orders", "filter": "dt = '$[yyyyMMdd]'"}
CHANNEL = {"rule": "not_null", "column": "channel"}
VOLUME = {"rule": "row_count", "expected": "last_7_days_avg", "fail_when": "deviation > 50%"}


@pytest.fixture(autouse=True)
def orders(folder, save):
    save("orders.yaml", suite(CHANNEL, VOLUME, **DAILY))


def test_each_day_is_judged_against_those_before_it(engine, webhook, monkeypatch):
    opened, open_store = [], timed_store._open
    monkeypatch.setattr(timed_store, "_open", lambda database: opened.append(database) or open_store(database))
    result = dq_task.backfill("orders.yaml", "2024-03-01", "20240304", at="2:30", engine=engine)
    assert [(f"{run.time:%d %H:%M}", run.exit_status, run.checks[1].expected) for run in result.runs] == [
        ("01 02:30", 0, None),
        ("02 02:30", 1, 4),
        ("03 02:30", 1, 4),
        ("04 02:30", 0, 3),
    ]
    assert (result.exit_status, len(opened), result.alerts.sent) == (1, 1, 1)
    assert [message["title"] for message in webhook.messages] == [
        "[dq blocked] orders: backfill, with trouble on 2 of 4 days"
    ]


def test_there_is_one_summary_and_each_day_has_its_verdict(dq):
    assert dq(*BACKFILL) == 1
    assert "2024-03-03  BLOCKED      1 failed (block), 1 passed\n  BLOCK  row_count: there is 1 row;" in dq.out
    assert dq.out.endswith("4 days (2 blocked); 2 failed (block), 1 without a baseline, 5 passed. Exit status 1.\n")
    assert [dq("wait", "orders", "--date", day, "--timeout", "0") for day in ("20240303", "20240304")] == [1, 0]


@pytest.mark.parametrize("shop", ["sqlite", "mariadb", "postgres"], indirect=True)
def test_seeds_are_values_and_nothing_else(dq, webhook, shop, save):
    save("dq.yaml", json.loads(Path("dq.yaml").read_text()) | {"store": shop.datasource})
    assert dq("backfill", "orders.yaml", "--from", "2024-02-28", "--to", "2024-03-03", "--seed") == 0
    assert dq.out.endswith("SEEDED: 5 days; 4 without a value, 6 seeded. Exit status 0.\n")
    assert dq("wait", "orders", "--date", "2024-03-03", "--timeout", "0") == 3
    result = dq_task.run("orders.yaml", time="2024-03-04")
    assert [(check.outcome, check.expected) for check in result.checks] == [("passed", None), ("passed", 3)]
    assert (webhook.bodies, Path(".dq/errors").exists()) == ([], False)


def test_seeding_neither_lifts_a_block_nor_hides_its_recovery(dq, webhook):
    assert [dq("run", "orders.yaml", "--time", "2024-03-02"), dq(*BACKFILL, "--seed")] == [1, 0]
    assert dq("wait", "orders", "--date", "2024-03-02", "--timeout", "0") == 1
    assert dq("run", "orders.yaml", "--time", "2024-03-04") == 0
    assert [message["status"] for message in webhook.messages] == ["blocked", "recovered"]


def test_it_goes_on_after_a_day_that_cannot_run(dq, save, webhook):
    for name in ("20240301/a.csv", "20240303/a.csv", "20240303/b.json", "20240304/a.csv"):
        save(f"data/{name}", "channel\nweb\n")
    save("orders.yaml", suite(CHANNEL, datasource="lake", table="$[yyyyMMdd]"))
    assert dq(*BACKFILL, "--format", "json") == 3
    result = json.loads(dq.out)
    assert [(each["time"][:10], each["outcome"]) for each in result["checks"]] == [
        ("2024-03-01", "passed"),
        ("2024-03-02", "error"),
        ("2024-03-04", "passed"),
    ]
    assert (list(result["not_run"]), [each["status"] for each in webhook.messages]) == (["2024-03-03"], ["error"])
    assert (dq(*BACKFILL, "--format", "junit"), ElementTree.fromstring(dq.out).get("errors")) == (3, "2")
    assert (dq(*BACKFILL), "2024-03-03  NOT RUN" in dq.out) == (3, True)


def test_what_goes_wrong_alike_on_several_days_is_told_once(dq, save, webhook):
    save("orders.yaml", suite({"rule": "not_null", "column": "chanel"}, **DAILY))
    assert dq(*BACKFILL) == 3
    (message,) = webhook.messages
    assert [text.count("has no column chanel") for text in (dq.out, message["text"])] == [1, 1]
    assert "Did you mean channel? (likewise on 2024-03-02..2024-03-04)\n2024-03-02  ERROR" in dq.out
    assert ("\nLikewise on 2024-03-02..2024-03-04\n" in message["text"], len(message["runs"])) == (True, 4)

    save("orders.yaml", suite({"rule": "row_count", "fail_when": "actual > 1"}, **DAILY))
    assert dq(*BACKFILL) == 1
    assert "there are 4 rows; fails when actual > 1 (likewise on 2024-03-02, 2024-03-04)\n" in dq.out


def test_it_stops_when_nothing_can_be_recorded(dq, save):
    save("dq.yaml", json.loads(Path("dq.yaml").read_text()) | {"store": "sqlite:///orders.yaml/store.db"})
    assert dq(*BACKFILL, "--seed", "--format", "json") == 3
    assert list(json.loads(dq.out)["not_run"]) == ["2024-03-02", "2024-03-03", "2024-03-04"]


@pytest.mark.parametrize(
    "source",
    [
        suite(CHANNEL, table="orders"),
        suite(CHANNEL, table="orders", filter="dt = '${day}'", parameters={"day": "20240301"}),
        suite(CHANNEL, table="orders", filter="dt LIKE '$[yyyyMM-1]%'"),
        suite({"rule": "sql", "query": "SELECT count(*) FROM orders", "fail_when": "actual < 1"}, table="orders"),
        form(NULL, "orders", src_field="id", src_filter="dt = '$[yyyyMMdd]'", data_time="'2024-03-01 00:00:00'"),
    ],
)
def test_the_same_value_is_not_recorded_for_every_day(dq, save, source):
    save("orders.yaml", source)
    assert (dq(*BACKFILL, "--seed"), dq(*BACKFILL, "--undated", "skip"), Path(".dq").exists()) == (2, 2, False)
    assert dq.err.startswith("dq: orders.yaml")
    assert "would measure the same rows on one day as on the next" in dq.err


def test_undated_checks_are_left_out_or_run_on_request(dq, save):
    dated = {"rule": "sql", "query": "SELECT count(*) FROM orders WHERE dt = '$[yyyyMMdd]'", "fail_when": "actual < 1"}
    save("orders.yaml", suite(CHANNEL, dated, table="orders"))
    assert dq(*BACKFILL, "--undated", "skip") == 0
    assert "Left out, as the same on every day: not_null(channel)\n" in dq.out
    assert dq(*BACKFILL, "--undated", "run") == 1
    assert "Run on the same rows for every day: not_null(channel)\n" in dq.out


@pytest.mark.parametrize(
    "options, complaint",
    [
        ("--from 2024-03-02 --to 2024-03-01", "to: 2024-03-01 is before the first day, 2024-03-02"),
        ("--from 2020-01-01 --to 2024-03-01", "the range has 1,522 days, and the limit is 1,000"),
        ("--from 2999-01-01 --to 2999-01-02", "to: 2999-01-02 has not come yet"),
        ("--from 2024-02-30 --to 2024-03-01", "from: '2024-02-30' is not a day"),
        ("--from 2024-03-01 --to 2024-03-01 --at 24:00", "at: '24:00' is not a time of day"),
        ("--from 2024-03-01 --to 2024-03-01 --seed --error-rows 5", "error_rows: seeding writes none"),
    ],
)
def test_wrong_ranges(dq, options, complaint):
    assert dq("backfill", "orders.yaml", *options.split()) == 2
    assert dq.err.startswith(f"dq: {complaint}")
