import json
import shutil
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from dq_task.errors import InputError
from dq_task.griffin.findings import RecordSet, RunError
from dq_task.griffin.sinks import Delivery
from dq_task.griffin.sinks.json_lines import json_lines
from dq_task.griffin.urls import url_of
from tests.support.griffin import TMST, definition
from tests.support.griffin_sinks import document, measure_document, record_set, sink_of, sinks_of

OLD_ENV = [{"type": "LOG"}, {"type": "es", "config": {"api": "http://127.0.0.1/griffin/accuracy"}}]
NAMED_ENV = [{"name": "Screen", "type": "console"}, {"name": "files", "type": "hdfs", "config": {"path": "sink"}}]
OLD_SOURCES = {"data.sources": [{"name": "source", "connectors": [{"type": "avro"}]}]}


def files_in(folder):
    return {str(file.relative_to(folder)): file.read_text() for file in folder.rglob("*") if file.is_file()}


def record_files(folder):
    return {name: text for name, text in files_in(folder).items() if not name.rpartition("/")[2].isupper()}


@pytest.mark.parametrize(
    ("env", "chosen", "keys", "labels"),
    [
        (OLD_ENV, ["CONSOLE", "log", "HDFS"], {}, ["log"]),
        (OLD_ENV, [], {}, ["es"]),
        (OLD_ENV, ["nonsense"], {}, ["es"]),
        (NAMED_ENV, ["SCREEN"], {}, ["Screen"]),
        (NAMED_ENV, ["HDFS", "files"], {}, ["files"]),
        (NAMED_ENV, ["CONSOLE", "ELASTICSEARCH"], OLD_SOURCES, ["Screen"]),
        (NAMED_ENV, [], {}, []),
    ],
)
def test_sinks_are_chosen_by_name_or_type(griffin, env, chosen, keys, labels):
    assert [label for label, _ in sinks_of(griffin, env, chosen, **keys).labelled] == labels


@pytest.mark.parametrize(
    ("env", "chosen", "words"),
    [
        (NAMED_ENV, ["file"], r"sinks\[0\]: env has no sink file. Did you mean files"),
        (NAMED_ENV, ["ELASTICSEARCH"], "has no sink ELASTICSEARCH"),
        (NAMED_ENV * 2, ["files"], r"sinks\[2\].name: an earlier sink"),
        ([{"name": "a", "type": "hfds"}], ["a"], "Did you mean hdfs"),
        ([{"type": "hdfs", "config": {"path": "oss://lake/x"}}], ["hdfs"], "config.path: must be a local folder"),
        ([{"type": "hdfs"}], ["hdfs"], "config.path: is missing"),
        ([{"type": "hdfs", "config": {"path": "s3a://key:hush@lake/x"}}], ["hdfs"], "may not hold a password"),
        ([{"type": "http", "config": {"api": "http://me:hush/x@es/a/b"}}], ["http"], "config.api: must be an http"),
        ([{"type": "http", "config": {"api": "http://es", "method": "get"}}], ["http"], "config.method"),
        (
            [{"type": "mongo", "config": {"url": "me:hush@@db:1", "database": "d", "collection": "c"}}],
            ["mongo"],
            "config.url: is not a MongoDB address",
        ),
        ([{"type": "custom", "config": {"class": "com.Own"}}], ["custom"], "classes: {com.Own: my_module"),
    ],
)
def test_mistakes(griffin, env, chosen, words):
    with pytest.raises(InputError, match=words) as caught:
        sinks_of(griffin, env, chosen)

    assert "hush" not in str(caught.value)


def test_the_console_shows_the_first_records_cut_short(griffin, tmp_path):
    records = record_set(tmp_path, "bad", {"note": ["x" * 30, None, "c"], "price": [1.0, 2.5, 3.0]})

    sink_of(griffin, "console", {"numRows": "2"}).deliver(Delivery(TMST, [document(total=3)], [records]))

    shown, *rest = griffin.said
    assert json.loads(shown) == document(total=3)
    assert rest == ["bad: 3 records, of which the first 2", f'{{"note":"{"x" * 19}…","price":1.0}}', '{"price":2.5}']


