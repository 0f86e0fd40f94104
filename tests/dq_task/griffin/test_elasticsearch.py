"""Against a stand-in. test_sink_servers.py has the real servers."""

from base64 import b64encode

import pytest

from dq_task.errors import InputError
from dq_task.griffin.findings import RunError
from dq_task.griffin.sinks import Delivery
from tests.support.griffin import TMST
from tests.support.griffin_sinks import (
    document,
    measure_document,
    reading,
    rows_read,
    sink_of,
    sinks_of,
    start_scripted_server,
)

FRONT_PAGE = 200, {"cluster_name": "own", "version": {"number": "6.8.0"}}
MAPPING = 200, {"people": {"mappings": {"properties": {"id": {"type": "long"}}}}}
DONE = 200, {}
ONE = Delivery(TMST, [document(miss=1)], [])


@pytest.fixture
def server():
    with start_scripted_server() as server:
        yield server


def page(*sources, total=2, **changes):
    hits = {"total": total, "hits": [{"_source": source} for source in sources]}
    return 200, {"_scroll_id": "s", "_shards": {"total": 2, "successful": 2}, "hits": hits, **changes}


def people(server, **options):
    return {"paths": ["people"], "options": {"es.nodes": server.host, **options}}


def test_a_plain_endpoint_gets_the_method_and_url_as_given(griffin, server):
    sinks = sink_of(griffin, "http", {"api": f"{server.url}/api/metrics?key=1", "method": "PUT"})

    sinks.deliver(ONE)
    sinks.deliver(ONE)

    assert server.calls == ["GET /", "PUT /api/metrics?key=1", "PUT /api/metrics?key=1"]
    assert server.requests[1].body == document(miss=1)


@pytest.mark.parametrize("front_page", [FRONT_PAGE, (403, {"error": {"type": "security_exception"}})])
def test_on_elasticsearch_a_document_has_the_id_of_its_name_time_and_measure(griffin, server, front_page):
    server.replies = [front_page, DONE]
    documents = [document(miss=2), document(miss=1), document(5), measure_document("a", 1), measure_document("b", 1)]

    sink_of(griffin, "es", {"api": f"{server.url}/es/griffin/accuracy"}).deliver(Delivery(TMST, documents, []))

    probe, *puts = server.calls
    assert (probe, {call.rpartition("/")[0] for call in puts}) == ("GET /es/", {"PUT /es/griffin/accuracy"})
    assert [puts.index(call) for call in puts] == [0, 0, 2, 3, 4]


def test_a_dropped_type_is_noticed_though_a_proxy_hides_the_front_page(griffin, server):
    server.replies = [(403, {}), (400, {"error": "no handler found for uri [/griffin/accuracy]"}), DONE]

    sink_of(griffin, "es", {"api": f"{server.url}/griffin/accuracy"}).deliver(ONE)

    assert server.calls[-1].startswith("PUT /griffin/_doc/")


def test_an_index_without_types_on_elasticsearch_7_gets_doc(griffin, server):
    refusal = {"type": "illegal_argument_exception", "reason": "Invalid type: expecting [_doc] but got [accuracy]"}
    server.replies = [(200, {"cluster_name": "es", "version": {}}), (400, {"error": refusal}), DONE]

    sink_of(griffin, "es", {"api": f"{server.url}/griffin/accuracy"}).deliver(ONE)

    assert server.calls[-1].startswith("PUT /griffin/_doc/")


def test_no_folder_is_finished_when_another_sink_fails(griffin, server, tmp_path):
    server.replies = [(400, {})]
    listed = [{"type": "hdfs", "config": {"path": str(tmp_path)}}, {"type": "http", "config": {"api": server.url}}]

    with pytest.raises(RunError, match="the sink http"):
        sinks_of(griffin, listed, ["hdfs", "http"]).deliver(ONE)

    assert {file.name for file in (tmp_path / f"orders/{TMST}").iterdir()} == {"_START", "_METRICS"}


def test_a_busy_server_is_tried_again(griffin, server):
    server.replies = [(503, {}), (429, {}), DONE]

    sink_of(griffin, "http", {"api": server.url, "retry": "2"}).deliver(ONE)

    assert server.calls == ["POST /"] * 3


