import gzip
from datetime import date
from decimal import Decimal

import pytest

from dq_task.errors import InputError
from dq_task.griffin.findings import RunError
from tests.support.file_tables import write_rows
from tests.support.griffin_sources import connector, read, showing, values


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)


def file(format_, *paths, columns=None, **options):
    schema = [{"name": name, "type": type_} for name, type_ in (columns or {}).items()]
    return connector("file", {"format": format_, "paths": list(paths), "options": options, "schema": schema})


@pytest.mark.parametrize("format_", ["parquet", "orc", "avro", "json"])
def test_paths_are_united_by_column_name(griffin, here, format_):
    write_rows(here / f"a.{format_}", [{"id": 1, "name": "Ann"}])
    write_rows(here / f"b/part.{format_}", [{"name": "Bo", "ID": 2, "tag": "x"}])

    rows, _ = read(griffin, file(format_.upper(), f"a.{format_}", f"file://{here}/b"))

    assert rows == [{"id": 1, "name": "Ann", "tag": None}, {"id": 2, "name": "Bo", "tag": "x"}]


def test_a_schema_chooses_and_types_stored_columns(griffin, here):
    write_rows(here / "a.parquet", [{"id": 1, "name": "Ann"}])

    assert values(griffin, file("parquet", "a.parquet", columns={"ID": "string"})) == [("1",)]


def test_missing_paths_fail_unless_they_may_be_skipped(griffin, here):
    write_rows(here / "a.parquet", [{"id": 1}])
    source = file("parquet", "a.parquet", "gone")
    with pytest.raises(RunError, match=r"the source src: there is no table or file .*gone"):
        read(griffin, source)

    source["config"]["skipErrorPaths"] = "true"
    rows, (warning,) = read(griffin, source)
    assert rows == [{"id": 1}]
    assert "skipped" in warning

    source["config"]["paths"] = ["gone"]
    with pytest.raises(RunError, match="the source src: none of its paths has data"):
        read(griffin, source)


@pytest.mark.parametrize(
    ("config", "ids"),
    [
        ({"file.name": "days/d1.avro"}, [1]),
        ({"file.path": "days/", "file.name": "d1.avro"}, [1]),
        ({"file.path": "days/d", "file.name": "2.avro"}, [2]),
        ({"file.path": "days"}, [1, 2]),
        ({"file.path": "days", "file.name": "d1.avro"}, [1, 2]),
    ],
)
def test_avro_in_each_release(griffin, here, config, ids):
    for number in (1, 2):
        write_rows(here / f"days/d{number}.avro", [{"id": number}])

    assert values(griffin, connector("AVRO", config)) == [(number,) for number in ids]


CSV = {
    "header": ("a,,A\n1,2,3\n", {"header": True}, [{"a0": "1", "_c1": "2", "A2": "3"}]),
    "none": ("1,x\r\n\r\n  \r\n2,\r\n", {"header": "false"}, [{"_c0": "1", "_c1": "x"}, {"_c0": "2", "_c1": None}]),
    "uneven": (
        "a,b\n1\n2,x,y\n,\n",
        {"header": True},
        [{"a": "1", "b": None}, {"a": "2", "b": "x"}, {"a": None, "b": None}],
    ),
    "quotes": (
        'a,b\n1,"x,y"\n2,"say \\"hi\\""\n3,C:\\dir\n4,""\n5, z \n6,"open,end\n7,5" nail\n',
        {"header": True},
        [
            {"a": str(at), "b": b}
            for at, b in enumerate(["x,y", 'say "hi"', "C:\\dir", None, " z ", "open,end", '5" nail'], 1)
        ],
    ),
    "lines": (
        'a,b\n1,"x\n\n""y"""\n',
        {"header": True, "multiLine": True, "escape": '"'},
        [{"a": "1", "b": 'x\n\n"y"'}],
    ),
    "options": (
        "#note\na||b\n 1 ||\\N\n",
        {"Header": "true", "delimiter": "||", "comment": "#", "nullValue": "\\N", "ignoreLeadingWhiteSpace": True},
        [{"a": "1 ", "b": None}],
    ),
    "inferred": (
        "a,b,c,d,e,f\n1,3000000000,1,true,2024-03-14,1\n2,1,2.5,FALSE,,x\n",
        {"header": True, "inferSchema": True},
        [
            {"a": 1, "b": 3000000000, "c": 1.0, "d": True, "e": date(2024, 3, 14), "f": "1"},
            {"a": 2, "b": 1, "c": 2.5, "d": False, "e": None, "f": "x"},
        ],
    ),
    "impossible times stay text": (
        "a,b,c\n2023-02-29,2024-04-31 09:30:00,2024-03-14 25:00:00\n",
        {"header": True, "inferSchema": True},
        [{"a": "2023-02-29", "b": "2024-04-31 09:30:00", "c": "2024-03-14 25:00:00"}],
    ),
}


@pytest.mark.parametrize(("text", "options", "rows"), CSV.values(), ids=CSV)
def test_csv(griffin, here, text, options, rows):
    write(here, {"a.csv": text})

    assert repr(read(griffin, file("csv", "a.csv", **options))[0]) == repr(rows)


def test_sparks_own_reader_gives_the_same_rows(spark, here):
    for name, (text, options, rows) in CSV.items():
        write(here, {name: text})

        got = [row.asDict() for row in spark.read.options(**options).csv(str(here / name)).collect()]

        assert got == rows, name


