import shutil
from functools import partial

import pytest

from dq_task.griffin.findings import RunError
from dq_task.griffin.streaming import backlog, run_stream
from dq_task.griffin.streaming.pacing import MOST_FAILURES
from dq_task.store.store import opened_store
from dq_task.store.trends import Wanted, read_trends
from tests.support.griffin import TMST, rule
from tests.support.kafka import FROM_JSON, source, streaming

ACCURACY = rule("accuracy", "src.id = tgt.id")
COUNT = rule("profiling", "count(*) as n")


def ids(*numbers):
    return [{"id": number} for number in numbers]


def counts(values):
    return {second: (value["total"], value["miss"]) for second, value in values.items()}


def two_sides(kafka, *rules, time_range=("-30s", "0"), updatable=True, pre_proc=(FROM_JSON,)):
    src, tgt = kafka.new_topic(), kafka.new_topic()
    sources = [
        source("src", kafka.connector(src, pre_proc), time_range=time_range, updatable=updatable),
        source("tgt", kafka.connector(tgt), time_range=time_range),
    ]
    return src, tgt, streaming(sources, ACCURACY, *rules, sinks=["files"])


def one_side(kafka, *rules, **checkpoint):
    topic = kafka.new_topic()
    return topic, streaming([source("src", kafka.connector(topic), **checkpoint)], *rules, sinks=["files"])


