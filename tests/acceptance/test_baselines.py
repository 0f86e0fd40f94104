"""The usual band, holidays and exclusions, from the command line."""

import json
from datetime import date, timedelta
from pathlib import Path

import pytest

from dq_task.cli.process import invoke
from dq_task.store import memories
from tests.dq_task.inputs import samples
from tests.support.forms import ROW_COUNT, form
from tests.support.project import parts, read_csv
from tests.support.upstream_tables import HISTORY, RESULTS

USUAL = {"rule": "row_count", "expected": "usual"}
AVERAGE = {"rule": "row_count", "expected": "last_7_days_avg", "fail_when": "deviation > 20%"}
NIGHTLY = "dt = '$[yyyyMMdd-1]'"

on_each_store = pytest.mark.parametrize("shop", ["sqlite", "mariadb", "postgres"], indirect=True)


class Shop:
    """A folder with a table of March 2024, in which days are known by their numbers."""

    def __init__(self, store, capsys):
        self.store, self._capsys = store, capsys
        self.configure()

    def configure(self, **settings):
        datasources = {"shop": {"id": 1, "path": "."}}
        Path("dq.yaml").write_text(json.dumps({"store": self.store.datasource, "datasources": datasources, **settings}))

    def fill(self, east, west=None):
        counts = [("东", east), ("西", west or {})]
        rows = (f"{region},{march(day):%Y%m%d}\n" * n for region, days in counts for day, n in days.items())
        Path("t.csv").write_text("region,dt\n" + "".join(rows), encoding="utf-8")

    def write(self, file="orders.json", **checks):
        listed = [check | {"name": name} for name, check in checks.items()]
        Path(file).write_text(json.dumps({"datasource": "shop", "table": "t.csv", "filter": NIGHTLY, "checks": listed}))

    def dq(self, *arguments):
        status = invoke(list(arguments))
        self.out, self.err = self._capsys.readouterr()
        return status

    def run(self, *days, file="orders.json"):
        """The checks of the last run, each of which is in the night after its day."""
        for day in days:
            self.status = self.dq("run", file, "--biz-date", str(march(day)), "--format", "json")
        self.id = json.loads(self.out)["id"]
        return {check["name"]: check for check in json.loads(self.out)["checks"]}


