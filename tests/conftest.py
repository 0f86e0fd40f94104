"""Servers and Spark start once, when a test first asks for them; each test gets empty databases of its own."""

import os
import sys
from contextlib import ExitStack

import pytest

from dq_application.job.database import Database
from tests.support.databases import ScratchDatabase
from tests.support.programs import find_jdbc_drivers, find_spark, skip_if_missing
from tests.support.servers import start_mariadb, start_postgres
from tests.support.webhook import start_webhook

pytest_plugins = [f"tests.support.fixtures.{name}" for name in ("command", "griffin", "hive", "storage", "warehouses")]


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("DQ_TEST_NO_SKIPS") == "1" and reporter.stats.get("skipped"):
        reporter.write_line("\nTests were skipped, which DQ_TEST_NO_SKIPS=1 forbids.", red=True)
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def mariadb_server():
    with skip_if_missing(), start_mariadb() as server:
        yield server


@pytest.fixture(scope="session")
def second_mariadb_server():
    with skip_if_missing(), start_mariadb() as server:
        yield server


@pytest.fixture(scope="session")
def postgres_server():
    with skip_if_missing(), start_postgres() as server:
        yield server


@pytest.fixture
def new_database():
    """`new_database(mariadb_server)` is one more empty database, which lasts as long as the test."""
    with ExitStack() as stack:
        yield lambda server, name=None: stack.enter_context(server.database(name))


@pytest.fixture
def mariadb(mariadb_server, new_database):
    return new_database(mariadb_server)


@pytest.fixture
def second_mariadb(second_mariadb_server, new_database):
    return new_database(second_mariadb_server)


@pytest.fixture
def postgres(postgres_server, new_database):
    return new_database(postgres_server)


@pytest.fixture
def sqlite(tmp_path):
    with ScratchDatabase(Database("sqlite", str(tmp_path / "scratch.sqlite"))) as database:
        yield database


@pytest.fixture(params=["mariadb", "postgres"])
def server(request):
    """An empty database on each kind of server in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """The one session, which the Spark engine picks up in place of starting its own."""
    pyspark_sql = pytest.importorskip("pyspark.sql", reason="PySpark is not installed: pip install '.[dev]'")
    with skip_if_missing():
        find_spark()
        find_jdbc_drivers()
    folder = tmp_path_factory.mktemp("spark")
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.local.dir": str(folder),
        # Tiny jobs end before the optimising compiler could pay for itself.
        "spark.driver.extraJavaOptions": f"-Dderby.system.home={folder} -XX:TieredStopAtLevel=1",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        session = pyspark_sql.SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
        session.sparkContext.setLogLevel("ERROR")
        yield session
        session.stop()


@pytest.fixture(params=["embedded", "spark"])
def engine(request):
    """Each engine's name in turn."""
    if request.param == "spark":
        request.getfixturevalue("spark")
    return request.param


@pytest.fixture
def webhook():
    with start_webhook() as webhook:
        yield webhook
