"""Each format has the same types and answers on both engines."""

import gzip
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest

from dq_application.application import DataQualityApplication
from dq_application.engines.spark import frames as spark_frames
from dq_application.job.model import FILE_FORMATS, TIME_ZONE_SETTING, FileReader, Job, ReportWriter
from tests.support.file_tables import write_avro, write_rows
from tests.support.jobs import answer

CLOCK = datetime(2024, 3, 1, 16, 30, 0, 123456)
MOMENT = CLOCK.replace(tzinfo=UTC)


def table(path):
    return FileReader("t", str(path))


def in_shanghai(path, sql, engine):
    job = Job("test", (table(path),), (), (ReportWriter(sql),), {TIME_ZONE_SETTING: "Asia/Shanghai"})
    (output,) = DataQualityApplication(job, engine).run().outputs
    return list(output.values)


def typed(rows):
    return [[(type(value), value) for value in row] for row in rows]


@pytest.mark.parametrize("file_format", FILE_FORMATS)
def test_files_without_an_ending_are_known_by_their_content(tmp_path, engine, file_format):
    write_rows(tmp_path / "000000_0", [{"city": "杭州", "id": 1}, {"city": None, "id": 2}], file_format)

    rows = answer(table(tmp_path), "SELECT city, CAST(id AS INT) FROM t ORDER BY 2", engine)

    assert rows == [("杭州", 1), (None, 2)]


@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro", "json"])
def test_files_are_merged_by_column_name(tmp_path, engine, file_format):
    write_rows(tmp_path / f"a.{file_format}", [{"id": 1, "old": "x"}])
    write_rows(tmp_path / f"b.{file_format}", [{"new": "y", "id": 2}])

    assert answer(table(tmp_path), "SELECT id, old, new FROM t ORDER BY 1", engine) == [(1, "x", None), (2, None, "y")]


@pytest.mark.parametrize("file_format", ["parquet", "orc"])
def test_a_column_takes_the_widest_type_among_the_files(tmp_path, engine, file_format):
    for number, value in enumerate([1, 2.5, 4, 0.25]):
        write_rows(tmp_path / f"dt={number}/part.{file_format}", [{"v": value}])

    assert answer(table(tmp_path), "SELECT sum(v), max(dt) FROM t", engine) == [(7.75, "3")]


def test_types_that_spark_cannot_unite_are_named(tmp_path, spark):
    write_rows(tmp_path / "a.parquet", [{"v": 1}])
    write_rows(tmp_path / "b.parquet", [{"v": date(2024, 3, 1)}])

    assert "v is bigint and date" in answer(table(tmp_path), "SELECT count(v) FROM t", "spark")


@pytest.mark.parametrize("file_format", ["parquet", "orc", "avro", "json"])
def test_a_file_that_was_cut_short_is_an_error(tmp_path, engine, file_format):
    write_rows(file := tmp_path / f"t.{file_format}", [{"v": f"secret {number}"} for number in range(100)])
    file.write_bytes(file.read_bytes()[:-25])

    message = answer(table(file), "SELECT count(v) FROM t", engine)

    assert isinstance(message, str)
    assert "secret" not in message


def test_orc_types(tmp_path, engine):
    row = {"b": True, "n": 7, "x": 0.5, "d": Decimal("1.25"), "day": date(2024, 3, 1), "raw": b"\0\xff", "at": CLOCK}
    pyarrow.orc.write_table(pa.Table.from_pylist([row | {"tags": ["x"]}]), tmp_path / "t.orc")
    (tmp_path / "empty_bucket").touch()

    assert typed(in_shanghai(tmp_path, "SELECT * FROM t", engine)) == typed([(*row.values(), '["x"]')])


def test_orc_as_spark_writes_it(tmp_path, spark, engine):
    columns = f"TIMESTAMP_NTZ '{CLOCK}' AS at, CAST(1 AS TINYINT) AS n, CAST('杭州' AS VARCHAR(2)) AS city"
    spark.sql(f"SELECT {columns}").write.orc(str(tmp_path / "t"))

    assert in_shanghai(tmp_path / "t", "SELECT * FROM t", engine) == [(CLOCK, 1, "杭州")]