@pytest.mark.parametrize(
    ("status", "attempts", "words"),
    [(500, 3, "HTTP 500, own_exception (tried 3 times)"), (400, 1, "HTTP 400, own_exception"), (307, 1, "a redirect")],
)
def test_a_refusal_fails_the_run_and_tells_no_secret(griffin, server, status, attempts, words):
    server.replies = [(status, {"error": {"type": "own_exception", "reason": "hush"}})]
    sinks = sink_of(griffin, "http", {"api": f"http://me:hush%2F密@{server.host}/hush?token=hush", "retry": 2})

    with pytest.raises(RunError) as caught:
        sinks.deliver(ONE)

    assert words in str(caught.value)
    assert "hush" not in str(caught.value)
    assert server.logins == [f"Basic {b64encode('me:hush/密'.encode()).decode()}"] * attempts


def test_a_server_that_has_gone_fails_the_run(griffin):
    with start_scripted_server() as server:
        sinks = sink_of(griffin, "es", {"api": f"http://me:hush@{server.host}/griffin/accuracy", "retry": 1})

    with pytest.raises(RunError, match=rf"^the sink own: the connection to {server.host} failed \(tried 2 times\)$"):
        sinks.deliver(ONE)


def test_an_index_of_an_old_server_is_read_by_its_type(griffin, server):
    types = {"person": {"properties": {"id": {"type": "long"}}}, "pet": {"properties": {"id": {"type": "boolean"}}}}
    server.replies = [(200, {"people": {"mappings": types}}), page({"id": 1}), page({"id": "2"}), page()]
    login = {"es.net.http.auth.user": "me", "net.http.auth.pass": "pw"}
    config = people(server, **login) | {"paths": ["people/person"]}

    found = rows_read(griffin, config | {"selectionExprs": ["id * 10 AS tens -- why"], "filterExprs": ["tens > 10"]})

    assert found == [{"tens": 20}]
    assert server.requests[1].body["query"]["bool"]["filter"] == [{"match_all": {}}, {"terms": {"_type": ["person"]}}]
    assert (server.calls[-1], set(server.logins)) == ("DELETE /_search/scroll", {"Basic bWU6cHc="})


def test_another_node_answers_for_one_that_is_down(griffin, server):
    server.replies = [MAPPING, page({"id": 1}, total=1), page()]
    with start_scripted_server() as down:
        down.replies = [(503, {})]

        assert rows_read(griffin, people(server, **{"es.nodes": f"{down.url}, {server.host}"})) == [{"id": 1}]


@pytest.mark.parametrize(
    ("second_page", "words"),
    [
        (page({"id": 2}, timed_out=True), "ended the search early"),
        (page({"id": 2}, _shards={"total": 2, "successful": 1, "failed": 0}), "only 1 of Elasticsearch's 2 shards"),
        (page(), "gave 1 of 2 documents"),
        ((503, {}), "HTTP 503"),
        (page({"id": [2, 3]}), "the field id holds a list; name it in es.read.field.as.array.include"),
        (page({"id": "two"}), "the field id cannot be read as long"),
    ],
)
def test_a_partial_answer_is_an_error(griffin, server, second_page, words):
    server.replies = [MAPPING, page({"id": 1}), second_page, page()]

    with pytest.raises(RunError, match=f"^the source source: .*{words}"):
        griffin.run(reading(people(server)))

    assert server.calls[-1] == "DELETE /_search/scroll"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"paths": []}, "config.paths"),
        ({"paths": [".."]}, "config.paths: each must be the name of an index"),
        ({"selectionExprs": ["id +"]}, "config.selectionExprs"),
        ({"filterExprs": ["true) OR (false"]}, r"config.filterExprs\[0\]"),
        ({"options": {"es.nodes": "ftp://127.0.0.1"}}, "options.es.nodes"),
    ],
)
def test_mistakes_are_found_before_anything_is_read(griffin, server, change, words):
    with pytest.raises(InputError, match=words):
        griffin.run(reading(people(server) | change))

    assert server.calls == []
