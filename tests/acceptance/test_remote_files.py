"""Tables from, and error rows to, a real HDFS and a real S3 server."""

from pathlib import Path

import pytest

from dq_application.application import DataQualityApplication
from dq_application.job.model import FILE_FORMATS, FileReader, FileWriter, Job, ReportWriter
from dq_application.job.report import Failure, Files
from dq_application.sources.files.stores import RemoteStore
from dq_task.printing.row_sample import row_sample
from dq_task.printing.view import View
from tests.support.clusters import start_standalone
from tests.support.file_tables import write_rows
from tests.support.fixtures.storage import S3_SECRET
from tests.support.hadoop import write_site_file
from tests.support.project import Project, suite
from tests.support.servers import HOST, free_port

pytestmark = pytest.mark.services

ROWS = [{"city": "杭州", "id": 1}, {"city": None, "id": 2}]
NO_CITY = {"rule": "not_null", "column": "city"}


@pytest.fixture(params=["hdfs-embedded", "hdfs-spark", "s3-embedded"])
def way(request):
    """A storage with an engine that can reach it. PySpark comes without the jars for S3."""
    storage, engine = request.param.split("-")
    if engine == "spark":
        request.getfixturevalue("spark")
    return request.getfixturevalue(storage), engine


@pytest.fixture
def local_table(tmp_path):
    write_rows(tmp_path / "data/t.parquet", ROWS)
    return FileReader("t", str(tmp_path / "data/t"))


def run(storage, engine, reader, writer):
    return DataQualityApplication(Job("test", (reader,), (), (writer,), storage.settings), engine).run().outputs[0]


def project_on(storage, folder, engine):
    project = Project(folder / "project", engine)
    project.config |= {"error_rows": storage.new_url(), "spark": {"conf": storage.settings}}
    if "spark.dq.hadoopConfDir" in storage.settings:
        project.config["spark"] = {"hadoop_conf_dir": str(storage.conf_dir)}
    return project


def contents(storage, url):
    files = storage.fs
    return {Path(file).name: files.cat_file(file).decode() for file in files.find(storage.path(url))}


@pytest.mark.parametrize("file_format", FILE_FORMATS)
def test_a_check_reads_one_day_and_leaves_its_bad_rows(way, tmp_path, file_format):
    storage, engine = way
    write_rows(tmp_path / f"lake/t/dt=03%3A02 +/part[0].{file_format}", ROWS)
    (tmp_path / "lake/t/dt=03%3A03").mkdir()
    (tmp_path / f"lake/t/dt=03%3A03/part.{file_format}").write_bytes(b"\0 rubbish")
    lake = {"path": storage.upload(tmp_path / "lake")}

    check = project_on(storage, tmp_path, engine).check(suite(NO_CITY, filter="dt = '03:02 +'"), on=lake)

    files = contents(storage, check.error_rows)
    assert (check.actual, check.rows_checked, files.pop("_SUCCESS")) == (1, 2, "")
    assert "".join(files.values()) == "city,id,dt\n,2,03:02 +\n"
    assert row_sample(check, View(rows=5), "", storage.settings)[1].split() == ["NULL", "2", "03:02", "+"]


def test_a_cluster_with_nothing_installed_reads_every_format(hdfs, tmp_path, monkeypatch):
    for file_format in FILE_FORMATS:
        write_rows(tmp_path / f"lake/{file_format}_table/dt=1/part.{file_format}", ROWS)
    (tmp_path / "lake/titled.csv").write_text("Orders\n\ncity,id\n杭州,1\n,2\n", encoding="utf-8")
    (tmp_path / "lake/lone.csv").write_text("city\n杭州\n\n", encoding="utf-8")
    (tmp_path / "lake/late.csv").write_bytes(b"city,id\n" + b"a,1\n" * 30_000 + b"\xff,2\n")
    checks = [{**NO_CITY, "table": f"{name}_table", "filter": "dt = 1"} for name in FILE_FORMATS]
    checks += [{**NO_CITY, "table": name} for name in ("titled", "lone", "late")]
    project, lake = project_on(hdfs, tmp_path, "auto"), {"path": hdfs.upload(tmp_path / "lake"), "cluster": "prod"}

    with start_standalone(tmp_path) as cluster:
        for name, value in {**cluster.environment, "XDG_CACHE_HOME": str(tmp_path)}.items():
            monkeypatch.setenv(name, value)
        project.config["clusters"] = {"prod": {"master": cluster.master}}
        *read, late = project.run(suite(*checks), on=lake).checks

    assert [(check.actual, check.rows_checked) for check in read] == [(1, 2)] * 8, [check.message for check in read]
    assert sorted(contents(hdfs, read[-1].error_rows).values()) == ["", "city\n\n"]
    assert "late.csv is not text in UTF-8" in late.message


def test_other_partitions_are_not_downloaded(hdfs, tmp_path, monkeypatch):
    for day in (1, 2, 3):
        write_rows(tmp_path / f"t/dt={day}/part.parquet", ROWS)
    url, downloads, download = hdfs.upload(tmp_path), [], RemoteStore.download
    monkeypatch.setattr(RemoteStore, "download", lambda *given: downloads.append(given[1].url) or download(*given))

    run(hdfs, "embedded", FileReader("t", f"{url}/t"), ReportWriter("SELECT count(*) FROM t WHERE dt = 2"))

    assert downloads == [f"{url}/t/dt=2/part.parquet"]


