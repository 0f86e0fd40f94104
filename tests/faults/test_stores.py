"""A store that is crowded, locked or cut off. One that is down or frozen is in tests/dq_task/runner."""

import pytest

from dq_application.job.database import Database
from tests.support.databases import ScratchDatabase
from tests.support.relay import relay_to

NOT_NULL = {"rule": "not_null", "column": "id"}
WEEKLY = {"rule": "row_count", "expected": "last_7_days_avg", "fail_when": "deviation > 20%"}
LOCK_SECONDS = "dq_task.store.connection:LOCK_SECONDS"
DEADLINE_SECONDS = "dq_task.store.timed_store:DEADLINE_SECONDS"


@pytest.mark.usefixtures("store")
@pytest.mark.parametrize("crowd", [8, pytest.param(50, marks=pytest.mark.services)])
def test_first_runs_at_once_are_all_recorded(pipeline, shop, crowd):
    pipeline.define(NOT_NULL, WEEKLY, on=shop)
    runs = [pipeline.start() for _ in range(crowd)]
    assert [run.output for run in runs if run.status] == []
    assert sorted(value for _, value in pipeline.history()) == [0] * crowd + [3] * crowd
    assert pipeline.stored("SELECT count(DISTINCT history_id), count(DISTINCT run_id) FROM dq_result") == [
        (2 * crowd, crowd)
    ]
    assert pipeline.start(day=15).checks[1]["expected"] == 3


def test_a_locked_store_is_no_pass_and_no_missing_baseline(pipeline, shop):
    pipeline.define(NOT_NULL, WEEKLY, on=shop)
    assert pipeline.start().status == 0
    with ScratchDatabase(Database.from_url(pipeline.config["store"])) as other:
        other.execute("BEGIN EXCLUSIVE")
        run = pipeline.start(day=15, constants={LOCK_SECONDS: 0.1})
        assert [(check["outcome"], check["actual"]) for check in run.checks] == [("error", 0), ("error", 3)]
        assert (run.status, "database is locked" in run.output) == (3, True)
    assert pipeline.outcomes(day=15) == ([("passed", 0), ("passed", 3)], 0)


def test_a_store_cut_off_while_it_records_keeps_nothing_of_the_run(pipeline, shop, server):
    with relay_to(server) as relay:
        pipeline.config["store"] = relay.url
        pipeline.define(NOT_NULL, WEEKLY, on=shop)
        assert pipeline.start().status == 0
        for relay.breaks_at, relay.manner, constants in [
            (b"INSERT INTO dq_statement", "reset", {}),
            (b"INSERT INTO dq_result ", "silent", {DEADLINE_SECONDS: 1}),
        ]:
            assert pipeline.outcomes(day=15, constants=constants) == ([("error", 0), ("error", 3)], 3)
        relay.breaks_at = None
        assert len(pipeline.history()) == 2
        # The server still holds the silent run's transaction.
        assert pipeline.outcomes(day=15) == ([("passed", 0), ("passed", 3)], 0)


@pytest.mark.parametrize("lost, outcome, status", [("request", "error", 3), ("answer", "passed", 0)])
def test_a_link_that_breaks_at_the_commit_gives_what_is_on_record(pipeline, shop, server, lost, outcome, status):
    answer = b"COMMIT\0Z" if server.kind == "postgresql" else b"\7\0\0\1\0"

    def break_at_the_commit(request):
        if relay.has_broken.is_set():
            relay.breaks_at = None
        elif b"INSERT INTO dq_result_statement" in request:
            sent.append(request)
            relay.breaks_at = b"COMMIT" if lost == "request" else None
        elif sent and b"COMMIT" in request:
            relay.breaks_at = answer

    with relay_to(server) as relay:
        sent, relay.before_request, pipeline.config["store"] = [], break_at_the_commit, relay.url
        pipeline.define(NOT_NULL, on=shop)
        assert (pipeline.outcomes(), relay.has_broken.is_set()) == (([(outcome, 0)], status), True)
    assert server.rows("SELECT outcome FROM dq_result") == ([("passed",)] if status == 0 else [])
