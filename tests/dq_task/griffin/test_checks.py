"""A definition's `checks`, and the metrics that every run leaves in the store."""

import json
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import partial

import pyarrow as pa
import pytest

from dq_task.areas import Area
from dq_task.configuration.config import load_config
from dq_task.error_rows import all_rows
from dq_task.errors import InputError
from dq_task.griffin.findings import RunError
from dq_task.griffin.verdicts.areas import OUTSIDE
from dq_task.operations.waiving import waive
from dq_task.store import metrics
from dq_task.store.store import opened_store
from dq_task.store.trends import Wanted, read_trends
from tests.support.griffin import TMST, definition, rule
from tests.support.processes import run_watched
from tests.support.project import DQ

DAY = 86_400_000
INCOMPLETE = {"metric": "incomplete", "fail_when": "actual > 0"}


def completeness(griffin, cities, *checks, **keys):
    table = griffin.table({"id": list(range(len(cities))), "city": cities})
    rules = [rule("completeness", "id, city", **{"out.dataframe.name": "filled"})]
    return definition({"src": table}, rules=rules, checks=list(checks), **keys)


def query(griffin, sql, *checks, flatten=""):
    table = griffin.table({"city": ["Paris", "Rome", "Rome"]})
    rules = [{"dsl.type": "spark-sql", "rule": sql, "out": [{"type": "metric", "name": "by", "flatten": flatten}]}]
    return definition({"src": table}, rules=rules, checks=list(checks))


def stored(griffin, step):
    with opened_store(load_config(griffin.folder / "dq.yaml")) as store:
        return store.transact(step)


def recorded(griffin):
    trends = stored(griffin, partial(read_trends, wanted=Wanted(), holidays=()))
    return {trend.name: [(point.time.day, point.label, point.actual) for point in trend.points] for trend in trends}


def test_a_rerun_replaces_the_stored_document(griffin):
    for cities in (["a", None], ["a", "b", "c"]):
        assert griffin.run(completeness(griffin, cities)).verdicts is None
    (document,) = stored(griffin, partial(metrics.read_documents, name="orders", limit=9))
    assert (document["tmst"], document["value"]) == (TMST, {"total": 3, "incomplete": 0, "complete": 3})


@pytest.mark.parametrize("path, area", [(".", Area("lake")), ("elsewhere", OUTSIDE)])
def test_metrics_are_filed_under_the_datasource_that_holds_their_data(griffin, path, area):
    griffin.config["datasources"] = {"lake": {"path": path}}
    griffin.run(completeness(griffin, ["a"]))
    assert [origin.areas for origin in stored(griffin, metrics.read_origins)] == [{area}]


def test_a_threshold_blocks_and_alerts_with_the_records_as_error_rows(each_griffin, webhook):
    each_griffin.config["alerts"] = {"data": [{"type": "webhook", "url": webhook.url}]}
    each_griffin.config["datasources"] = {"lake": {"path": "."}}
    failing = INCOMPLETE | {"name": "cities", "alerts": "data", "owner": "ann"}
    measure = completeness(each_griffin, ["a", None, ""], failing, {"metric": "total", "fail_when": "actual < 3"})
    run = each_griffin.run(measure).verdicts
    assert [(each.label, each.message, each.rows_checked) for each in run.checks] == [
        ("BLOCK", "incomplete is 1; fails when actual > 0", 3),
        ("PASS", "total is 3; fails when actual < 3", 3),
    ]
    assert (run.exit_status, run.checks[0].areas, run.checks[1].error_rows) == (1, {Area("lake")}, None)
    assert list(all_rows(run.checks[0].error_rows, {}, ())) == [["id", "city"], ["1", None]]
    assert [(each["name"], each["owner"]) for each in webhook.messages[0]["checks"]] == [("cities", "ann")]
    assert recorded(each_griffin) == {"cities": [(14, "BLOCK", 1)], "total": [(14, "PASS", 3)]}


