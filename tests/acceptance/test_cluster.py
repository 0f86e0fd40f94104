"""A real standalone Spark, with a separate worker and a Python that has nothing of ours, beside real HDFS."""

import os
import subprocess

import pytest

from tests.support.clusters import start_standalone, wait_for
from tests.support.livy import start_livy
from tests.support.programs import find_jdbc_drivers, skip_if_missing
from tests.support.project import DQ, Project, suite
from tests.support.servers import PASSWORD
from tests.support.upstream_jobs import PARCELS, null_job
from tests.support.upstream_tables import HISTORY, RESULTS, create_upstream_tables

pytestmark = pytest.mark.services

CHECKS = suite(
    {"rule": "not_empty", "column": "courier"},
    {"rule": "unique", "column": "courier"},
    {"rule": "sum", "column": "kilos", "fail_when": "actual != 3.75"},
    table="parcels",
)
VERDICTS = [("failed", 2), ("passed", 0), ("passed", 3.75)]
EMPTY_COURIERS = ["2,,2.00", '3,"",0.25']


@pytest.fixture(scope="module", params=[False, True], ids=["latest", "Spark 3.5"])
def cluster(tmp_path_factory, request):
    folder = tmp_path_factory.mktemp("standalone")
    with skip_if_missing(), pytest.MonkeyPatch.context() as patch, start_standalone(folder, request.param) as cluster:
        for name, value in {**cluster.environment, "XDG_CACHE_HOME": str(folder)}.items():
            patch.setenv(name, value)
        yield cluster


@pytest.fixture
def project(tmp_path, cluster, hdfs):
    project = Project(tmp_path / "project", "auto")
    prod = {"master": cluster.master, "hadoop_conf_dir": str(hdfs.conf_dir), "jars": str(find_jdbc_drivers()[0])}
    project.config |= {"error_rows": hdfs.new_url(), "clusters": {"prod": prod}}
    return project


@pytest.fixture
def post(mariadb):
    mariadb.create(*PARCELS)
    return mariadb.datasource | {"cluster": "prod"}


def submit(project, cluster, hdfs, *arguments):
    app = project.command(DQ, "spark-app").stdout.strip()
    command = [cluster.home / "bin/spark-submit", "--master", cluster.master, app, *arguments]
    return project.command(*command, env={"HADOOP_CONF_DIR": str(hdfs.conf_dir)})


def lines(hdfs, url):
    assert hdfs.fs.exists(f"{hdfs.path(url)}/_SUCCESS")
    parts = hdfs.fs.glob(f"{hdfs.path(url)}/part-*")
    return sorted(line for part in parts for line in hdfs.fs.cat_file(part).decode().splitlines())


def test_a_job_of_upstream_runs_where_nothing_is_installed(project, cluster, hdfs, mariadb, post):
    create_upstream_tables(mariadb)
    folder = hdfs.new_url()
    assert subprocess.run([os.environ["PYSPARK_PYTHON"], "-Ic", "import sqlglot"], capture_output=True).returncode

    done = submit(project, cluster, hdfs, null_job(mariadb.reader("parcels"), mariadb, hdfs.path(folder)))

    assert done.returncode == 0, done.stderr
    assert mariadb.rows(f"SELECT statistics_value, state FROM {RESULTS}") == [(2, None)]
    assert mariadb.rows(f"SELECT statistics_value FROM {HISTORY}") == [(2,)]
    assert lines(hdfs, folder) == EMPTY_COURIERS
    assert [each["state"] for each in cluster.applications() if each["name"] == "(parcel_check)"] == ["FINISHED"]


def test_the_exit_statuses_are_those_of_upstream(project, cluster, hdfs, mariadb):
    (project.folder / "job.json").write_text(null_job(mariadb.database, mariadb, hdfs.new_url()))

    assert submit(project, cluster, hdfs).returncode == 255
    assert submit(project, cluster, hdfs, "{not a job").returncode == 255
    no_table = submit(project, cluster, hdfs, "job.json")
    assert (no_table.returncode, "has no table parcels" in no_table.stdout) == (1, True)


def test_a_suite_is_one_application(project, cluster, hdfs, post):
    before = len(cluster.applications())
    events = {"spark.eventLog.enabled": True, "spark.eventLog.dir": project.folder.as_uri()}
    plain = {"spark.eventLog.compress": False, "spark.eventLog.rolling.enabled": False}
    project.config["clusters"]["prod"]["conf"] = events | plain | {"spark.vendor.account.key": "s3cret"}

    result = project.run(CHECKS, on=post)

    assert [(check.outcome, check.actual) for check in result.checks] == VERDICTS
    assert lines(hdfs, result.checks[0].error_rows) == [*EMPTY_COURIERS, "id,courier,kilos"]
    assert len(cluster.applications()) == before + 1
    (log,) = (file.read_text() for file in project.folder.glob("app-*"))
    assert "spark.vendor.account.key" in log and "s3cret" not in log and PASSWORD not in log


def test_a_signal_ends_the_application(project, cluster, post):
    project.write(CHECKS, on=post)

    with subprocess.Popen([DQ, "run", "task.json"], cwd=project.folder, stderr=subprocess.PIPE, text=True) as run:
        application = run.stderr.readline().split()[-1]
        run.terminate()
        assert run.wait() == 143

    wait_for(lambda: {each["id"]: each["state"] for each in cluster.applications()}[application] != "RUNNING")
    assert project.results() == []


def test_a_livy_batch_finds_its_job_and_leaves_its_report_on_hdfs(project, cluster, hdfs, post, monkeypatch):
    def spark_submit(request):
        staging = hdfs.path(request["file"]).rpartition("/")[0]
        assert hdfs.fs.info(staging)["permission"] == "700"
        options = ["--master", cluster.master, "--name", request["name"], "--jars", ",".join(request["jars"])]
        return [cluster.home / "bin/spark-submit", *options, request["file"], *request["args"]]

    with start_livy(spark_submit) as livy:
        project.config["clusters"]["prod"]["livy"] = livy.url
        result = project.run(CHECKS, on=post)

    assert [(check.outcome, check.actual) for check in result.checks] == VERDICTS, result.checks[0].message
    (day,) = hdfs.fs.ls(hdfs.path(project.config["error_rows"]), detail=False)
    assert hdfs.fs.ls(day, detail=False) == [f"{day}/{result.id}"]
