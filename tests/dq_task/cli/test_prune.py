import json
import os
from contextlib import closing
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from sqlalchemy import select

from dq_application.job.database import Database
from dq_task.server.results.summing import catch_up
from dq_task.server.site import Site
from dq_task.store.metrics import put_documents, read_documents
from dq_task.store.server_tables.summaries import standings, strands, tallies
from dq_task.store.store import Store
from dq_task.store.tables import runs
from tests.support.databases import STORES
from tests.support.dq_server import SECRET_KEY
from tests.support.project import Project, suite
from tests.support.upstream_tables import HISTORY, RESULTS

# It is about noon there, so that the day cannot change during a test.
ZONE = ZoneInfo(f"Etc/GMT{datetime.now(UTC).hour - 12:+}")
NOT_NULL = {"rule": "not_null", "column": "v"}
MONTHLY = {"rule": "row_count", "expected": "last_30_days_avg", "fail_when": "deviation > 20%"}


def ago(days):
    return datetime.combine(datetime.now(ZONE).date() - timedelta(days=days), time(), ZONE)


class Past(Project):
    def __init__(self, folder, dq):
        super().__init__(folder, "embedded")
        self.config["timezone"], self._dq = str(ZONE), dq
        self.fill("id,v", "1,", "2,5")

    def fill(self, *lines):
        (self.folder / "t.csv").write_text("\n".join(lines) + "\n")

    def ran(self, days, *checks, name="nightly"):
        return self.run(suite(*checks or [NOT_NULL], name=name), on={"path": str(self.folder)}, time=ago(days))

    def prune(self, *arguments):
        return self._dq("prune", "--config", str(self.folder / "dq.yaml"), *arguments)

    def ages(self):
        times = self.stored("SELECT business_time FROM dq_run ORDER BY business_time")
        return [(ago(0).date() - datetime.fromisoformat(str(time)).date()).days for (time,) in times]

    def transact(self, step):
        with closing(Store(Database.from_url(self.config["store"]))) as store:
            return store.transact(step)


@pytest.fixture
def past(tmp_path, dq):
    return Past(tmp_path / "project", dq)


@pytest.fixture(params=STORES)
def store(request, past):
    past.config["store"] = (database := request.getfixturevalue(request.param)).url
    return database


def test_it_says_what_would_go_and_removes_only_that(past, store, dq):
    folders = [Path(past.ran(days).checks[0].error_rows) for days in (200, 101, 100, 1)]
    times = [int(ago(100).timestamp()) * 1000 + milliseconds for milliseconds in (0, -1, -5000)]
    past.transact(lambda connection: put_documents(connection, [{"name": "m", "tmst": each} for each in times], []))
    # The scheduler's own job, and another that got the id of one of ours.
    for table, rule in ((RESULTS, {}), (HISTORY, {"rule_id": 1})):
        store.execute(f"DELETE FROM {table} WHERE id = 1")
        store.insert(table, [{"id": n, "statistics_value": 7, "create_time": "2020-01-01", **rule} for n in (1, 99)])

    assert past.prune("--older-than", "100d") == 0
    plan = dq.out.splitlines()
    assert [line.partition(", in ")[0] for line in plan[1:4]] == [
        "- 2 runs with 2 results",
        "- 2 metric documents",
        "- 2 folders of error rows",
    ]
    assert (past.ages(), all(map(Path.exists, folders))) == ([200, 101, 100, 1], True)

    assert past.prune("--before", f"{ago(100):%Y%m%d}", "--yes") == 0
    assert dq.out.splitlines() == [*plan[:-1], "Removed."]
    assert past.ages() == [100, 1]
    assert [folder.parents[1].exists() for folder in folders] == [False, False, True, True]
    assert past.transact(lambda connection: read_documents(connection, "m", 9)) == [{"name": "m", "tmst": times[0]}]
    for table in (RESULTS, HISTORY):
        assert store.rows(f"SELECT id FROM {table} ORDER BY id") == [(1,), (3,), (4,), (99,)]
    for table in ("dq_result", "dq_statement", "dq_result_statement"):
        assert store.rows(f"SELECT count(DISTINCT run_id) FROM {table}") == [(2,)]


def test_the_summaries_are_as_if_the_removed_runs_had_never_been(past, store):
    def summaries(connection):
        return [sorted(map(tuple, connection.execute(select(table)))) for table in (strands, standings, tallies)]

    def summed():
        assert catch_up(site)
        return site.transact(summaries)

    def forget(connection):
        for table in (strands, standings, tallies):
            connection.execute(table.delete())
        connection.execute(runs.update().values(is_summed=False))

    past.ran(300), past.ran(200), past.ran(200, name="retired")
    past.fill("id,v", "1,1")
    past.ran(200), past.ran(1)
    site = Site(str(past.folder / "dq.yaml"), SECRET_KEY)
    with closing(site.store):
        assert list(map(len, summed())) == [3, 2, 3]
        past.ran(150)  # which no server has summed yet
        assert (past.prune("--older-than", "100d", "--yes"), past.ages()) == (0, [200, 1])
        pruned = summed()
        site.transact(forget)
        assert (pruned, list(map(len, pruned))) == (summed(), [2, 2, 2])


