"""The sinks and the elasticsearch connector, on real OpenSearch, MongoDB, HDFS and S3."""

import json
from decimal import Decimal

import pytest
import requests

from dq_task.griffin.findings import RunError
from dq_task.griffin.sinks import Delivery
from tests.support.document_stores import MONGO_PASSWORD, MONGO_USER, start_mongodb, start_opensearch
from tests.support.griffin import TMST, definition, rule
from tests.support.griffin_sinks import document, measure_document, reading, record_set, rows_read, sink_of
from tests.support.programs import skip_if_missing

pytestmark = pytest.mark.services


@pytest.fixture(scope="module")
def opensearch():
    with skip_if_missing(), start_opensearch() as url:
        yield url


@pytest.fixture(scope="module")
def mongodb():
    with skip_if_missing(), start_mongodb() as host:
        yield host


def ask(method, url, **content):
    answer = requests.request(method, url, timeout=120, **content)
    assert answer.ok, answer.text
    return answer.json()


def make_index(url, fields, documents, shards=1):
    ask("PUT", url, json={"settings": {"number_of_shards": shards}, "mappings": {"properties": fields}})
    lines = "".join(f'{{"index": {{}}}}\n{json.dumps(each)}\n' for each in documents)
    answer = ask("POST", f"{url}/_bulk?refresh=true", data=lines, headers={"Content-Type": "application/x-ndjson"})
    assert not answer["errors"], answer


def indexes(url, *paths, **options):
    return {"paths": list(paths), "options": {"es.nodes": url, **options}}


@pytest.mark.parametrize(("index", "type_"), [("griffin", "accuracy"), ("typeless", "_doc")])
def test_a_revision_replaces_its_document_on_opensearch(griffin, opensearch, index, type_):
    kept = [document(miss=1), document(TMST + 1, miss=5), measure_document("a", 1), measure_document("b", 2)]
    for documents in ([document(miss=2)], kept, kept):
        sinks = sink_of(griffin, "elasticsearch", {"api": f"{opensearch}/{index}/{type_}?refresh=true"})
        sinks.deliver(Delivery(TMST, documents, []))

    hits = ask("GET", f"{opensearch}/{index}/_search")["hits"]["hits"]
    assert sorted((hit["_source"] for hit in hits), key=str) == sorted(kept, key=str)
    with pytest.raises(RunError, match="HTTP 400, mapper_parsing_exception"):
        sinks.deliver(Delivery(TMST, [document(miss="many")], []))


def test_indexes_are_read_whole_and_merged(each_griffin, opensearch):
    name = f"sales_{each_griffin.engine}"
    make_index(f"{opensearch}/{name}_1", {"id": {"type": "integer"}}, [{"id": n} for n in range(10_500)], shards=3)
    make_index(f"{opensearch}/{name}_2", {"id": {"type": "long"}}, [{"id": 2**40, "city": "北京"}])
    source = {"type": "elasticsearch", "config": indexes(opensearch, f"{name}_*")}
    counts = rule("profiling", "count(distinct id) as ids, max(id) as top, max(city) as city")

    value = each_griffin.value(definition({"source": source}, rules=[counts]))

    assert value == {"ids": 10_501, "top": 2**40, "city": "北京"}
    assert ask("GET", f"{opensearch}/_stats/search")["_all"]["total"]["search"]["scroll_current"] == 0


def test_types_come_from_the_mapping(griffin, opensearch):
    fields = {
        "id": {"type": "short"},
        "price": {"type": "double"},
        "paid": {"type": "boolean"},
        "at": {"type": "date"},
        "day": {"type": "date", "format": "yyyyMMdd||dd/MM/yyyy HH:mm"},
        "tags": {"type": "keyword"},
        "spot": {"type": "geo_point"},
        "buyer": {"properties": {"name": {"type": "text"}}},
        "items": {"type": "nested", "properties": {"count": {"type": "integer"}}},
        "same": {"type": "alias", "path": "id"},
    }
    first = {
        "id": 1,
        "price": 2,
        "paid": True,
        "at": "2024-03-14T09:30:00+08:00",
        "day": "20240229",
        "tags": ["a", "b"],
    }
    second = {"id": "2.7", "paid": "false", "at": 20240229, "day": "01/02/2024 10:00", "tags": "c", "buyer.name": "Bo"}
    third = {"id": [3], "at": "2024", "spot": [1.5, 2], "buyer": {"name": ""}, "items": [{"count": 1}, {"count": 2}]}
    make_index(f"{opensearch}/typed", fields, [first, second, third])

    found = rows_read(griffin, indexes(opensearch, "typed/old_type", **{"es.read.field.as.array.include": "tags"}))

    assert found == [
        first | {"at": "2024-03-14T01:30:00.000Z", "day": "2024-02-29T00:00:00.000Z"},
        {"id": 2, "paid": False, "tags": ["c"], "buyer": {"name": "Bo"}}
        | {"at": "1970-01-01T05:37:20.229Z", "day": "2024-02-01T10:00:00.000Z"},
        third | {"id": 3, "at": "2024-01-01T00:00:00.000Z", "spot": "[1.5,2]", "buyer": {}},
    ]
    options = {"es.read.field.include": "buyer.*, day", "es.mapping.date.rich": "false", "es.read.metadata": "true"}
    (row,) = rows_read(griffin, indexes(opensearch, "typed", query="?q=id:2", **options))
    assert (row.pop("_metadata")["_index"], row) == ("typed", {"buyer": {"name": "Bo"}, "day": "01/02/2024 10:00"})