def test_an_old_console_shows_no_records(griffin, tmp_path):
    sinks = sinks_of(griffin, OLD_ENV, ["CONSOLE"])

    sinks.deliver(Delivery(TMST, [document()], [record_set(tmp_path, "bad", {"id": [1]})]))

    assert (sinks.want_records, len(griffin.said)) == (False, 1)


def test_the_console_gives_no_orders(griffin, tmp_path):
    text = "${setValue(a=1)} application_17_1 \x1b[2J\x9b\u2028"
    delivery = Delivery(TMST, [document(note=text)], [record_set(tmp_path, text, {"note": [text]})])

    sink_of(griffin, "console", {"truncate": "false"}).deliver(delivery)

    said = "".join(griffin.said)
    assert said.isprintable()
    assert not any(order in said for order in ("setValue(", "application_17"))
    assert json.loads(griffin.said[0])["value"] == json.loads(griffin.said[2]) == {"note": text}


def test_the_layout_has_exact_caps_and_is_replaced(griffin, tmp_path):
    sinks = sink_of(griffin, "hdfs", {"path": f"{tmp_path}/out/", "max.persist.lines": "5", "max.lines.per.file": 2})
    folder = tmp_path / f"out/orders/{TMST}"

    sinks.deliver(Delivery(TMST, [document(miss=9)], [record_set(tmp_path, "bad", {"id": range(9)})]))
    assert files_in(folder) == {
        "_START": "run",
        "_METRICS": json.dumps(document(miss=9)),
        "bad": '{"id":0}\n{"id":1}\n',
        "bad.1": '{"id":2}\n{"id":3}\n',
        "bad.2": '{"id":4}\n',
        "_FINISH": "",
    }
    sinks.deliver(Delivery(TMST, [document(miss=1)], [record_set(tmp_path, "bad", {"id": [7]})]))
    assert record_files(folder) == {"bad": '{"id":7}\n'}
    sinks.deliver(Delivery(TMST, [document(miss=0)], [record_set(tmp_path, "bad", {"id": []})]))
    assert sorted(files_in(folder)) == ["_FINISH", "_METRICS", "_START"]


def test_a_rerun_without_metrics_leaves_no_old_ones(griffin, tmp_path):
    sinks = sink_of(griffin, "hdfs", {"path": f"{tmp_path}/out"})
    for documents in ([document(miss=9)], []):
        sinks.deliver(Delivery(TMST, documents, []))
    assert sorted(files_in(tmp_path / f"out/orders/{TMST}")) == ["_FINISH", "_START"]


def test_a_path_may_be_spelled_as_hadoop_prints_it(griffin, tmp_path, monkeypatch):
    monkeypatch.chdir(griffin.folder)
    sink_of(griffin, "hdfs", {"path": f"file:{tmp_path}/out"}).deliver(Delivery(TMST, [document()], []))
    assert "_FINISH" in files_in(tmp_path / f"out/orders/{TMST}")
    assert url_of("hdfs:/griffin/persist") == "hdfs:///griffin/persist"


@pytest.mark.parametrize(
    ("zone", "time"), [("GMT+8", "08:00:00.000+08:00"), ("Z", "00:00:00.000Z"), ("Asia/Tokyo", "09:00:00.000+09:00")]
)
def test_a_zone_may_be_spelled_as_java_does(griffin, tmp_path, zone, time):
    griffin.env["spark"] = {"config": {"spark.sql.session.timeZone": zone}}
    records = record_set(tmp_path, "bad", {"at": [datetime(2024, 1, 1, tzinfo=UTC)]})
    sink_of(griffin, "hdfs", {"path": f"{tmp_path}/out"}).deliver(Delivery(TMST, [], [records]))
    assert record_files(tmp_path / f"out/orders/{TMST}") == {"bad": f'{{"at":"2024-01-01T{time}"}}\n'}