def test_baselines_change_only_on_request(past, dq):
    first = past.ran(72, NOT_NULL, MONTHLY)
    _, recent, _ = (past.ran(days, NOT_NULL, MONTHLY) for days in (71, 20, 0))
    assert past.prune("--older-than", "7d", "--yes") == 0
    assert "To keep: 2 runs from" in dq.out and "will change" not in dq.out
    assert past.ages() == [71, 20, 0]
    assert not any(Path(run.checks[0].error_rows).exists() for run in (first, recent))
    assert past.ran(0, MONTHLY).checks[0].outcome == "passed"

    assert past.prune("--older-than", "7d", "--shorten-baselines", "--yes") == 0
    assert "Baselines will change" in dq.out
    assert past.ran(0, MONTHLY).checks[0].outcome == "no_baseline"


def test_a_rare_check_keeps_what_it_compares_with(past):
    for days in (300, 200):
        past.ran(days, {"rule": "schema"})
    past.fill("id,w", "1,1")
    assert past.ran(100, {"rule": "schema"}).exit_status == 1
    assert (past.prune("--older-than", "90d", "--yes"), past.ages()) == (0, [200, 100])
    assert past.ran(100, {"rule": "schema"}).exit_status == 1


def test_drift_keeps_all_its_days(past):
    for days in (190, 170, 150, 2, 1):
        past.ran(days, {"rule": "drift", "column": "id", "days": 180})
    assert (past.prune("--older-than", "90d", "--yes"), past.ages()) == (0, [170, 150, 2, 1])


def test_of_unrecorded_folders_only_abandoned_ones_of_ours_go(past):
    past.ran(1)
    day = past.folder / ".dq/errors/2020-01-01"
    killed, backfilling, foreign = day / ("a" * 16), day / ("b" * 16), day / "0_12_orders"
    for folder in (killed, backfilling, foreign):
        (part := folder / ".0123.part/part-00000.csv").parent.mkdir(parents=True)
        part.touch()
        for path in [folder, part.parent] + [part] * (folder != backfilling):
            os.utime(path, (1, 1))
    assert past.prune("--older-than", "100d", "--yes") == 0
    assert sorted(day.iterdir()) == [foreign, backfilling]


def test_error_rows_are_followed_to_an_earlier_place_and_a_fault_there_is_told(past, dq):
    found = {}
    for place in ("earlier", "broken", "now"):
        past.config["error_rows"] = place
        found[place] = Path(past.ran(1 if place == "now" else 200).checks[0].error_rows)
    (past.folder / "broken").rename(past.folder / "moved")
    (past.folder / "broken").touch()
    assert past.prune("--older-than", "100d", "--yes") == 3
    assert f"cannot list {past.folder}/broken" in dq.err
    assert [folder.exists() for folder in found.values()] == [False, False, True]


@pytest.mark.services
@pytest.mark.parametrize("kind", ["s3", "hdfs"])
def test_remote_error_rows(past, kind, request, monkeypatch):
    storage = request.getfixturevalue(kind)
    monkeypatch.setenv("HADOOP_CONF_DIR", str(storage.conf_dir))
    past.config["error_rows"] = root = storage.new_url()
    folders = [past.ran(days).checks[0].error_rows for days in (200, 1)]
    folders.append(f"{root}/2020-01-01/{'b' * 16}/part-00000.csv")
    storage.fs.put_file(str(past.folder / "t.csv"), storage.path(folders[-1]))
    assert past.prune("--older-than", "100d", "--yes") == 0
    assert [storage.fs.exists(storage.path(folder)) for folder in folders] == [False, True, True]


@pytest.mark.parametrize(
    "arguments, words",
    [
        ([], "either --before or --older-than"),
        (["--before", "2020-01-01", "--older-than", "1d"], "either --before or --older-than"),
        (["--older-than", "6m"], "a number of days"),
        (["--older-than", "90"], "a number of days"),
        (["--before", "2999-01-01"], "has not come yet"),
        (["--before", ""], "is not a day"),
    ],
)
def test_a_wrong_age_is_refused(past, dq, arguments, words):
    (past.folder / "dq.yaml").write_text(json.dumps(past.config))
    assert (past.prune(*arguments, "--yes"), words in dq.err) == (2, True)


def test_an_old_run_that_stays_keeps_what_ended_its_failure(past, store):
    past.ran(200, NOT_NULL, {"rule": "not_null", "column": "id"})  # the last run of `id`
    past.fill("id,v", "1,5")
    for days in (200, 190, 180):
        past.ran(days)
    past.fill("id,v", "1,")
    past.ran(1)
    assert past.prune("--older-than", "100d", "--yes") == 0
    assert past.ages() == [200, 200, 180, 1]