def test_a_measures_error_rows_are_only_its_bad_ones(griffin):
    table = griffin.table({"id": [1, 2], "city": ["a", ""], "tags": [["x"], ["y", None]]})
    out = [{"type": "metric"}, {"type": "record"}]
    measures = [
        {"name": "named", "type": "completeness", "data.source": "src", "config": {"expr": "city <> ''"}, "out": out},
        {"name": "shape", "type": "profiling", "data.source": "src", "config": {"expr": "id"}, "out": out},
    ]
    checks = [INCOMPLETE | {"measure": "named"}, {"measure": "shape", "metric": "id.avg", "alert_when": "actual > 1"}]
    named, shape = griffin.run(definition({"src": table}, measures=measures, checks=checks)).verdicts.checks
    assert list(all_rows(named.error_rows, {}, ())) == [["id", "city", "tags"], ["2", "", '["y", null]']]
    assert (shape.name, shape.label, shape.actual) == ("shape.id.avg", "ALERT", Decimal("1.5"))


def test_history_follows_the_timestamp(griffin):
    check = {"metric": "total", "expected": "last_7_days_avg", "fail_when": "deviation > 50%"}
    for day, size in enumerate([2, 3, 9]):
        run = griffin.run(completeness(griffin, ["a"] * size, check, timestamp=TMST + day * DAY)).verdicts
    assert run.checks[0].expected == Decimal("2.5")
    assert recorded(griffin) == {"total": [(14, "NO BASELINE", 2), (15, "PASS", 3), (16, "BLOCK", 9)]}


def test_a_waiver_lets_it_through(griffin):
    measure = completeness(griffin, ["a", None], INCOMPLETE)
    assert griffin.run(measure).verdicts.exit_status == 1
    waive(load_config(griffin.folder / "dq.yaml"), "incomplete", None, "known", datetime.now(UTC) + timedelta(1), None)
    run = griffin.run(measure).verdicts
    assert (run.exit_status, run.checks[0].label) == (0, "WAIVED")


def test_what_is_no_number_never_passes(griffin):
    griffin.env["sinks"] = []  # its documents then leave NULLs out
    sql = "select count(*) as amount, max(city) as last, max(cast(null as int)) as nothing from src"
    checks = [{"metric": name, "fail_when": "actual < 0"} for name in ("amuont", "last", "nothing")]
    assert [(each.label, each.message) for each in griffin.run(query(griffin, sql, *checks)).verdicts.checks] == [
        ("ERROR", "the run gave no metric amuont. Did you mean amount?"),
        ("ERROR", "the metric last is not a number: it is text"),
        ("BLOCK", "the actual value is NULL or missing, which always fails"),
    ]


def test_a_path_picks_a_row(griffin):
    paths = ("by[city=Rome].n", "by[0].n", "by[city=Oslo].n", "by.n")
    checks = [{"metric": path, "fail_when": "actual < 0"} for path in paths]
    sql = "select city, count(*) as n from src group by city order by city"
    found = griffin.run(query(griffin, sql, *checks, flatten="array")).verdicts.checks
    assert [each.actual if each.label == "PASS" else each.label for each in found] == [2, 1, "ERROR", "ERROR"]


def test_an_empty_source_fails_unless_that_is_allowed(griffin):
    measure = completeness(griffin, ["a"], INCOMPLETE, INCOMPLETE | {"name": "lenient", "allow_empty": True})
    measure["data.sources"][0]["connector"]["pre.proc"] = ["select * from this where id < 0"]
    assert [each.label for each in griffin.run(measure).verdicts.checks] == ["BLOCK", "PASS"]


def test_a_failed_run_is_an_error_of_each_check_until_it_recovers(griffin, webhook):
    griffin.config["alerts"] = {"default": [{"type": "webhook", "url": webhook.url}]}
    broken = query(griffin, "select count(town) as incomplete from src", INCOMPLETE)
    with pytest.raises(RunError, match="town"):
        griffin.run(broken)
    griffin.run(completeness(griffin, ["a"], INCOMPLETE))
    assert recorded(griffin) == {"incomplete": [(14, "ERROR", None), (14, "PASS", 0)]}
    assert [message["status"] for message in webhook.messages] == ["error", "recovered"]


