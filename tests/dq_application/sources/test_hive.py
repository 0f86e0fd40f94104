"""The connection to HiveServer2. No LDAP or Kerberos server is started: those tests see what PyHive is given."""

import re
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from threading import Event
from unittest.mock import Mock

import pytest

from dq_application.errors import QueryError, UnavailableError
from dq_application.job.database import Database
from dq_application.sources.databases import hive as connection_module
from dq_application.sources.databases.drivers import connect
from dq_application.sources.databases.source import Source

ADDRESS = "127.0.0.1:10000"


@pytest.fixture
def pyhive(monkeypatch):
    """Stands for PyHive, and opens no socket."""
    module = pytest.importorskip("pyhive.hive")
    calls = Mock()
    calls.connect.side_effect = lambda thrift_transport, **_: (
        getattr(thrift_transport, "sasl_client_factory", Mock)() and Mock()
    )
    monkeypatch.setattr(module, "connect", calls.connect)
    monkeypatch.setattr(module, "get_installed_sasl", calls.sasl)
    monkeypatch.setattr(connection_module, "find_spec", lambda name: True)
    return calls


def log_in(url, read_only=True):
    return connect(Database.from_url(url), read_only)


@pytest.mark.parametrize(
    ("url", "sasl"),
    [
        (f"hive://ann@{ADDRESS}/dw", {"sasl_auth": "PLAIN", "username": "ann", "password": "anonymous"}),
        (f"hive://ann:p%40ss@{ADDRESS}/dw?auth=LDAP", {"sasl_auth": "PLAIN", "username": "ann", "password": "p@ss"}),
        (
            f"jdbc:hive2://{ADDRESS}/dw;user=ann;password=pw",
            {"sasl_auth": "PLAIN", "username": "ann", "password": "pw"},
        ),
        (f"hive://{ADDRESS}/dw?auth=KERBEROS", {"sasl_auth": "GSSAPI", "service": "hive"}),
        (f"hive://{ADDRESS}/dw?kerberos_service_name=spark", {"sasl_auth": "GSSAPI", "service": "spark"}),
        (f"jdbc:hive2://{ADDRESS}/dw;principal=hs2/_HOST@CORP", {"sasl_auth": "GSSAPI", "service": "hs2"}),
        (
            f"jdbc:hive2://{ADDRESS}/dw;principal=hive/balancer.test@CORP;saslQop=auth-conf",
            {"sasl_auth": "GSSAPI", "service": "hive", "host": "balancer.test"},
        ),
    ],
)
def test_what_the_sasl_client_is_given(pyhive, url, sasl):
    log_in(url)

    pyhive.sasl.assert_called_once_with(**{"host": "127.0.0.1", **sasl})
    assert pyhive.connect.call_args.kwargs["database"] == "dw"


def test_nosasl_has_no_sasl_client(pyhive):
    log_in(f"jdbc:hive2://{ADDRESS}/;auth=noSasl")

    assert (pyhive.sasl.called, pyhive.connect.call_args.kwargs["database"]) == (False, "default")


def test_the_session_opens_with_the_urls_settings(pyhive):
    log_in(f"jdbc:hive2://{ADDRESS}/dw;hive.server2.proxy.user=etl;queue=root.dq?hive.execution.engine=tez")

    assert pyhive.connect.call_args.kwargs["configuration"].items() >= {
        ("hive.server2.proxy.user", "etl"),
        ("set:hiveconf:hive.execution.engine", "tez"),
        ("set:hiveconf:tez.queue.name", "root.dq"),
        ("set:hiveconf:mapreduce.job.queuename", "root.dq"),
        ("set:hiveconf:hive.compute.query.using.stats", "false"),
    }


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ("auth=LDAP", "needs a user and a password"),
        ("auth=KERBERO", "Did you mean KERBEROS"),
        ("auth=noSasl;principal=hive/_HOST@CORP", "cannot go with auth=NOSASL"),
        ("ssl=true", "only ssl=false"),
        ("transportMode=http;httpPath=cliservice", "only transportMode=binary"),
        ("require_partition_filer=true", "Did you mean require_partition_filter"),
    ],
)
def test_a_setting_is_never_ignored(pyhive, settings, complaint):
    with pytest.raises(UnavailableError, match=complaint):
        log_in(f"jdbc:hive2://{ADDRESS}/dw;{settings}")
    assert not pyhive.connect.called


def test_nothing_is_written_to_hive(pyhive):
    with pytest.raises(UnavailableError, match="only read"):
        log_in(f"hive://{ADDRESS}/dw", read_only=False)


