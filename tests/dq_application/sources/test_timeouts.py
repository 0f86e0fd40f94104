"""A server that refused its timeout would go unnoticed, since the client then keeps the time."""

from contextlib import closing
from datetime import UTC, datetime

import pytest

from dq_application.job.limits import Limits
from dq_application.sources.databases.drivers import connect
from dq_application.sources.databases.source import Source


@pytest.mark.services
@pytest.mark.parametrize(
    ("fixture", "question", "shown"),
    [
        ("mysql9_server", "SELECT @@max_execution_time", "90000"),
        ("trino_server", "SHOW SESSION LIKE 'query_max_run_time'", "90s"),
        ("clickhouse_server", "SELECT toInt32(getSetting('max_execution_time'))", "90"),
    ],
    ids=["mysql", "trino", "clickhouse"],
)
def test_the_server_takes_the_timeout(request, fixture, question, shown):
    server, limits = request.getfixturevalue(fixture), Limits(statement_timeout=90)
    database = server.admin if fixture == "mysql9_server" else server.database

    with closing(Source(database, connect, datetime.now(UTC), limits=limits)) as source:
        first = source.ask(question)
        source.close_idle()
        later = source.ask(question)

    assert first == later
    assert shown in map(str, later[0])