@pytest.fixture
def shop(request, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DQ_CONFIG", raising=False)
    return Shop(request.getfixturevalue(getattr(request, "param", "sqlite")), capsys)


def march(day):
    return date(2024, 3, 1) + timedelta(day - 1)


def labels(checks):
    return {
        name: each["on_failure"] if each["outcome"] == "failed" else each["outcome"] for name, each in checks.items()
    }


def test_the_usual_band_is_learnt_recorded_and_used(shop):
    shop.fill(
        {day: 50 if march(day).weekday() < 5 else 10 for day in range(1, 22)} | {22: 20},
        dict.fromkeys(range(1, 23), 50),
    )
    shop.write(
        band=USUAL,
        above=USUAL | {"band_side": "above"},
        wide=USUAL | {"band_width": 2},
        middle=USUAL | {"fail_when": "deviation > 50%", "alert_when": "unusual"},
        regions=USUAL | {"group_by": "region"},
        shares={"rule": "one_of", "column": "region", "values": ["东"], "as_share": True, "expected": "usual"},
    )

    early, found = shop.run(*range(1, 22)), shop.run(22)

    assert set(labels(early).values()) == {"no_baseline"}
    assert "needs runs on 8 days of the last 10 weeks, 3 of them on a Friday" in early["band"]["message"]
    assert early["band"]["message"].endswith("has 20 days, 2 of them on a Friday")
    assert list(labels(found).values()) == ["block", "passed", "block", "alert", "block", "block"]
    assert [found["band"][key] for key in ("expected", "band_low", "band_high", "message")] == [
        *(100, 98, 102),
        "there are 70 rows; the usual band is 98 to 102, from 21 runs; fails when outside that band",
    ]
    assert (found["wide"]["band_low"], found["regions"]["actual"], found["shares"]["band_high"]) == (96, 1, 51)
    recorded = (
        "SELECT band_low, band_high, comparison_value, check_type, operator, threshold "
        f"FROM dq_result JOIN {RESULTS} ON id = result_id WHERE run_id = '{shop.id}' AND check_number < 3 ORDER BY id"
    )
    assert shop.store.rows(recorded) == [("98.0", "102.0", 100, 0, 3, 2), ("98.0", "102.0", 100, 1, 3, 2)]


def test_very_many_groups_learn_from_fewer_days(shop, monkeypatch):
    monkeypatch.setattr(memories, "_MOST_GROUP_VALUES", 1)
    shop.fill(dict.fromkeys(range(1, 32), 50) | {32: 20})
    shop.write(regions=USUAL | {"group_by": "region"})

    (row,) = read_csv(parts(shop.run(*range(1, 33))["regions"]["error_rows"])[0])[1:]

    assert row[-1] == "there are 20 rows; the usual band is 49 to 51, from 28 runs; fails when outside that band"


@on_each_store
def test_a_holiday_is_the_day_of_the_data_and_stays_out_of_baselines(shop):
    shop.configure(holidays=["2023-12-25", "2024-03-03..2024-03-04"])
    shop.fill({1: 10, 2: 10, 3: 1, 4: 1, 5: 10, 6: 1}, {1: 10, 2: 10, 5: 10, 6: 10})
    shop.write(
        average=AVERAGE,
        regions=AVERAGE | {"group_by": "region"},
        gone={"rule": "not_null", "column": "dt", "group_by": "region"},
        swing={"rule": "fluctuation", "fail_when": "deviation > 20%"},
        floor=AVERAGE | {"fail_when": "actual < 2", "alert_when": "deviation > 20%"},
        sameday=AVERAGE | {"data_lag": 0, "series": "other"},
    )

    first, last, after, later = shop.run(1, 2, 3), shop.run(4), shop.run(5), shop.run(6)

    assert [list(labels(checks).values()) for checks in (first, last, after, later)] == [
        ["alert", "alert", "alert", "alert", "block", "alert"],
        ["alert", "alert", "alert", "passed", "block", "block"],
        ["passed", "passed", "passed", "alert", "passed", "block"],
        ["block", "block", "passed", "block", "alert", "passed"],
    ]
    assert first["average"]["message"].endswith("2024-03-03 is a holiday, so a comparison with other days only alerts")
    assert ("2024-03-04 is a holiday" in after["swing"]["message"], after["average"]["expected"]) == (True, 20)


@on_each_store
def test_an_excluded_run_counts_again_once_that_is_undone(shop):
    shop.fill({1: 10, 2: 2, 3: 10})
    shop.write(average=AVERAGE, regions=AVERAGE | {"group_by": "region"})
    shop.run(1, 2)
    bad_run = shop.id

    assert shop.dq("exclude", "--run", bad_run, "--reason", "半天的数据", "--by", "ops") == 0
    without = shop.run(3)
    shop.dq("exclude")
    listed = shop.out
    assert shop.dq("exclude", "--undo", "1", "--reason", "it was right") == 0

    assert labels(without) == {"average": "passed", "regions": "passed"}
    assert listed.startswith(f"1  every check of orders in run {bad_run}: excluded by ops (")
    assert listed.endswith(": 半天的数据\n")
    assert labels(shop.run(3)) == {"average": "block", "regions": "block"}
    assert (shop.dq("exclude"), shop.out) == (0, "Nothing is excluded.\n")


def test_excluding_one_of_two_attempts_names_the_other_and_excuses_no_retry(shop):
    shop.fill({1: 10, 2: 2})
    shop.write(average=AVERAGE)
    shop.run(1, 2)
    first = shop.id
    shop.run(2)

    shop.dq("exclude", "--run", shop.id, "--reason", "bad")

    assert shop.out.endswith(f"still count: {first}\n")
    assert labels(shop.run(2)) == {"average": "block"}


@on_each_store
def test_an_excluded_day_only_alerts_and_only_for_that_check(shop):
    shop.fill({1: 10, 2: 30, 3: 10})
    shop.write(average=AVERAGE, other=AVERAGE | {"series": "other"})
    shop.run(1)

    assert shop.dq("exclude", "--date", "2024-03-03", "--check", "average", "--reason", "a sale") == 0
    sale, after = shop.run(2), shop.run(3)

    assert labels(sale) == {"average": "alert", "other": "block"}
    assert "2024-03-03 was excluded by " in sale["average"]["message"]
    assert (after["average"]["expected"], after["other"]["expected"]) == (10, 20)


def test_the_schedulers_own_history_is_left_out_too(shop):
    shop.fill({1: 10})
    Path("form.json").write_text(json.dumps(form(ROW_COUNT, "t", expected="7 days", fails_when="deviation > 20")))
    shop.run(1, file="form.json")
    for day, value in ((3, 500), (4, 900)):
        shop.store.execute(
            f"INSERT INTO {HISTORY} (rule_id, unique_code, statistics_name, statistics_value, data_time) "
            f"SELECT rule_id, unique_code, statistics_name, {value}, '2024-03-0{day} 00:00:00' FROM {HISTORY} LIMIT 1"
        )
    shop.configure(holidays="2024-03-03")

    assert shop.dq("exclude", "--biz-date", "20240303", "--file", "form.json", "--reason", "loaded twice") == 0

    assert [check["expected"] for check in shop.run(5, file="form.json").values()] == [10]


@pytest.mark.parametrize(
    "arguments, complaint",
    [
        (("--run", "nothing"), "has no run nothing"),
        (("--date", "2024-03-02"), "give a --file or a --check"),
        (("--date", "2024-02-30", "--file", "orders"), "must be a day or a range"),
        (("--date", "2024-03-02", "--file", "order"), "order is no file"),
        (("--date", "2024-03-02", "--file", "orders", "--check", "averag"), "orders has no check named averag"),
        (("--date", "2024-03-02", "--check", "average"), "add --file with one of: copy, orders"),
        (("--undo", "7"), "no exclusion in force has the number 7"),
    ],
)
def test_an_exclusion_that_would_miss_is_refused(shop, arguments, complaint):
    shop.fill({1: 10})
    for file in ("orders.json", "copy.json"):
        shop.write(file, average=AVERAGE)
        shop.run(1, file=file)

    assert shop.dq("exclude", *arguments, "--reason", "why") == 2
    assert complaint in shop.err


@pytest.mark.parametrize(
    "holiday, complaint",
    [
        ("10-01", "must be a day"),
        ("2024-10-07..2024-10-01", "ends before"),
        ("2024-10-01 to 2042-10-07", "is longer than"),
    ],
)
def test_a_wrong_holiday_is_refused_with_its_line(shop, holiday, complaint):
    Path("dq.yaml").write_text(f"holidays:\n  - {{from: 2024-05-01, to: 20240505}}\n  - {holiday}\n")

    assert shop.dq("exclude") == 2
    assert "dq.yaml:3: holidays[1]: " in shop.err
    assert complaint in shop.err


@pytest.mark.parametrize(
    "check, complaint",
    [
        (AVERAGE | {"fail_when": "unusual"}, "`unusual` needs `expected: usual`"),
        (USUAL | {"fail_when": "deviation > 5%", "band_side": "below"}, "band_side: would be ignored"),
        (USUAL | {"band_width": 0}, "band_width: must be a number from 0.1 to 10"),
        (USUAL | {"fail_when": "actual < 1"}, "expected: would be ignored"),
        (USUAL | {"data_lag": 9999}, "data_lag: must be a number of days"),
    ],
)
def test_senseless_bands_are_refused(check, complaint):
    assert complaint in samples.complaint_about(samples.suite(check))
