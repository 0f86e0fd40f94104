"""A DuckDB that is kept between jobs carries nothing from one to the next."""

import pytest

from dq_application.application import DataQualityApplication
from dq_application.engines.embedded import instances
from dq_application.job.model import TIME_ZONE_SETTING, FileReader, FileWriter, JdbcReader, Job, Transformer


@pytest.fixture
def spares(monkeypatch):
    monkeypatch.setattr(instances, "_spares", [])
    return instances._spares


def exported(reader, sql, folder, zone="UTC"):
    job = Job("job", (reader,), (Transformer("r", sql),), (FileWriter(str(folder)),), {TIME_ZONE_SETTING: zone})
    assert not DataQualityApplication(job, "embedded").run().complaint
    return (folder / "part-00000.csv").read_text().splitlines()


def test_the_next_job_has_its_own_rows_and_zone(spares, sqlite, tmp_path):
    sqlite.create("a", "n INT", [(0,)])
    sqlite.create("b", "n INT", [(60,), (120,)])
    sql = "SELECT from_unixtime(n) FROM t ORDER BY n"

    first = exported(JdbcReader("t", sqlite.database, "a"), sql, tmp_path / "first", "Asia/Shanghai")
    (kept,) = spares
    second = exported(JdbcReader("t", sqlite.database, "b"), sql, tmp_path / "second")

    assert (first, second) == (["1970-01-01 08:00:00"], ["1970-01-01 00:01:00", "1970-01-01 00:02:00"])
    assert spares == [kept]
    assert not kept.scratch.exists()
    assert kept.database.execute("SELECT count(*) FROM duckdb_tables()").fetchall() == [(0,)]


def test_one_that_may_open_a_users_folder_is_not_kept(spares, tmp_path):
    (file := tmp_path / "t.csv").write_text("n\n1\n")

    assert exported(FileReader("t", str(file)), "SELECT n FROM t", tmp_path / "rows") == ["1"]
    assert spares == []
