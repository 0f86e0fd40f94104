import pytest

from dq_application.job.locations import Location
from dq_application.job.model import FileReader
from dq_task.compiler.files import file_reader

FILES = [
    *("orders.csv", "users.tsv.gz", "both.csv", "both.parquet", "export", "events.json.gz"),
    *("daily/dt=1/part-0.parquet", "daily/_SUCCESS", "daily/_temporary/x.csv", "daily/.x.csv", "daily/README"),
    *("mixed/a.csv", "mixed/b.parquet"),
]


@pytest.fixture
def lake(tmp_path):
    for name in FILES:
        file = tmp_path / "lake" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(b"PAR1")
    (tmp_path / "lake/old.csv.zst").write_bytes(b"(\xb5/\xfd")
    return tmp_path / "lake"


@pytest.mark.parametrize(
    "table, path, file_format",
    [
        ("orders", "orders.csv", "csv"),
        ("orders.csv", "orders.csv", "csv"),
        ("users", "users.tsv.gz", "csv"),
        ("events", "events.json.gz", "json"),
        ("export", "export", "parquet"),
        ("daily", "daily", "parquet"),
        ("daily/dt=*", "daily/dt=*", "parquet"),
        ("daily/**/*.parquet", "daily/**/*.parquet", "parquet"),
        ("mixed/*.csv", "mixed/*.csv", "csv"),
        ("missing.csv", "missing.csv", ""),
    ],
)
def test_finding_a_table(lake, table, path, file_format):
    reader = file_reader(lake, table)
    assert (reader.path, reader.format) == (str(lake / path), file_format)


@pytest.mark.parametrize(
    "root, table, path",
    [
        ("hdfs://nameservice/lake/", "orders", "hdfs://nameservice/lake/orders"),
        ("hdfs:///lake", "daily/dt=*", "hdfs:///lake/daily/dt=*"),
        ("s3://bucket", "orders.csv", "s3://bucket/orders.csv"),
        ("s3://bucket/orders.csv", "orders", "s3://bucket/orders.csv"),
    ],
)
def test_a_remote_table_is_left_for_the_engine_to_find(root, table, path):
    assert file_reader(Location.of(root), table, sep=";") == FileReader("", path, "", (("sep", ";"),))


def test_a_datasource_may_be_one_file(lake):
    assert file_reader(lake / "orders.csv", "orders").path == str(lake / "orders.csv")


@pytest.mark.parametrize(
    "table, complaint",
    [
        ("both", "may be both.csv or both.parquet; give its ending"),
        ("mixed", "mixes csv and parquet files"),
        ("old.csv.zst", "is not a Parquet, ORC, Avro, xlsx, CSV or JSON Lines file"),
        ("../other.csv", "is outside the datasource's path"),
        ("{daily,..}/other.csv", "is outside the datasource's path"),
        ("/other.csv", "is outside the datasource's path"),
    ],
)
def test_tables_that_are_refused(lake, table, complaint):
    with pytest.raises(ValueError, match=complaint):
        file_reader(lake, table)


@pytest.mark.parametrize("table", ["daily", "daily/link", "dai*"])
@pytest.mark.parametrize("target, complaint", [("../..", "leads outside"), (".", "leads in a circle")])
def test_links_that_are_refused(lake, table, target, complaint):
    (lake / "daily/link").symlink_to(target)
    with pytest.raises(ValueError, match=complaint):
        file_reader(lake, table)


def test_links_to_the_path_and_inside_it_are_followed(lake, tmp_path):
    (tmp_path / "mount").symlink_to(lake)
    (lake / "latest").symlink_to("daily/dt=1")
    assert file_reader(tmp_path / "mount", "latest").format == "parquet"