def test_typed_columns_are_as_strict_as_sparks(each_griffin, spark, here):
    columns = {"id": "int", "n": "integer", "b": "boolean", "m": "decimal(6,1)", "f": "double", "d": "date"}
    write(here, {"a": '1,+7,TRUE,"1,000.25",1e2,14/03/2024\n2,1.5,yes,x,x,x\n3, 7,1,123456, 2.5,\n4,3000000000,,,,\n'})
    expected = [
        (1, 7, True, Decimal("1000.3"), 100.0, date(2024, 3, 14)),
        (2, None, None, None, None, None),
        (3, None, None, None, 2.5, None),
        (4, None, None, None, None, None),
    ]
    schema = ", ".join(map(" ".join, columns.items()))

    assert values(each_griffin, file("csv", "a", columns=columns, dateFormat="dd/MM/yyyy")) == expected
    assert list(map(tuple, spark.read.csv(str(here / "a"), schema, dateFormat="dd/MM/yyyy").collect())) == expected


def test_malformed_rows_are_told_of_dropped_or_fatal(griffin, here):
    write(here, {"a": "1,2\n3,x\n", "b": "4\n"})
    columns = {"a": "int", "b": "int"}

    rows, (warning,) = read(griffin, file("csv", "a", "b", columns=columns))
    assert len(rows) == 3
    assert "1 of its rows had more or fewer values than 2" in warning
    assert values(griffin, file("csv", "a", "b", columns=columns, mode="DROPMALFORMED")) == [(1, 2)]
    for path, complaint in {"a": "1 of its rows hold a value that", "b": "a row of .* has more or fewer"}.items():
        with pytest.raises(RunError, match=f"the source src: {complaint}"):
            read(griffin, file("csv", path, columns=columns, mode="FAILFAST"))


def test_tsv_in_partitions_gzip_and_gbk(griffin, here):
    text = "id\tcity\n{}\t北京\n"
    write(here, {"t/dt=1/a.gz": gzip.compress(text.format(1).encode("gbk")), "t/dt=2/a": text.format(2).encode("gbk")})

    assert values(griffin, file("tsv", "t", header=True, encoding="GBK")) == [("1", "北京", 1), ("2", "北京", 2)]


def test_text(griffin, here):
    write(here, {"t/a": 'a,"b\r\n\nc', "t/_SUCCESS": "no data"})

    assert read(griffin, file("text", "t"))[0] == [{"value": ""}, {"value": 'a,"b'}, {"value": "c"}]


@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        (file("xml", "a"), "config.format: "),
        (file("csv"), "config.paths: "),
        (file("csv", "a"), "needs `options.header` or a `schema`"),
        (file("csv", "a", columns={"a": "number"}), r"schema\[0\].type: should be one of"),
        (file("parquet", "a", pathGlobFilter="*.x"), "cannot follow the option pathGlobFilter"),
        (file("parquet", "s3a://key:hush@lake/a"), "may not hold a password"),
        (connector("avro", {}), "needs `file.name` or `file.path`"),
        (connector("text-dir", {"dir.path": "a", "done.file": "../x"}), "done.file: must be a file's name"),
    ],
)
def test_mistakes(griffin, source, complaint):
    with pytest.raises(InputError, match=complaint) as raised:
        read(griffin, source)

    assert "hush" not in str(raised.value)


FOLDERS = {
    "d1/h1/a": "new\n",
    "d1/h1/_SUCCESS": "",
    "d1/h2/a": "unfinished\n",
    "d2/h2/_SUCCESS": "",
    "d2/h1/a": "old\n",
    "d2/h1/_SUCCESS": "",
    "d2/h1/_DONE": "",
}


def test_text_dir_marks_folders_only_after_a_success(griffin, here):
    write(here / "in", FOLDERS)
    source = connector("text-dir", {"dir.path": "in", "data.dir.depth": "1"})
    with pytest.raises(RunError, match="nope"):
        griffin.run(showing(source, "SELECT nope FROM src"))

    assert read(griffin, source) == ([{"value": "new"}], [])

    assert sorted(str(mark.parent.relative_to(here)) for mark in here.glob("in/**/_DONE")) == [
        "in/d1/h1",
        "in/d2/h1",
        "in/d2/h2",
    ]
    rows, (warning,) = read(griffin, source, "SELECT count(*) n FROM src")
    assert rows == [{"n": 0}]
    assert "is both finished and new" in warning


@pytest.mark.services
@pytest.mark.parametrize("kind", ["hdfs", "s3"])
def test_remote_storage(griffin, here, request, monkeypatch, kind):
    storage = request.getfixturevalue(kind)
    monkeypatch.setenv("HADOOP_CONF_DIR", str(storage.conf_dir))
    write(here / "up/in", FOLDERS)
    write_rows(here / "up/a.parquet", [{"id": 1}])
    write_rows(here / "up/a.csv", [{"id": 2}])
    url = storage.upload(here / "up")
    skipping = file("parquet", f"{url}/a.parquet", f"{url}/gone")
    skipping["config"]["skipErrorPaths"] = True

    assert values(griffin, skipping) == [(1,)]
    assert values(griffin, file("csv", f"{url}/a.csv", header=True)) == [("2",)]
    assert values(griffin, connector("text-dir", {"dir.path": f"{url}/in/d1"})) == [("new",)]
    assert storage.fs.exists(storage.path(f"{url}/in/d1/h1/_DONE"))
