"""Logins, read-only sessions, cancelling and the odd types of the further databases."""

import json
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from dq_application.dialects.clickhouse import ClickHouseDialect
from dq_application.errors import ApplicationError, QueryError, UnavailableError
from dq_application.job.database import Database
from dq_application.job.model import JdbcReader
from dq_application.sources.databases.drivers import connect
from dq_application.sources.databases.sqlserver import SqlServerConnection
from tests.support.jobs import answer
from tests.support.servers import HOST

services = pytest.mark.services


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind((HOST, 0))
        yield held.getsockname()[1]


@pytest.mark.parametrize(
    "kind, module",
    [("clickhouse", "clickhouse_connect"), ("trino", "trino"), ("oracle", "oracledb"), ("sqlserver", "pymssql")],
)
def test_a_missing_extra_gives_the_install_command(monkeypatch, closed_port, kind, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(UnavailableError, match=rf"pip install 'dq-task\[{kind}\]'"):
        connect(Database(kind, "shop", HOST, closed_port), read_only=True)


@pytest.mark.parametrize("kind", ["starrocks", "clickhouse", "trino", "oracle", "sqlserver", "kylin"])
def test_a_server_that_is_down_is_named_without_the_password(closed_port, kind):
    database = Database.from_url(f"{kind}://u:s3cret@{HOST}:{closed_port}/shop?ssl=true")
    with pytest.raises(UnavailableError, match=f"cannot connect to {kind}://") as caught:
        connect(database, read_only=True)
    assert "s3cret" not in str(caught.value)


@pytest.mark.parametrize(
    "url, complaint",
    [
        ("trino://u:s3cret@{}/a", "only over TLS"),
        (
            "jdbc:sqlserver://{};encrypt=true",
            "certificate (encrypt without trustServerCertificate=true); it needs Spark",
        ),
        ("jdbc:db2://{}/a", "a jdbc:db2 URL; it needs Spark"),
        ("nosuchbase://{}/a", "needs a SQLAlchemy dialect and driver for nosuchbase"),
    ],
)
def test_what_the_embedded_engine_cannot_honour_is_refused(closed_port, url, complaint):
    reader = JdbcReader("t", Database.from_url(url.format(f"{HOST}:{closed_port}")), "t")
    assert complaint in answer(reader, "SELECT count(*) FROM t")


@pytest.mark.parametrize("settings, wanted", [("encrypt=true;trustServerCertificate=true", True), ("a=b", False)])
def test_sql_server_is_asked_for_encryption(settings, wanted):
    with socket.create_server((HOST, 0)) as listener, ThreadPoolExecutor() as pool:
        listener.settimeout(30)
        database = Database.from_url(f"jdbc:sqlserver://{HOST}:{listener.getsockname()[1]};user=u;{settings}")
        login = pool.submit(connect, database, True)
        with listener.accept()[0] as client:
            prelogin = client.recv(4096)[8:]
        listener.close()
        assert isinstance(login.exception(), UnavailableError)
    # Each option is a number, an offset and a length. The second is ENCRYPTION, where 1 is on and 3 required.
    assert prelogin[5] == 1
    assert (prelogin[int.from_bytes(prelogin[6:8], "big")] in (1, 3)) == wanted


def test_a_bit_column_of_64_ones(mariadb, engine):
    mariadb.create("t", "b BIT(64)")
    mariadb.execute("INSERT INTO t VALUES (~0), (1)")
    reader = JdbcReader("t", mariadb.database, "t")
    assert answer(reader, "SELECT b FROM t WHERE b > 1", engine) == [(2**64 - 1,)]
    assert answer(reader, "SELECT max(b) FROM t", engine) == [(2**64 - 1,)]


def test_the_generic_path_commits_nothing(postgres, as_unknown_kind):
    postgres.create("t", "id INT", [(1,)])
    connection = connect(as_unknown_kind(postgres.database), read_only=True)
    assert connection.ask("DELETE FROM t WHERE 'a' LIKE '%' RETURNING id") == [(1,)]
    connection.close()
    assert postgres.rows("SELECT id FROM t") == [(1,)]


@pytest.fixture
def kylin():
    """Answers as Kylin's manual describes. `replies` holds what to add to the answer to a count."""
    requests, replies = [], {}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])) or "{}")
            requests.append((self.path, self.headers["Authorization"], body))
            column = {"label": "PRICE", "columnType": 3, "precision": 19, "scale": 4}
            reply = {"columnMetas": [column], "results": [["12.5"]], "isException": False, "partial": False}
            self.send_response(200)
            self.end_headers()
            if body.get("sql", "").startswith("SELECT COUNT(*) FROM ("):
                reply["results"] = [["3"]]
            elif "LIMIT" not in body.get("sql", ""):
                reply |= replies
            self.wfile.write(json.dumps(reply).encode())

    with ThreadingHTTPServer((HOST, 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        database = Database("kylin", "learn", HOST, server.server_port, "ADMIN", "KYLIN")
        yield JdbcReader("t", database, "kylin_sales"), requests, replies
        server.shutdown()


def test_kylin_is_asked_through_its_rest_api(kylin):
    reader, requests, _ = kylin
    assert answer(reader, "SELECT sum(price) FROM t") == [(Decimal("12.5000"),)]
    path, login, body = requests[-1]
    assert (path, login) == ("/kylin/api/query", "Basic QURNSU46S1lMSU4=")
    assert (body["project"], body["acceptPartial"]) == ("learn", False)
    assert 'SUM("PRICE") AS "sum" FROM "KYLIN_SALES"' in body["sql"]


@pytest.mark.parametrize(
    "reply, complaint",
    [({"partial": True}, "only a part"), ({"isException": True, "exceptionMessage": "No model found"}, "No model")],
)
def test_kylins_partial_or_failed_answer_is_an_error(kylin, reply, complaint):
    reader, _, replies = kylin
    replies.update(reply)
    assert complaint in answer(reader, "SELECT sum(price) FROM t")


@pytest.mark.parametrize(
    "reply, expected",
    [
        ({"cube": "CUBE[name=sales]"}, "merges rows"),
        ({"results": [["1"], ["2"]]}, "only a part"),
        ({"cube": "INVERTED_INDEX[name=sales]", "results": [["1"]] * 3}, (Decimal(1),)),
    ],
)
def test_kylins_rows_are_all_there_or_an_error(kylin, reply, expected):
    reader, _, replies = kylin
    replies.update(reply)
    assert expected in answer(reader, "SELECT price FROM t")


def test_a_kylin_that_never_answers_is_given_up(kylin, monkeypatch):
    monkeypatch.setattr("dq_application.sources.databases.kylin._SECONDS_FOR_A_CANCEL", 0)
    connection = connect(kylin[0].database, read_only=True)
    connection.limit_time(0.1)
    with socket.create_server((HOST, 0)) as silent, pytest.raises(UnavailableError, match="timed out"):
        connection.database = replace(connection.database, port=silent.getsockname()[1])
        connection.ask("SELECT 1")


@pytest.mark.parametrize("message", ["Invalid column name 'x'.", b"Invalid column name 'x'."])
def test_sql_servers_complaint_about_a_statement_is_no_outage(message):
    connection = SqlServerConnection.__new__(SqlServerConnection)
    assert connection.explained(Exception(207, message)) == ("Invalid column name 'x'.", "")
    assert connection.explained(Exception((20047, message)))[1] == "08"


@pytest.fixture(params=["trino", "clickhouse"])
def warehouse(request):
    return request.getfixturevalue(f"{request.param}_server").scratch()


@services
def test_a_warehouses_session_is_read_only(warehouse):
    warehouse.create("t", "id INT", [(1,)])
    with pytest.raises(ApplicationError, match=r"(?i)read.?only"):
        connect(warehouse.database, read_only=True).send("INSERT INTO t SELECT 2")
    assert warehouse.rows("SELECT id FROM t") == [(1,)]


@services
def test_the_databases_own_query_and_filter(warehouse):
    warehouse.create("t", "c0 INT, m DECIMAL(6,2)", [(1, "1.25"), (2, "2.50"), (3, "0.01")])
    own = JdbcReader("t", warehouse.database, sql="SELECT sum(m) AS total FROM t")
    assert answer(own, "SELECT total FROM t") == [("3.76",)]
    unnamed = JdbcReader("t", warehouse.database, sql="SELECT max(c0) FROM t")
    assert answer(unnamed, "SELECT * FROM t") == [("3",)]
    # c0 is also what the first column that is fetched is called.
    assert answer(JdbcReader("t", warehouse.database, "t", where="c0 = 2"), "SELECT m FROM t") == [(Decimal("2.50"),)]


@services
def test_a_failure_shows_no_row_value(warehouse):
    warehouse.create("t", "s VARCHAR(20)", [("private word",)])
    message = answer(
        JdbcReader("t", warehouse.database, "t", where="CAST(coalesce(s, '') AS INT) > 1"), "SELECT s FROM t"
    )
    assert "Cannot" in message
    assert "private" not in message


@services
def test_nan_is_larger_than_any_number(warehouse):
    warehouse.create("t", "f DOUBLE PRECISION", [("NaN",), (1.0,), (3.0,), (None,)])
    reader = JdbcReader("t", warehouse.database, "t")
    counts = "count_if(f > 2), count_if(NOT f > 2), count_if(2 >= f), count_if(f <> 1), count_if(f = f)"
    assert answer(reader, f"SELECT {counts} FROM t") == [(2, 1, 1, 2, 3)]


@services
def test_trinos_own_types(trino_server):
    trino = trino_server.scratch()
    trino.rows(
        "CREATE TABLE t AS SELECT CAST('a' AS CHAR(3)) c, TIMESTAMP '2024-03-01 07:59:59.999999999 +08:00' z,"
        " TIMESTAMP '2024-03-01 08:00:00 +08:00' y, X'0aff' b, true f, ARRAY[1] a"
    )
    moments = datetime(2024, 2, 29, 23, 59, 59, 999999, UTC), datetime(2024, 3, 1, tzinfo=UTC)
    query = "SELECT c, z, y, b, f, a IS NULL FROM t WHERE c = 'a' AND z < y AND y = '2024-03-01' AND f"
    assert answer(JdbcReader("t", trino.database, "t"), query) == [("a", *moments, b"\n\xff", True, False)]


@services
def test_clickhouses_own_types_and_columns_that_cannot_be_null(clickhouse_server):
    clickhouse = clickhouse_server.scratch()
    clickhouse.create_empty(
        "t", "u UInt64, e Enum8('z' = 1), x FixedString(3), l LowCardinality(String), z DateTime('Asia/Shanghai')"
    )
    clickhouse.rows("INSERT INTO t SELECT 18446744073709551615, 'z', 'a', 'b', '2024-03-01 08:00:00'")
    reader = JdbcReader("t", clickhouse.database, "t")
    row = (2**64 - 1, "z", "a", "b", datetime(2024, 3, 1, tzinfo=UTC))
    assert answer(reader, "SELECT * FROM t WHERE z = '2024-03-01' AND x = 'a' AND e > 'a'") == [row]
    assert answer(reader, "SELECT count(*), max(l), sum(u) FROM t WHERE l = ''") == [(0, None, None)]
    assert answer(reader, "SELECT count(*), count(b.l) FROM t a LEFT JOIN t b ON a.x = b.l") == [(1, 0)]


@services
@pytest.mark.parametrize(
    "name, value",
    [("timeout_overflow_mode_leaf", "'break'"), ("skip_unavailable_shards", 1), ("apply_deleted_mask", 0)],
)
def test_a_clickhouse_setting_that_cannot_be_corrected_is_refused(clickhouse_server, name, value):
    with pytest.raises(UnavailableError, match=f"{name} would change answers"):
        ClickHouseDialect(
            clickhouse_server.database,
            datetime.now(UTC),
            lambda sql: clickhouse_server.rows(f"{sql} SETTINGS {name} = {value}"),
        )


@services
def test_a_clickhouse_setting_is_corrected_where_the_user_may(clickhouse_server, monkeypatch):
    import clickhouse_connect

    def with_a_profile(**login):
        client = get_client(**login)
        known = client.server_settings["result_overflow_mode"]
        client.server_settings["result_overflow_mode"] = known._replace(value="break")
        client.set_client_setting("result_overflow_mode", "break")
        return client

    get_client = clickhouse_connect.get_client
    monkeypatch.setattr(clickhouse_connect, "get_client", with_a_profile)
    connection = connect(clickhouse_server.database, read_only=True)
    mode = "SELECT value FROM system.settings WHERE name = 'result_overflow_mode'"
    assert (connection.native.command(mode), connection.ask(mode)) == ("break", [("throw",)])


@services
def test_a_trino_query_is_cancelled_on_the_server(trino_server):
    numbers = ", ".join(f"UNNEST(sequence(1, 10000)) {name} ({name})" for name in "abc")
    connection = connect(replace(trino_server.database, user="slow"), read_only=True)
    states = "SELECT state FROM system.runtime.queries WHERE user = 'slow' AND query LIKE '%UNNEST%'"
    with ThreadPoolExecutor() as pool:
        running = pool.submit(connection.ask, f"SELECT count_if(a + b = c) FROM {numbers}")
        while not running.done() and trino_server.rows(states) != [("RUNNING",)]:
            time.sleep(0.2)
        connection.cancel()
        assert isinstance(running.exception(timeout=60), (UnavailableError, QueryError))
    assert trino_server.rows(states) == [("FAILED",)]
