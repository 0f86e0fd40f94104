"""What the ledger makes of a stream's documents, which come often and revise each other."""

import json
from contextlib import contextmanager
from decimal import Decimal
from functools import partial

import pytest

from dq_application.job.report import Report
from dq_task.configuration.config import load_config
from dq_task.griffin.documents import documents_of
from dq_task.griffin.findings import Findings, Metrics, RunError
from dq_task.griffin.loading import load_definition, load_env
from dq_task.griffin.venue import Venue
from dq_task.griffin.verdicts import Ledger
from dq_task.store import store as store_module
from dq_task.store.metrics import read_documents
from dq_task.store.store import opened_store
from dq_task.store.trends import Wanted, read_trends
from tests.support.griffin import TMST, definition, rule

MISSES = {"metric": "miss", "fail_when": "actual > 0"}


class Stream:
    def __init__(self, ledger, venue, webhook):
        self.ledger, self.venue, self.webhook = ledger, venue, webhook

    def window(self, *given):
        """Each is a number of minutes after TMST, and its values."""
        found = tuple(Metrics("accu", TMST + minute * 60_000, values) for minute, values in given)
        findings = Findings(found, (), (), (), Report("embedded", "", (), ()))
        return self.ledger.record(documents_of("orders", found, self.venue.env, "id"), findings)

    def stored(self, step):
        with opened_store(self.venue.config) as store:
            return store.transact(step)

    @property
    def told(self):
        return [message["status"] for message in self.webhook.messages]


@pytest.fixture
def stream(tmp_path, webhook):
    @contextmanager
    def started(*checks):
        alerts = {"default": [{"type": "webhook", "url": webhook.url}]}
        (tmp_path / "dq.yaml").write_text(json.dumps({"timezone": "UTC", "alerts": alerts}))
        config = load_config(tmp_path / "dq.yaml")
        venue = Venue(config, load_env({"spark": {}}, config))
        measure = definition({"src": {"type": "kafka"}}, rules=[rule("accuracy", "a = b")], checks=list(checks))
        with Ledger(load_definition(measure | {"process.type": "streaming"}, config), venue) as ledger:
            yield Stream(ledger, venue, webhook)

    return started


def test_people_hear_only_of_changes(stream):
    with stream(MISSES) as first:
        first.window((0, {"miss": 3}))
        first.window((0, {"miss": 2}), (1, {"miss": 1}))
    with stream(MISSES) as restarted:
        restarted.window((0, {"miss": 2}), (1, {"miss": 1}))
        restarted.window((0, {"miss": 0}))
        assert restarted.told == ["blocked"]
        restarted.window((1, {"miss": 0}), (2, {"miss": 0}))
        assert restarted.told == ["blocked", "recovered"]
        (trend,) = restarted.stored(partial(read_trends, wanted=Wanted(), holidays=()))
    assert [(each.time.minute, each.actual) for each in trend.points] == [
        (30, 3), (30, 2), (30, 0), (31, 1), (31, 0), (32, 0),
    ]  # fmt: skip


def test_a_baseline_has_only_the_last_revision(stream):
    with stream({"metric": "miss", "expected": "daily_avg", "fail_when": "actual - expected > 99"}) as running:
        for miss in (30, 20, 10):
            running.window((0, {"miss": miss}))
        running.window((1, {"miss": 6}))
        assert running.window((1, {"miss": 4})).checks[0].expected == 10


def test_a_baseline_reads_each_day_once(stream, monkeypatch):
    day, reads, read = 24 * 60, [], store_module.Store.history
    monkeypatch.setattr(store_module.Store, "history", lambda *given: reads.append(given) or read(*given))
    kinds = "daily_avg", "last_7_days_avg"
    checks = [{"metric": "miss", "name": kind, "expected": kind, "fail_when": "deviation > 999%"} for kind in kinds]
    checks[1]["metric"] = "total"

    def expected(running, minute, value):
        return [each.expected for each in running.window((minute, {"miss": value, "total": value})).checks]

    with stream(*checks) as first:
        first.window(*((minute, {"miss": n, "total": n}) for minute, n in [(0, 99), (1, 20), (2, 30), (day, 60)]))
        first.window((0, {"miss": 10, "total": 10}))
        assert expected(first, day + 1, 2) == [60, 20]
        reads.clear()
        assert (expected(first, day + 2, 1), reads) == ([31, 20], [])
    with stream(*checks) as restarted:
        assert expected(restarted, day + 3, 5) == [21, 20]
        assert expected(restarted, 2 * day, 5) == [None, Decimal("18.29")]


def test_a_streams_usual_band_comes_from_the_same_time_of_day(stream):
    with stream({"metric": "miss", "expected": "usual"}) as running:
        times = [(day * 24 * 60 + hour * 60, hour) for day in range(22) for hour in (0, 6)]
        run = running.window(*((minute, {"miss": 100 + 100 * hour}) for minute, hour in times))
    assert (run.checks[0].label, run.checks[0].expected) == ("PASS", 700)


def test_a_revision_keeps_the_metrics_that_it_does_not_mention(stream):
    with stream() as running:
        running.window((0, {"miss": 3, "avg": 7}))
        running.window((0, {"miss": 1}))
        (document,) = running.stored(partial(read_documents, name="orders", limit=9))
    assert document["value"] == {"miss": 1, "avg": 7}


def test_a_check_is_judged_at_the_times_that_have_its_metric(stream):
    checks = [{"metric": name, "fail_when": "actual > 9"} for name in ("miss", "percentile_95", "mis")]
    with stream(*checks) as running:
        running.window((0, {"miss": 0}), (1, {"percentile_95": 5}))
        trends = running.stored(partial(read_trends, wanted=Wanted(), holidays=()))
    assert {trend.name: [point.label for point in trend.points] for trend in trends} == {
        "miss": ["PASS"],
        "percentile_95": ["PASS"],
        "mis": ["ERROR", "ERROR"],
    }


def test_a_window_that_keeps_failing_is_told_once(stream):
    with stream(MISSES) as running:
        for attempt in range(3):
            with pytest.raises(RunError), running.ledger.noting_failure(TMST + attempt * 1000):
                raise RunError(f"the sink refused attempt {attempt}")
        assert running.told == ["error"]
        running.window((-1, {"miss": 0}))
        running.window((1, {"miss": 0}))
        assert running.told == ["error", "recovered"]