class FakeClock:
    def __init__(self, last_second=1000, on_second=lambda _: None):
        self.time, self._last, self._on_second = TMST, last_second, on_second

    def now(self):
        return self.time

    def sleep_until(self, moment):
        self.time = moment
        if (second := (moment - TMST) // 1000) > self._last:
            raise KeyboardInterrupt
        self._on_second(second)


@pytest.mark.parametrize("engine", ["embedded", pytest.param("spark", marks=pytest.mark.services)], indirect=True)
def test_a_late_match_revises_the_result_even_after_a_restart(each_streams, kafka):
    steps = FROM_JSON | {"out.dataframe.name": "s1"}, {"dsl.type": "spark-sql", "rule": "select id from s1"}
    streams, (src, tgt, measure) = each_streams, two_sides(kafka, pre_proc=steps)
    streams.start(measure)
    kafka.send(src, ids(1, 2, 3))
    kafka.send(tgt, ids(1))
    assert counts(streams.cycle(1)) == {1: (3, 2)}
    assert sorted(row["id"] for row in streams.records(1, "__missRecords")) == [2, 3]

    streams.start(measure)
    kafka.send(tgt, ids(2, 3))
    assert counts(streams.cycle(2)) == {1: (3, 0)}
    assert streams.records(1, "__missRecords") is None


@pytest.mark.parametrize("updatable", [True, False])
def test_only_fewer_misses_are_news_and_rows_that_age_out_stay_missed(streams, kafka, updatable):
    src, tgt, measure = two_sides(kafka, updatable=updatable)
    streams.start(measure)
    kafka.send(src, ids(1, 2))
    assert counts(streams.cycle(1)) == {1: (2, 2)}  # the target has never had a message
    kafka.send(tgt, ids(9))
    assert streams.cycle(2) == {}
    kafka.send(tgt, ids(1))
    assert counts(streams.cycle(3)) == {1: (2, 1)}
    assert streams.cycle(40) == {}
    assert not list(streams.stream.folder.cache.iterdir())
    kafka.send(tgt, ids(2))
    assert streams.cycle(41) == {}
    assert (streams.stream.state.counts, streams.stream.state.values) == ({}, {})


def sql(query, name, out=None):
    return {"dsl.type": "spark-sql", "rule": query, "out.dataframe.name": name, "out": [{"type": out}] if out else []}


def test_a_revision_keeps_the_other_rules_first_metrics_records_and_verdicts(streams, kafka):
    src, tgt, measure = two_sides(
        kafka,
        rule("completeness", "id, city", details={"total": "n"}),
        sql("select __tmst, sum(id) as sum from src group by __tmst", "summed", "metric"),
        sql("select * from src where id < 3", "small", "record"),
        sql("select __tmst, min(id) as first_missed from __missRecords group by __tmst", "first", "metric"),
    )
    streams.start(measure | {"checks": [{"metric": "incomplete", "fail_when": "actual > 0"}]})
    kafka.send(src, [{"id": 1}, {"id": 2, "city": "Rome"}, {"id": 3, "city": "Oslo"}], partitions=1)
    kafka.send(tgt, ids(1))
    first = streams.cycle(1)[1]
    assert (first["miss"], first["n"], first["incomplete"], first["sum"], first["first_missed"]) == (2, 3, 1, 6, 2)
    kafka.send(tgt, ids(2))
    assert streams.cycle(2) == {1: first | {"miss": 1, "matched": 2, "matchedFraction": 2 / 3, "first_missed": 3}}
    kept = {"__missRecords": [3], "__incompleteRecords": [1], "small": [1, 2]}
    assert {name: [row["id"] for row in streams.records(1, name)] for name in kept} == kept
    with opened_store(streams.arguments(measure)[1].config) as store:
        (trend,) = store.transact(partial(read_trends, wanted=Wanted(), holidays=()))
    assert [(point.label, point.actual) for point in trend.points] == [("BLOCK", 1)]


def test_accuracy_that_is_written_in_sql_is_revised_too(streams, kafka):
    src, tgt, measure = two_sides(kafka)
    counted = "select s.__tmst, count(*) as total, count(m.id) as miss from src s left join missed m using (id) "
    missed = sql("select * from src left anti join tgt on src.id = tgt.id", "missed")
    measure["evaluate.rule"]["rules"] = [
        missed | {"out": [{"type": "record"}, {"type": "dsc-update", "name": "src"}]},
        sql(counted + "group by s.__tmst", "counted"),
        {"dsl.type": "df-ops", "rule": "accuracy", "out": [{"type": "metric"}]},
    ]
    streams.start(measure)
    kafka.send(src, ids(1, 2, 3))
    kafka.send(tgt, ids(1))
    assert counts(streams.cycle(1)) == {1: (3, 2)}
    kafka.send(tgt, ids(2))
    assert counts(streams.cycle(2)) == {1: (3, 1)}
    assert [row["id"] for row in streams.records(1, "missed")] == [3]


@pytest.mark.parametrize("is_backed_up", [False, True])
def test_it_starts_without_its_latest_state_only_on_request(streams, kafka, tmp_path, is_backed_up):
    topic, measure = one_side(kafka, COUNT)
    streams.start(measure)
    streams.take(1)
    shutil.copytree(folder := streams.stream.folder.path, tmp_path / "backup")
    kafka.send(topic, ids(1, 2))
    assert streams.cycle(2) == {2: {"n": 2}}
    streams.start(measure, accepts_lost_state=True)  # which keeps a state that is sound
    assert streams.cycle(3) == {}

    shutil.rmtree(folder)
    if is_backed_up:
        (tmp_path / "backup").rename(folder)
    for _ in range(2):
        with pytest.raises(RunError, match=r"state is lost.*2024-03-14 09:30:02.*--accept-lost-state"):
            streams.start(measure)
    streams.start(measure, accepts_lost_state=True)
    streams.start(measure)
    assert streams.cycle(4) == {4: {"n": 2}}


def test_a_batch_of_the_same_name_is_no_sign_of_a_lost_state(streams, kafka):
    topic, measure = one_side(kafka, COUNT)
    table = {"name": "src", "connector": streams.project.table({"id": [1]})}
    streams.project.run(measure | {"process.type": "batch", "data.sources": [table]})
    streams.start(measure)
    kafka.send(topic, ids(1))
    assert streams.cycle(1) == {1: {"n": 1}}


def test_each_micro_batch_has_a_document_once_it_is_ready(streams, kafka):
    topic, measure = one_side(kafka, COUNT, ready_time_interval="10s", ready_time_delay="5s")
    streams.start(measure)
    for second in (1, 5, 6):
        kafka.send(topic, ids(*range(second)))
        assert streams.cycle(second) == {}
    assert streams.cycle(11) == {1: {"n": 1}, 5: {"n": 5}}
    assert streams.cycle(20) == {6: {"n": 6}}
    assert streams.cycle(30) == {}


def test_the_end_of_a_range_holds_rows_back(streams, kafka):
    topic, measure = one_side(kafka, COUNT, time_range=["-5s", "-5s"])
    streams.start(measure)
    kafka.send(topic, ids(1))
    assert [streams.cycle(second) for second in (1, 5, 6, 7)] == [{}, {}, {1: {"n": 1}}, {}]


def test_distinct_remembers_history_in_few_files(streams, kafka):
    topic = kafka.new_topic()
    sources = [
        source("new", file_path="hdfs:///dump/old", read_only=True),
        source("old", kafka.connector(topic), file_path="hdfs:///dump/old", time_range=["-1h", "0"]),
    ]
    streams.start(streaming(sources, rule("distinct", "id"), sinks=["files"]))
    for second in range(1, 18):
        kafka.send(topic, ids(second, second))
        streams.take(second)
    assert streams.cycle(20) == {20: {"total": 34, "distinct": 17}}
    assert len(list(streams.stream.folder.cache.iterdir())) == 1
    kafka.send(topic, ids(1, 17, 18))
    assert streams.cycle(30) == {30: {"total": 3, "distinct": 1}}
    streams.cycle(3618)
    kafka.send(topic, ids(2, 18))
    assert streams.cycle(3619) == {3619: {"total": 2, "distinct": 1}}


def test_timeliness_ends_at_the_micro_batch(streams, kafka):
    topic, measure = one_side(kafka, rule("timeliness", "sent", details={"percentile.values": [0.5]}))
    streams.start(measure)
    kafka.send(topic, [{"sent": TMST + 1000 - latency} for latency in (100, 200, 600)])
    streams.take(1)
    assert streams.cycle(2) == {1: {"total": 3, "avg": 300}, 2: {"percentile_50": 200}}


def test_a_table_beside_kafka_is_read_for_each_window(streams, kafka):
    topic, table = kafka.new_topic(), streams.project.table({"id": [1]})
    src = source("src", kafka.connector(topic), time_range=["-1m", "0"], updatable=True)
    streams.start(streaming([src, {"name": "tgt", "connector": table}], ACCURACY, sinks=["files"]))
    kafka.send(topic, ids(1, 2))
    assert counts(streams.cycle(1)) == {1: (2, 1)}
    (streams.project.folder / "table_1.parquet").unlink()
    streams.project.table({"id": [2]})
    (streams.project.folder / "table_2.parquet").rename(streams.project.folder / "table_1.parquet")
    assert counts(streams.cycle(2)) == {1: (2, 0)}


def test_one_source_may_have_both_kinds_of_connector(streams, kafka):
    topic = kafka.new_topic()
    both = source("src") | {"connectors": [kafka.connector(topic), streams.project.table({"ID": [5], "more": [1]})]}
    streams.start(streaming([both], rule("profiling", "sum(id) as n"), sinks=["files"]))
    kafka.send(topic, ids(1, 2))
    assert streams.cycle(1) == {1: {"n": 8}}


@pytest.mark.parametrize("time_range", [("0", "0"), ("-1m", "0")])
def test_a_backlog_is_read_in_shares_that_still_match(streams, kafka, monkeypatch, time_range):
    monkeypatch.setattr(backlog, "MOST_IN_A_MICRO_BATCH", 400)
    src, tgt, measure = two_sides(kafka, time_range=time_range)
    kafka.send(src, ids(*range(1000)))
    kafka.send(tgt, ids(*range(-60, 0), *(number for number in range(1000) if number % 100)), partitions=3)
    run_stream(*streams.arguments(measure), until_idle=True, clock=FakeClock())
    totals, misses = zip(*counts(streams.news()).values(), strict=True)
    assert (sum(totals), sum(misses), max(totals) <= 400) == (1000, 10, True)


def test_until_idle_waits_for_the_end_of_the_range(streams, kafka):
    topic, measure = one_side(kafka, COUNT, time_range=["-5s", "-5s"], ready_time_delay="1h")
    kafka.send(topic, ids(1))
    run_stream(*streams.arguments(measure), until_idle=True, clock=FakeClock())
    assert streams.news() == {0: {"n": 1}}


def test_the_two_intervals_pace_it(streams, kafka):
    topic, measure = one_side(kafka, COUNT)
    clock = FakeClock(15, lambda second: second in (3, 4, 12) and kafka.send(topic, ids(1)))
    with pytest.raises(KeyboardInterrupt):
        run_stream(*streams.arguments(measure), clock=clock)
    assert streams.news() == {3: {"n": 1}, 4: {"n": 1}}


def test_a_failed_window_is_measured_again_as_it_was(streams, kafka):
    topic, measure = one_side(kafka, rule("distinct", "id"))
    streams.start(measure)
    streams.project.records_folder.write_text("a file is in the way")
    kafka.send(topic, ids(1, 2))
    with pytest.raises(RunError, match="the sink files"):
        streams.cycle(1)
    streams.project.records_folder.unlink()
    kafka.send(topic, ids(3))
    assert streams.cycle(2) == {1: {"total": 2, "distinct": 2}}
    assert streams.cycle(3) == {3: {"total": 1, "distinct": 1}}


def test_it_gives_up_on_what_keeps_failing(streams, kafka):
    topic = kafka.new_topic()
    connector = kafka.connector(topic, [FROM_JSON, "select id from this0"])
    measure = streaming([source("src", connector)], rule("profiling", "max(absent)"), sinks=["files"])
    streams.project.env["spark"]["process.interval"] = "1s"
    kafka.send(topic, ids(1))
    with pytest.raises(RunError, match=f"(?s)source-src has no column absent.*failed {MOST_FAILURES} times"):
        run_stream(*streams.arguments(measure), clock=FakeClock())
    run_stream(*streams.arguments(measure | {"evaluate.rule": {"rules": [COUNT]}}), True, FakeClock())
    assert streams.news() == {0: {"n": 1}}


def test_a_threshold_does_not_end_it(streams, kafka):
    topic, measure = one_side(kafka, COUNT)
    streams.start(measure | {"checks": [{"metric": "n", "fail_when": "actual > 0"}]})
    for second in (1, 2):
        kafka.send(topic, ids(1))
        assert streams.cycle(second) == {second: {"n": 1}}