def test_a_query_chooses_documents_and_a_missing_index_is_an_error(griffin, opensearch):
    make_index(f"{opensearch}/few", {"id": {"type": "long"}}, [{"id": 1}, {"id": 2}])

    assert rows_read(griffin, indexes(opensearch, "few", query='{"query": {"term": {"id": 2}}}')) == [{"id": 2}]
    assert rows_read(griffin, indexes(opensearch, "few", query={"term": {"id": 3}})) == []
    with pytest.raises(RunError, match="HTTP 404, index_not_found_exception"):
        griffin.run(reading(indexes(opensearch, "few", "gone")))
    with pytest.raises(RunError, match="no index of that name"):
        griffin.run(reading(indexes(opensearch, "gone*")))


def test_mongodb_keeps_one_document_for_each_time_and_measure(griffin, mongodb):
    from bson.decimal128 import Decimal128
    from pymongo import MongoClient

    config = {"url": f"{MONGO_USER}:{MONGO_PASSWORD}@{mongodb}", "database": "quality", "collection": "metrics"}
    measures = [measure_document("a", 1), measure_document("b", 2)]
    for documents in ([document(miss=2), *measures], [*measures, document(sum=Decimal("1.50"))]):
        sink_of(griffin, "MONGO", config).deliver(Delivery(TMST, documents, []))

    with MongoClient(f"mongodb://{config['url']}") as client:
        found = list(client.quality.metrics.find({"metricName": "orders", "timestamp": TMST}).sort("measureName"))
    assert [each["value"] for each in found] == [document(sum=Decimal128("1.50")), *measures]
    with pytest.raises(RunError, match=r"^the sink own: MongoDB refuses: AuthenticationFailed$"):
        sink_of(griffin, "mongodb", config | {"url": f"dq:wrong@{mongodb}"}).deliver(Delivery(TMST, measures, []))


def test_mongodb_holds_any_key_and_number_but_not_any_size(griffin, mongodb):
    from bson.decimal128 import Decimal128
    from pymongo import MongoClient

    config = {"url": f"{MONGO_USER}:{MONGO_PASSWORD}@{mongodb}", "database": "quality", "collection": "odd"}
    sinks, keys = sink_of(griffin, "mongodb", config), {"a.b": 1, "$sum": 2, "": 3, "$ref": 4}
    sinks.deliver(Delivery(TMST, [document(**keys, big=2**63)], []))

    with MongoClient(f"mongodb://{config['url']}") as client:
        assert client.quality.odd.find_one()["value"]["value"] == keys | {"big": Decimal128(str(2**63))}
    with pytest.raises(RunError, match="cannot hold the document: DocumentTooLarge"):
        sinks.deliver(Delivery(TMST, [document(text="x" * (17 << 20))], []))
    with pytest.raises(RunError, match=r"MongoDB refuses: WriteError, code \d+"):
        sinks.deliver(Delivery(TMST, [document(text="x" * (16 << 20))], []))


@pytest.mark.parametrize(
    ("fixture", "origin"),
    [("hdfs", "{0.url}"), ("hdfs", "hdfs://"), ("hdfs", "webhdfs://{0.endpoint}"), ("s3", "{0.url}")],
)
def test_the_layout_on_a_remote_store(griffin, tmp_path, monkeypatch, request, fixture, origin):
    storage = request.getfixturevalue(fixture)
    url = storage.new_url()
    path = url.replace(storage.url, origin.format(storage))
    griffin.env["spark"] = {"config": storage.settings}
    monkeypatch.setenv("HADOOP_CONF_DIR", str(storage.conf_dir))
    sinks = sink_of(griffin, "hdfs", {"path": path, "max.lines.per.file": 1})

    def deliver(ids, is_streaming):
        sinks.deliver(Delivery(TMST, [document()], [record_set(tmp_path, "坏 行", {"id": ids})], is_streaming))
        system, folder = storage.fs, storage.path(f"{url}/orders/{TMST}")
        return {file.rpartition(f"{TMST}/")[2]: system.cat_file(file).decode() for file in system.find(folder)}

    marks = {"_START": "run", "_METRICS": json.dumps(document()), "_FINISH": ""}
    assert deliver([1, 2], False) == marks | {"坏 行": '{"id":1}\n', "坏 行.1": '{"id":2}\n'}
    assert deliver([3, 4], True) == marks | {"坏 行/0": '{"id":3}\n', "坏 行/1": '{"id":4}\n'}
    assert deliver([5], True) == marks | {"坏 行": '{"id":5}\n'}
    assert deliver([], True) == marks


@pytest.mark.parametrize("fixture", ["hdfs", "s3"])
def test_signs_in_a_name_mean_nothing_to_a_remote_store(griffin, tmp_path, monkeypatch, request, fixture):
    storage = request.getfixturevalue(fixture)
    monkeypatch.setenv("HADOOP_CONF_DIR", str(storage.conf_dir))
    griffin.env["spark"] = {"config": storage.settings}
    sinks = sink_of(griffin, "hdfs", {"path": (url := storage.new_url())})

    for name in ("other", "*", "*", "a/b+c;d?e#f", "a/b+c;d?e#f"):
        sinks.deliver(Delivery(TMST, [], [record_set(tmp_path, name, {"id": [1]})]))

    names = {file.rpartition("/")[2] for file in storage.fs.ls(storage.path(f"{url}/orders/{TMST}"), detail=False)}
    assert names == {"_START", "_FINISH", "other", "*", "a%2Fb+c;d?e#f"}