def test_the_padding_of_an_orc_char_is_not_data(tmp_path, spark, engine):
    from py4j.java_gateway import get_field, set_field

    apache = spark._jvm.org.apache
    schema = apache.orc.TypeDescription.fromString("struct<note:string,city:char(3)>")
    options = apache.orc.OrcFile.writerOptions(spark._jsc.hadoopConfiguration()).setSchema(schema)
    writer = apache.orc.OrcFile.createWriter(apache.hadoop.fs.Path(f"file://{tmp_path}/t.orc"), options)
    batch = schema.createRowBatch()
    for column in get_field(batch, "cols"):
        column.setVal(0, "杭州 ".encode())
    set_field(batch, "size", 1)
    writer.addRowBatch(batch)
    writer.close()

    assert answer(table(tmp_path / "t"), "SELECT * FROM t", engine) == [("杭州 ", "杭州")]


def test_orc_moments_are_beyond_spark_3(tmp_path, spark):
    pyarrow.orc.write_table(pa.table({"at": [MOMENT]}), tmp_path / "t.orc")

    assert in_shanghai(tmp_path, "SELECT * FROM t", "embedded") == [(MOMENT,)]
    on_spark = answer(table(tmp_path), "SELECT * FROM t", "spark")
    assert on_spark.endswith("use the embedded engine") if spark.version < "4" else on_spark == [(MOMENT,)]


def test_avro_types(tmp_path, engine):
    identifier = UUID(int=5)
    place = {"type": "record", "name": "Place", "fields": [{"name": "city", "type": "string"}]}
    columns = {
        "b": ("boolean", True, True),
        "n": (["null", "int", "long"], 2**62 + 1, 2**62 + 1),
        "f": ("float", 0.5, 0.5),
        "x": ("double", float("inf"), float("inf")),
        "raw": ("bytes", b"\0\xff", b"\0\xff"),
        "kind": ({"type": "enum", "name": "Kind", "symbols": ["A", "B"]}, "B", "B"),
        "d": ({"type": "bytes", "logicalType": "decimal", "precision": 30, "scale": 9}, *[Decimal("1E-9")] * 2),
        "day": ({"type": "int", "logicalType": "date"}, *[date(2024, 3, 1)] * 2),
        "moment": ({"type": "long", "logicalType": "timestamp-micros"}, MOMENT, MOMENT),
        "clock": ({"type": "long", "logicalType": "local-timestamp-micros"}, CLOCK, CLOCK),
        "millis": ({"type": "int", "logicalType": "time-millis"}, time(0, 0, 2), 2000),
        "id": ({"type": "string", "logicalType": "uuid"}, identifier, str(identifier)),
        "home": (place, {"city": "x"}, '{"city":"x"}'),
        "visits": ({"type": "array", "items": "Place"}, [{"city": "y"}], '[{"city":"y"}]'),
        "counts": ({"type": "map", "values": "int"}, {"k": 1}, '{"k":1}'),
        "nothing": (["null", "string"], None, None),
    }
    kinds, written, read = (dict(zip(columns, part, strict=True)) for part in zip(*columns.values(), strict=True))
    write_avro(tmp_path / "t.avro", kinds, [written])

    assert typed(in_shanghai(tmp_path, "SELECT * FROM t", engine)) == typed([read.values()])


def test_avro_with_many_rows_and_with_none(tmp_path, engine):
    write_avro(tmp_path / "many.avro", {"v": "long"}, ({"v": number} for number in range(60_000)))
    write_avro(tmp_path / "none.avro", {"v": "long"}, [])

    assert answer(table(tmp_path), "SELECT count(*), sum(v) FROM t", engine) == [(60_000, 1_799_970_000)]
    assert answer(table(tmp_path / "none"), "SELECT count(v) FROM t", engine) == [(0,)]


