"""The link to a source breaks among its rows, where a short read would pass."""

import os
import signal
import socket
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from dq_application.sources.databases.drivers import connect
from tests.support.forked_runs import wait_for
from tests.support.relay import relay_to

ROWS = 60_000
LATE_ROW = b"row-50000-"
FEW_VALUES = "dq_application.sources.databases.spool:_FEW_VALUES"
GRACE = "dq_application.sources.databases.timeouts:_GRACE_SECONDS"
READERS = {
    "PyMySQL": ("mariadb", 10**9),
    "ConnectorX": ("mariadb", 0),
    "psycopg": ("postgres", 10**9),
    "ADBC": ("postgres", 0),
}


@pytest.fixture(scope="module")
def sources(mariadb_server, postgres_server):
    with ExitStack() as stack:
        mariadb, postgres = (stack.enter_context(server.database()) for server in (mariadb_server, postgres_server))
        for database, numbers in ((mariadb, f"seq_1_to_{ROWS}"), (postgres, f"generate_series(1, {ROWS}) seq")):
            database.execute(f"CREATE TABLE t AS SELECT CONCAT('row-', seq, '-') AS v FROM {numbers}")
            database.execute("ANALYZE TABLE t" if database is mariadb else "ANALYZE t")
        yield {"mariadb": mariadb, "postgres": postgres}


@pytest.fixture(params=READERS)
def reading(request, pipeline, sources, tmp_path):
    """A relay, and the constants that pick the reader. The check fails only if it has seen every row."""
    kind, few_values = READERS[request.param]
    (tmp_path / "known.csv").write_text("v\nrow-1-\n")
    with relay_to(sources[kind]) as relay:
        query = {"rule": "exists_in", "columns": ["v"], "target": {"datasource": "dw", "table": "known"}}
        task = {"datasource": "shop", "table": "t", "checks": [query | {"fail_when": f"actual >= {ROWS - 1}"}]}
        pipeline.write(task, on={"url": relay.url}, against={"path": str(tmp_path)})
        yield relay, {FEW_VALUES: few_values}


def test_a_broken_link_is_an_error_and_the_next_run_reads_it_all(pipeline, reading):
    relay, constants = reading
    relay.breaks_at = LATE_ROW
    for relay.manner in ("closed", "reset"):
        relay.has_broken.clear()
        run = pipeline.start(constants=constants)
        assert (run.status, run.checks[0]["outcome"], relay.has_broken.is_set()) == (3, "error", True), run.output
        assert f"127.0.0.1:{relay.server_address[1]}" in run.checks[0]["message"]
    assert (pipeline.history(), pipeline.whole_folders()) == ([], [])

    relay.breaks_at = None
    assert pipeline.outcomes(constants=constants) == ([("failed", ROWS - 1)], 1)


def test_a_link_that_falls_silent_ends_with_the_timeout(pipeline, reading):
    """The server's own timeout cannot help, since its word never arrives."""
    relay, constants = reading
    relay.breaks_at, relay.manner = b"row-1-", "silent"
    pipeline.reconfigure(limits={"statement_timeout": "2s"})
    run = pipeline.start(constants=constants | {GRACE: 0})
    assert (run.status, "a query was stopped after 2 s" in run.checks[0]["message"]) == (3, True), run.output


def test_a_server_that_has_vanished_is_probed_within_a_minute(server):
    with closing(connect(server.database, read_only=True)) as connection:
        descriptor = (connection.native._sock if server.kind == "mysql" else connection.native).fileno()
        with socket.fromfd(descriptor, socket.AF_INET, socket.SOCK_STREAM) as link:
            assert link.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
            assert link.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE) == 60


@pytest.mark.parametrize("reading", ["ConnectorX"], indirect=True)
def test_the_bulk_reader_of_a_killed_run_writes_no_more(pipeline, reading):
    relay, constants = reading
    readers = []

    def kill_the_run(request):
        if b"/* dq " in request and not readers:
            children = Path(f"/proc/{run.pid}/task").glob("*/children")
            readers.extend(Path("/proc", child) for file in children for child in file.read_text().split())
            os.kill(run.pid, signal.SIGKILL)
            assert run.status == -9

    run = pipeline.start(constants=constants)
    relay.before_request = kill_the_run
    assert (run.status, len(readers)) == (-9, 1)
    wait_for(lambda: not (readers[0] / "exe").exists())
    assert sum(file.stat().st_size for file in pipeline.folder.glob("spill/*/*.arrow")) < 1000