def test_a_refused_login_shows_no_password(pyhive):
    pyhive.connect.side_effect = OSError("Error validating the login of ann with s3cret")

    with pytest.raises(UnavailableError, match=r"cannot connect to hive://.* with \*\*\*$"):
        log_in(f"hive://ann:s3cret@{ADDRESS}/dw?auth=LDAP")


def test_missing_packages_are_named(pyhive, monkeypatch):
    monkeypatch.setattr(connection_module, "find_spec", lambda name: None)
    with pytest.raises(UnavailableError, match="pip install kerberos"):
        log_in(f"hive://{ADDRESS}/dw?auth=KERBEROS")

    monkeypatch.setitem(sys.modules, "pyhive", None)
    with pytest.raises(UnavailableError, match=r"pip install 'dq-task\[hive\]'"):
        log_in(f"hive://{ADDRESS}/dw")


def test_a_silent_server_is_given_up(monkeypatch):
    pytest.importorskip("pyhive")
    monkeypatch.setattr(connection_module, "LOGIN_SECONDS", 0.2)

    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(UnavailableError, match="does `auth`"):
        log_in(f"hive://ann@127.0.0.1:{silent.getsockname()[1]}/dw")


def test_a_cancel_frees_the_thread_that_waits_on_a_dead_link(pyhive, monkeypatch):
    monkeypatch.setattr(connection_module, "CONNECT_SECONDS", 0.01)
    connection, is_waiting = log_in(f"hive://ann@{ADDRESS}/dw"), Event()
    link, silent_end = socket.socketpair()

    def wait_for_an_answer(*_, **__):
        is_waiting.set()
        link.settimeout(60)
        raise EOFError(link.recv(1).decode() or "hung up")

    connection._socket.handle, connection._cursor.execute = link, wait_for_an_answer
    with link, silent_end, ThreadPoolExecutor(1) as pool:
        asked = pool.submit(connection.ask, "SELECT 1")
        assert is_waiting.wait(60)
        connection.cancel()

        with pytest.raises(UnavailableError, match="hung up"):
            asked.result()


@pytest.fixture
def source(hive):
    database = replace(hive.database, parameters=(("queue", "root.dq"),))
    with closing(Source(database, connect, datetime.now(UTC))) as source:
        yield source


@pytest.mark.services
def test_the_server_has_the_queue(source):
    assert source.ask("SET mapreduce.job.queuename") == [("mapreduce.job.queuename", "root.dq")]


@pytest.mark.services
def test_text_is_not_filled_in_from_the_servers_variables(source):
    assert source.ask("SELECT '${system:user.timezone}'") == [("${system:user.timezone}",)]


@pytest.mark.services
@pytest.mark.parametrize(
    ("name", "lenient", "exact"),
    [("spark.sql.files.ignoreCorruptFiles", "true", "false"), ("kyuubi.operation.result.max.rows", "1000", "0")],
)
def test_the_session_leaves_no_rows_out(source, name, lenient, exact):
    source.ask(f"SET {name}={lenient}")
    for statement in source.session:
        source.ask(statement)

    assert source.ask(f"SET {name}") == [(name, exact)]


@pytest.mark.services
def test_rows_come_in_batches(source):
    with source.connection() as connection:
        batches = list(connection.batches("SELECT id FROM range(25000)"))

    assert [len(batch) for batch in batches] == [10_000, 10_000, 5_000]
    assert sum(id_ for batch in batches for (id_,) in batch) == sum(range(25_000))


@pytest.mark.services
def test_a_failure_shows_no_value(source, hive):
    hive.create("t", "v STRING", [("confidential",)])
    source.ask("SET spark.sql.ansi.enabled=true")

    with pytest.raises(QueryError, match="cannot be cast") as failure:
        source.ask("SELECT CAST(v AS INT) FROM t")
    assert "confidential" not in str(failure.value)


@pytest.mark.services
def test_closing_the_source_stops_the_statement_on_the_server(source, hive):
    log, endless = hive.server.log, f"SELECT max(hash(id)) FROM range({10**15}) {hive.name}"
    with ThreadPoolExecutor(1) as pool:
        asked = pool.submit(source.ask, endless)
        while not (submitted := re.search(rf"{hive.name}' with (\S+)", log.read_text())):
            assert not asked.done()
            time.sleep(0.1)
        time.sleep(1)  # for its tasks to take every core

        source.close()

        with pytest.raises(UnavailableError, match="stopped"):
            asked.result(timeout=30)
    assert f"Close statement with {submitted[1]}" in log.read_text()
    assert hive.rows("SELECT count(*) FROM range(3)") == [(3,)]