def test_a_store_that_fails_fails_the_run_and_is_told(griffin, webhook):
    (griffin.folder / "broken.db").write_text("not a database, and long enough to be read as one" * 9)
    griffin.config |= {"store": "sqlite:///broken.db", "alerts": {"default": [{"type": "webhook", "url": webhook.url}]}}
    with pytest.raises(RunError, match="could not be recorded"):
        griffin.run(completeness(griffin, ["a"], INCOMPLETE))
    assert [message["status"] for message in webhook.messages] == ["error"]


def test_a_document_past_the_limit_fails_the_run(griffin, monkeypatch):
    monkeypatch.setattr(metrics, "MOST_BYTES", 50)
    with pytest.raises(RunError, match="the limit is 50"):
        griffin.run(completeness(griffin, ["a"]))


@pytest.mark.parametrize(
    "check, complaint",
    [
        ({"fail_when": "actual > 0"}, "checks[0].metric: is missing"),
        ({"metric": "total"}, "checks[0].fail_when: is missing"),
        (INCOMPLETE | {"on_falure": "alert"}, "checks[0].on_falure: is not a known key. Did you mean on_failure?"),
        (INCOMPLETE | {"measure": "x"}, "checks[0].measure: no measure is named x"),
        (INCOMPLETE | {"alerts": "nobody"}, "nobody is not an alert group"),
        (INCOMPLETE | {"expected": "source_rows"}, "checks[0].expected: must be a number"),
        ({"metric": "total", "fail_when": "deviation > 5%"}, "checks[0].expected: is missing"),
    ],
)
def test_a_wrong_check_is_refused_before_the_run(griffin, check, complaint):
    with pytest.raises(InputError) as raised:
        griffin.run(completeness(griffin, ["a"], check))
    assert complaint in str(raised.value)
    assert not (griffin.folder / ".dq").exists()


def test_the_command_blocks_and_history_shows_the_metrics(griffin):
    griffin.run(completeness(griffin, ["a"], timestamp=TMST - DAY))
    assert "Add --metrics" in run_watched([DQ, "history", "orders"], cwd=griffin.folder).stderr
    done = griffin.dq_griffin(completeness(griffin, ["a", None], INCOMPLETE | {"expected": None}))
    assert (done.returncode, "incomplete is 1" in done.stdout) == (1, True)

    def history(*arguments):
        return run_watched([DQ, "history", "--metrics", *arguments], cwd=griffin.folder)

    assert "total 2024-03-14 09:30:00 2 ▁█" in " ".join(history().stdout.split())
    (total,) = json.loads(history("measure.json", "--check", "total", "--format", "json").stdout)["metrics"]
    assert total["values"] == [{"time": "2024-03-13T09:30:00", "value": 1}, {"time": "2024-03-14T09:30:00", "value": 2}]
    assert "Did you mean orders?" in history("order").stderr


def test_the_zero_that_profiling_writes_for_null_is_judged_as_null(griffin):
    table = griffin.table({"id": [0], "age": pa.array([None], pa.int64()), "city": ["Rome"]})
    shape = {"name": "shape", "type": "profiling", "data.source": "src", "out": [{"type": "metric"}]}
    checks = [{"metric": metric, "fail_when": "actual > 5"} for metric in ("id.max", "age.max", "city.max")]
    outcome = griffin.run(definition({"src": table}, measures=[shape], checks=checks))
    assert [(each.label, each.actual) for each in outcome.verdicts.checks] == [("PASS", 0), *[("BLOCK", None)] * 2]
    assert [each["max"] for column in outcome.documents[0]["metrics"] for each in column.values()] == ["0"] * 3


def test_no_datasource_holds_rows_that_were_only_staged_in_its_folder(griffin):
    griffin.config["datasources"] = {"lake": {"path": "."}}
    table = griffin.table({"value": ['{"id": 1}']}) | {"pre.proc": [{"dsl.type": "df-ops", "rule": "from_json"}]}
    griffin.run(definition({"src": table}, rules=[rule("completeness", "id")]))
    assert OUTSIDE in stored(griffin, metrics.read_origins)[0].areas