@pytest.mark.parametrize("table", ["orders", "orders.csv", "ord*", "**/*.csv"])
def test_ways_to_name_a_table(way, tmp_path, table):
    (tmp_path / "orders.csv").write_bytes("订单\n\nid;city\n1;杭州\n".encode("gbk"))
    reader = FileReader("t", f"{way[0].upload(tmp_path)}/{table}", options=(("encoding", "gbk"),))

    assert list(run(*way, reader, ReportWriter("SELECT * FROM t")).values) == [("1", "杭州")]


def test_faults_name_the_remote_file(way, tmp_path):
    (tmp_path / "orders.csv").write_bytes(b"\xff\xfe\xfd")
    url = way[0].upload(tmp_path)

    missing, broken = (run(*way, FileReader("t", f"{url}/{name}"), FileWriter(url)) for name in ("order", "orders"))

    assert missing.message == f"there is no table or file {url}/order. Did you mean orders?"
    assert broken.message.startswith(f"{url}/orders.csv is not text")


@pytest.mark.parametrize(
    ("engine", "scheme"), [("embedded", "webhdfs"), ("embedded", "hdfs"), ("spark", "hdfs")], indirect=["engine"]
)
def test_other_spellings_of_hdfs(hdfs, engine, local_table, scheme):
    url = hdfs.new_url().replace(hdfs.url, f"webhdfs://{hdfs.endpoint}" if scheme == "webhdfs" else "hdfs://")

    assert run(hdfs, engine, local_table, FileWriter(url, serializer="parquet")) == Files(url, 2)
    assert list(run(hdfs, engine, FileReader("t", url), ReportWriter("SELECT sum(id) FROM t")).values) == [(3,)]


def test_a_spark_that_cannot_use_webhdfs_names_the_way_round(hdfs, spark, local_table):
    url = hdfs.new_url().replace(hdfs.url, f"webhdfs://{hdfs.endpoint}")

    assert run(hdfs, "spark", local_table, FileWriter(url, serializer="parquet")).message.endswith("path as hdfs://")


def test_a_nameservice_whose_first_name_node_is_down(hdfs, tmp_path, monkeypatch):
    write_rows(tmp_path / "lake/t.orc", ROWS)
    addresses = {
        f"dfs.namenode.http-address.ns.{name}": at
        for name, at in (("a", f"{HOST}:{free_port()}"), ("b", hdfs.endpoint))
    }
    write_site_file(tmp_path / "conf/hdfs-site.xml", {"dfs.ha.namenodes.ns": "a,b", **addresses})
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path / "conf"))
    lake = {"path": hdfs.upload(tmp_path / "lake").replace(hdfs.url, "hdfs://ns")}

    result = Project(tmp_path / "project", "auto").run(suite(NO_CITY), on=lake)

    assert (result.engine, result.checks[0].actual) == ("embedded", 1)


def test_without_webhdfs_auto_takes_spark(hdfs, spark, tmp_path, monkeypatch):
    monkeypatch.delenv("HADOOP_CONF_DIR", raising=False)
    write_rows(tmp_path / "lake/t.orc", ROWS)

    result = Project(tmp_path / "project", "auto").run(suite(NO_CITY), on={"path": hdfs.upload(tmp_path / "lake")})

    assert (result.engine, result.checks[0].actual) == ("spark", 1)
    assert "no WebHDFS address" in result.engine_reason


@pytest.mark.parametrize(("mode", "copies"), [("append", 2), ("overwrite", 1), ("ignore", 1), ("", 1)])
def test_save_modes(way, local_table, mode, copies):
    url = f"{way[0].new_url()}/rows"
    for _ in range(2):
        assert not isinstance(run(*way, local_table, FileWriter(url, save_mode=mode)), Failure)

    files = contents(way[0], url)
    assert (files.pop("_SUCCESS"), "".join(files.values())) == ("", "杭州,1\n,2\n" * copies)


@pytest.mark.parametrize("name", ["hdfs", "s3"])
def test_an_upload_that_breaks_off_leaves_nothing(name, request, local_table, monkeypatch):
    def breaking(*given):
        move_in(*given)
        raise OSError("the network went down")

    storage, move_in = request.getfixturevalue(name), RemoteStore.move_in
    monkeypatch.setattr(RemoteStore, "move_in", breaking)
    url = storage.new_url()

    output = run(storage, "embedded", local_table, FileWriter(f"{url}/rows"))

    assert (output, contents(storage, url)) == (Failure(f"cannot write {url}/rows: the network went down"), {})


def test_a_wrong_key_is_an_error_that_shows_no_key(s3, tmp_path):
    project = project_on(s3, tmp_path, "embedded")
    project.config["spark"] = {"conf": s3.settings | {"spark.hadoop.fs.s3a.secret.key": f"{S3_SECRET}x"}}

    (check,) = project.run(suite(NO_CITY), on={"path": s3.url.replace("s3a:", "s3:")}).checks

    assert "ACCESS_DENIED" in check.message
    assert S3_SECRET not in check.message


def test_spark_names_the_package_that_s3_needs(s3, spark):
    output = run(s3, "spark", FileReader("t", s3.url.replace("s3a:", "s3:")), ReportWriter("SELECT * FROM t"))

    assert "org.apache.hadoop:hadoop-aws" in output.message