def test_avro_in_snappy_as_java_writes_it(tmp_path, spark, engine):
    write_avro(tmp_path / "plain.avro", {"v": "long"}, ({"v": number} for number in range(20_000)))
    avro, file = spark._jvm.org.apache.avro, spark._jvm.java.io.File
    source = avro.file.DataFileReader(file(str(tmp_path / "plain.avro")), avro.generic.GenericDatumReader())
    target = avro.file.DataFileWriter(avro.generic.GenericDatumWriter()).setCodec(avro.file.CodecFactory.snappyCodec())
    target.create(source.getSchema(), file(str(tmp_path / "t.avro"))).appendAllFrom(source, True)
    target.close()
    (tmp_path / "cut.avro").write_bytes((tmp_path / "t.avro").read_bytes()[:-30])

    assert answer(table(tmp_path / "t"), "SELECT count(*), sum(v) FROM t", engine) == [(20_000, 199_990_000)]
    assert "is not a whole Avro file" in answer(table(tmp_path / "cut"), "SELECT count(*) FROM t", engine)


def test_large_avro_on_spark_asks_for_the_package(tmp_path, spark, monkeypatch):
    monkeypatch.setattr(spark_frames, "MOST_DRIVER_BYTES", 10)
    write_rows(tmp_path / "t.avro", [{"v": 1}])

    assert "org.apache.spark:spark-avro_2.1" in answer(table(tmp_path), "SELECT v FROM t", "spark")


def test_json_types(tmp_path, engine):
    lines = [
        '{"whole": -1, "part": 1, "flag": true, "day": "2024-03-01", "mixed": 1, "gap": 1, "none": null, "o": {"a":1}}',
        "",
        '{"whole": 1234567890123456789, "part": 2.5, "mixed": "x", "gap": "", "o": null}',
    ]
    (tmp_path / "t.jsonl.gz").write_bytes(gzip.compress("\r\n".join(lines).encode()))

    assert typed(answer(table(tmp_path / "t"), "SELECT * FROM t ORDER BY whole", engine)) == typed(
        [
            ("2024-03-01", True, "1", "1", None, '{"a":1}', 1.0, -1),
            (None, None, "", "x", None, None, 2.5, 1234567890123456789),
        ]
    )


def test_a_late_json_line_has_a_say_in_the_types(tmp_path, engine):
    write_rows(tmp_path / "t.json", [{"v": 1}] * 30_000 + [{"v": 0.5, "late": "x"}])

    assert answer(table(tmp_path), "SELECT sum(v), max(late) FROM t", engine) == [(30_000.5, "x")]


def test_json_numbers_beyond_bigint_are_not_rounded(tmp_path, spark):
    write_rows(tmp_path / "t.json", [{"v": 10**22 + 1}])

    assert answer(table(tmp_path), "SELECT v FROM t", "auto") == [(10**22 + 1,)]


def test_odd_json_lines(tmp_path, spark):
    (tmp_path / "a.json").write_text('\ufeff{"v": 1, "a.b": [1], "e": 1e2}\n{}\n')
    (tmp_path / "b.json").write_text('{"v": 1}\n[{"v": 2}, {"v": 3}]\n')

    for engine in ("embedded", "spark"):
        assert answer(table(tmp_path / "a"), "SELECT count(*), sum(v), count(`a.b`), max(e) FROM t", engine) == [
            (2, 1, 1, 100)
        ]
    assert answer(table(tmp_path / "b"), "SELECT sum(v) FROM t", "auto") == [(6,)]


def test_a_bad_json_line_is_named_without_its_values(tmp_path, engine):
    (tmp_path / "t.json").write_text('{"v": 1}\n{"v": secret}\n')

    assert answer(table(tmp_path / "t"), "SELECT count(*) FROM t", engine) == (
        "a line of t.json is not a whole JSON object in UTF-8"
    )


def test_a_partition_key_wins_over_a_stored_column(tmp_path, engine):
    (tmp_path / "dt=new").mkdir()
    pq.write_table(pa.table({"dt": ["old"], "v": [1]}), tmp_path / "dt=new/part.parquet")

    assert answer(table(tmp_path), "SELECT * FROM t", engine) == [(1, "new")]
