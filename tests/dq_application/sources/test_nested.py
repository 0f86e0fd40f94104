"""Structs, arrays and maps in files. Spark runs these queries as they are written, so it is the judge."""

import json
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet
import pytest

from dq_application.application import DataQualityApplication
from dq_application.job.model import TIME_ZONE_SETTING, FileReader, FileWriter, Job, Transformer
from tests.dq_application.dialects.differential import differences, product_rows
from tests.support.jobs import answer

ROWS = [
    {"id": 1, "a": {"b": {"c": 5, "d e": "x"}, "f": 1.5}, "tags": ["p", None], "items": [{"n": 1}, {"n": -2}]},
    {"id": 2, "a": {"b": None, "f": 2}, "tags": [], "items": [None]},
    {"id": 3, "a": None, "tags": None, "items": None},
    {"id": 4, "a": {"b": {"c": 5}}, "tags": ["q"], "items": [{"n": 3}]},
]
QUERIES = [
    "SELECT a.b.c, tags, items FROM t",
    "SELECT a.b.c, t.A.b.`d e`, a['f'], tags[0], tags[-1], tags[id - 1], items[1].n, size(tags) FROM t",
    "SELECT array_contains(tags, 'q'), array_position(tags, 'p'), a.b IS NULL FROM t",
    "SELECT a.b.c, count(*) FROM t WHERE a.f > 1 OR a.f IS NULL GROUP BY a.b.c",
    "SELECT c FROM (SELECT a.b.* FROM t UNION ALL SELECT a.b.c, '' FROM t)",
    "SELECT id, item.n FROM (SELECT id, explode(items) AS item FROM t UNION ALL SELECT 0, items[0] FROM t)",
    "SELECT x.id, y.id FROM t x JOIN t y ON x.a.b.c = y.a.b.c",
]


def parquet(folder, rows, **options):
    pyarrow.parquet.write_table(rows, file := folder / "t.parquet", **options)
    return FileReader("t", str(file))


@pytest.mark.usefixtures("spark")
@pytest.mark.parametrize("file_format", ["parquet", "json"])
def test_same_as_spark(tmp_path, file_format):
    (lines := tmp_path / "t.json").write_text("\n".join(map(json.dumps, ROWS)))
    reader = FileReader("t", str(lines)) if file_format == "json" else parquet(tmp_path, pa.Table.from_pylist(ROWS))
    ours, sparks = (product_rows(reader, {sql: sql for sql in QUERIES}, engine) for engine in ("embedded", "spark"))
    assert not (found := differences(ours, sparks)), found


def test_maps_and_old_timestamps(tmp_path):
    time = datetime(2024, 3, 1, tzinfo=UTC)
    rows = pa.table({"m": pa.array([[("k", 1)]], pa.map_(pa.string(), pa.uint8())), "a": [{"at": time}]})
    reader = parquet(tmp_path, rows, use_deprecated_int96_timestamps=True)
    assert answer(reader, "SELECT m['k'], m.k, m['none'], size(m), a.at FROM t") == [(1, 1, None, 1, time)]
    assert answer(reader, "SELECT a.ta FROM t").startswith("the struct has no field ta.")


def test_a_long_union(tmp_path):
    union = " UNION ALL ".join(f"SELECT id + {number} AS n FROM t" for number in range(400))
    assert answer(parquet(tmp_path, pa.table({"id": [0]})), f"SELECT sum(n) FROM ({union})") == [(79_800,)]


def test_what_is_written_to_parquet(tmp_path, engine):
    (lines := tmp_path / "t.json").write_text(json.dumps({"a b": 1, "c.d": "x", "e": {"f": [1]}}))
    sql = """SELECT *, NULL AS nothing, sum(`a b`) OVER () AS total, 1.50 AS amount,
        timestamp('2024-03-01 08:00:00') AS time, date('1500-01-01') AS day FROM t"""
    writer, zone = FileWriter(str(tmp_path / "out"), serializer="parquet"), {TIME_ZONE_SETTING: "Asia/Shanghai"}
    job = Job("test", (FileReader("t", str(lines)),), (Transformer("rows", sql),), (writer,), zone)
    assert not DataQualityApplication(job, engine).run().complaint
    (row,) = pyarrow.parquet.read_table(tmp_path / "out").to_pylist()
    assert isinstance(row["total"], int)
    assert row == {
        "a b": 1,
        "c.d": "x",
        "e": {"f": [1]},
        "nothing": None,
        "total": 1,
        "amount": Decimal("1.50"),
        "time": datetime(2024, 3, 1, tzinfo=UTC),
        "day": date(1500, 1, 1),
    }