def test_a_write_whose_connection_fails_is_tried_again(griffin, tmp_path, monkeypatch):
    faults, move = [ConnectionError("no answer")] * 2, shutil.move

    def move_at_last(*paths):
        if faults:
            raise faults.pop()
        move(*paths)

    monkeypatch.setattr("shutil.move", move_at_last)
    sink_of(griffin, "hdfs", {"path": f"{tmp_path}/out"}).deliver(Delivery(TMST, [document()], []))
    assert sorted(files_in(tmp_path / f"out/orders/{TMST}")) == ["_FINISH", "_METRICS", "_START"]


def test_files_are_filled_across_batches(griffin, tmp_path):
    sinks = sink_of(griffin, "hdfs", {"path": f"{tmp_path}/out", "max.lines.per.file": 15_000})

    sinks.deliver(Delivery(TMST, [], [record_set(tmp_path, "bad", {"id": range(45_001)})]))

    files = [text for _, text in sorted(record_files(tmp_path / "out").items())]
    assert [text.count("\n") for text in files] == [15_000, 15_000, 15_000, 1]
    assert "".join(files).split() == [f'{{"id":{number}}}' for number in range(45_001)]


def test_nothing_of_one_run_overwrites_the_rest(griffin, tmp_path):
    documents = [measure_document("a", 1), measure_document("b", 2)]
    names = ["a", "a", "a.1", "_METRICS", "../up"]
    records = [record_set(tmp_path, name, {"id": [number]}) for number, name in enumerate(names)]
    sinks = sink_of(griffin, "hdfs", {"path": f"{tmp_path}/out", "max.lines.per.file": 1}, name="..")

    sinks.deliver(Delivery(TMST, documents, records))

    files = files_in(tmp_path / f"out/%2E./{TMST}")
    assert list(map(json.loads, files["_METRICS"].splitlines())) == documents
    kept = [json.loads(files[name])["id"] for name in ("a", "a.1", "a%2E1", "%5FMETRICS", "%2E.%2Fup")]
    assert kept == [0, 1, 2, 3, 4]


def test_a_streams_records_follow_their_documents(griffin, tmp_path):
    sinks = sink_of(griffin, "hdfs", {"path": f"{tmp_path}/out", "max.lines.per.file": 2})

    def deliver(misses, times):
        documents = [document(tmst, miss=miss) for tmst, miss in misses.items()]
        delivery = Delivery(99, documents, [record_set(tmp_path, "miss", {"__tmst": times})], is_streaming=True)
        for _ in range(2):
            sinks.deliver(delivery)
        return {name: text.count("\n") for name, text in record_files(tmp_path / "out/orders").items()}

    assert deliver({10: 3, 20: 1}, [10, 20, 10, 10]) == {"10/miss/0": 2, "10/miss/1": 1, "20/miss": 1}
    assert deliver({10: 2}, [10, 10]) == {"10/miss": 2, "20/miss": 1}
    assert deliver({20: 0}, []) == {"10/miss": 2}
    assert json.loads((tmp_path / "out/orders/20/_METRICS").read_text()) == document(20, miss=0)


def test_one_rules_revision_leaves_anothers_records(griffin, tmp_path):
    sinks = sink_of(griffin, "hdfs", {"path": f"{tmp_path}/out"})

    def deliver(missed, late, settled):
        sets = [record_set(tmp_path, name, {"__tmst": times}) for name, times in {"miss": missed, "late": late}.items()]
        sinks.deliver(Delivery(99, [document(10)], sets, is_streaming=True, settled=settled))
        return {name: text.count("\n") for name, text in record_files(tmp_path / "out/orders/10").items()}

    assert deliver([10, 10], [10, 10], []) == {"miss": 2, "late": 2}
    assert deliver([10], [10], [("the rule late", 10)]) == {"miss": 1, "late": 2}
    assert deliver([], [], [("the rule late", 10)]) == {"late": 2}


def test_a_failed_rewrite_is_not_finished_and_stops_no_other_sink(griffin, tmp_path, monkeypatch):
    listed = [{"type": "hdfs", "config": {"path": f"{tmp_path}/out"}}, {"type": "console"}]
    sinks = sinks_of(griffin, listed, ["hdfs", "console"])
    sinks.deliver(Delivery(TMST, [document()], []))

    def refuse(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr("shutil.move", refuse)
    with pytest.raises(RunError, match=r"the sink hdfs: cannot write .*: No space left"):
        sinks.deliver(Delivery(TMST, [document()], []))

    assert "_FINISH" not in files_in(tmp_path / f"out/orders/{TMST}")
    assert len(griffin.said) == 2


def test_a_custom_class_is_a_function(griffin, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "own_sink.py").write_text(
        "from pathlib import Path\n"
        "def send(config, delivery):\n"
        "    Path(config['file']).write_text(f\"{delivery.documents.pop()['value']} {delivery.records[0].count}\")\n"
    )
    griffin.config["griffin"] = {"classes": {"com.Own": "own_sink:send"}}
    delivery = Delivery(TMST, [document(miss=1)], [record_set(tmp_path, "bad", {"id": [1, 2]})])

    sink_of(griffin, "custom", {"class": "com.Own", "file": f"{tmp_path}/sent"}).deliver(delivery)

    assert ((tmp_path / "sent").read_text(), len(delivery.documents)) == ("{'miss': 1} 2", 1)
    with pytest.raises(RunError, match=r"the sink own: com\.Own failed: KeyError: 'file'"):
        sink_of(griffin, "custom", {"class": "com.Own"}).deliver(delivery)


def test_records_are_spelled_as_spark_spells_them(spark, tmp_path):
    moments = [datetime(2024, 7, 1, 1, 2, 3, 456789, UTC), datetime(1969, 12, 31, 23, 59, 59, 999500, UTC), None]
    columns = {
        'the "id"': [1, -(2**63), None],
        "plain": [100.0, -0.0, 0.001],
        "far": [1e7, -1.2345e-4, 1.5e300],
        "odd": [float("nan"), float("-inf"), None],
        "single": pa.array([0.1, 2.5e7, 9999999], pa.float32()),
        "money": pa.array([Decimal("1.5"), Decimal(0), Decimal("1E-9")], pa.decimal128(20, 10)),
        "text": ['a"\\u001f', "中\n\x1f\x7f/", ""],
        "flag": [True, False, None],
        "bytes": [b"\xff\x00", b"", None],
        "day": [date(2024, 2, 29), date(1900, 1, 1), None],
        "moment": pa.array(moments, pa.timestamp("us", "UTC")),
        "list": [[{"x": 1.0, "y": None}, None], [], None],
        "map": pa.array([[(1, None), (2, "b")], [], None], pa.map_(pa.int32(), pa.string())),
    }
    records = record_set(tmp_path, "all", columns)
    spelled = spark.read.parquet(records.folder).selectExpr("to_json(struct(*), map('timeZone', 'Europe/London'))")

    assert list(json_lines(records, "Europe/London")) == [line for (line,) in spelled.collect()]
    assert list(json_lines(RecordSet("none", "rule", None, 0))) == []


def test_both_engines_write_the_same_records(each_griffin):
    each_griffin.config["timezone"] = "Asia/Shanghai"
    moment = pa.array([datetime(2024, 1, 1, tzinfo=UTC)], pa.timestamp("us", "UTC"))
    source = each_griffin.table({"at": moment, "price": [Decimal("1.50")], "note": pa.array([None], pa.string())})
    out = [{"type": "metric"}, {"type": "record"}]
    measure = {"name": "m", "type": "completeness", "data.source": "s", "config": {"expr": "note > ''"}, "out": out}

    each_griffin.run(definition({"s": source}, measures=[measure], sinks=["files"]))

    assert record_files(each_griffin.records_folder) == {
        f"orders/{TMST}/m": f'{{"at":"2024-01-01T08:00:00.000+08:00","price":1.50,"__tmst":{TMST},"__status":"bad"}}\n'
    }
