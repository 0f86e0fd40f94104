"""`dq profile`."""

import re
from datetime import date, datetime
from decimal import Decimal

import pytest

from dq_task.profiling import commonest, totals
from tests.support.file_tables import write_rows

COLUMNS = "id INT, `客 户` VARCHAR(20), `select` DECIMAL(8,2), born DATE, `at` DATETIME, unused INT"
ROWS = [
    (1, "张三", Decimal("10.50"), date(1990, 5, 1), datetime(2024, 3, 13, 9, 30), None),
    (2, "张三", Decimal("-2.25"), date(2001, 1, 31), datetime(2024, 3, 13, 23, 59, 59), None),
    (3, "", Decimal("10.50"), None, None, None),
    (4, None, None, None, None, None),
    (50, "Ann 😀", Decimal("1.25"), date(1990, 5, 1), None, None),
]
NOW = ("--time", "2024-03-14 09:00")


def facts(profile, *keys):
    return {column["name"]: tuple(column[key] for key in keys) for column in profile["columns"]}


def common(profile, name):
    return [(each["value"], each["count"]) for each in facts(profile, "commonest")[name][0]]


def test_each_source_gives_the_same_profile(desk, source, engine):
    source.create("t", COLUMNS, ROWS)
    desk.use(source)

    profile = desk.profile("t", "--engine", engine)

    assert (profile["rows"], profile["filter"]) == (5, None)
    found = facts(profile, "kind", "nulls", "empties", "distinct", "min", "max")
    assert found.pop("unused")[1:] == (5, 0, 0, None, None)
    assert found == {
        "id": ("integer", 0, 0, 5, 1, 50),
        "客 户": ("text", 1, 1, 3, "Ann 😀", "张三"),
        "select": ("number", 1, 0, 3, -2.25, 10.5),
        "born": ("date", 2, 0, 2, "1990-05-01", "2001-01-31"),
        "at": ("timestamp", 3, 0, 2, "2024-03-13 09:30:00", "2024-03-13 23:59:59"),
    }
    assert facts(profile, "min_length", "max_length")["客 户"] == (2, 5)
    assert facts(profile, "mean")["select"] == (5,)
    assert common(profile, "客 户") == [("张三", 2), ("", 1), ("Ann 😀", 1)]
    assert common(profile, "born") == [("1990-05-01", 2), ("2001-01-31", 1)]


def test_the_text_lines_up_and_says_which_rows_it_is_of(desk, sqlite):
    rows = [("20240312", "x", 9), ("20240313", "上海", 1), ("20240313", "上海", None), ("20240313", "", 30)]
    sqlite.create("t", "dt TEXT, city TEXT, qty INT", rows)
    desk.use(sqlite)

    assert desk.output("profile", "shop", "t", *NOW).splitlines() == [
        "t in shop: 3 columns, 3 rows in the newest partition, dt = '20240313'",
        "",
        "column  type            nulls    empty  distinct  range       length  commonest",
        "dt      date as text        0        0         1  2024-03-13  8       20240313 (100%)",
        "city    text                0  1 (33%)         2  上海        2       上海 (67%)",
        "qty     bigint        1 (33%)                  2  1 to 30             all different",
        "",
        "For other rows, give --filter or --all-rows.",
    ]
    assert desk.profile("t", "--all-rows")["rows"] == 4
    assert desk.profile("t", "--filter", "dt = '$[yyyyMMdd-2]'", *NOW)["filter"] == "dt = '20240312'"


def test_an_empty_table_has_its_columns(desk, source):
    source.create("t", "dt VARCHAR(8), v INT")
    desk.use(source)

    assert facts(desk.profile("t"), "nulls", "distinct", "min") == {"dt": (0, 0, None), "v": (0, 0, None)}
    assert desk.output("profile", "shop", "t").startswith("t in shop: 2 columns, 0 rows\n")


def test_the_statements_do_not_grow_with_the_columns(desk, server):
    desk.use(server)
    reads = {}
    for width in (2, 120):
        columns = ", ".join(f"c{n} {'INT' if n % 2 else 'VARCHAR(9)'}" for n in range(width))
        server.create(f"wide{width}", f"dt DATE, {columns}", [("2024-03-13", *[str(n % 3)] * width) for n in range(9)])
        with server.statements() as sent:
            assert common(desk.profile(f"wide{width}"), f"c{width - 1}") == [("0", 3), ("1", 3), ("2", 3)]
        reads[width] = [
            sql for sql in sent if re.search(rf"(?s)SELECT.*FROM \S*wide{width}", sql) and "LIMIT 0" not in sql
        ]

    assert len(reads[2]) == len(reads[120]) == 3


def test_a_wide_table_is_measured_in_groups_of_columns(desk, sqlite, monkeypatch):
    monkeypatch.setattr(totals, "COLUMNS_IN_A_PASS", 2)
    sqlite.create("t", "a INT, b TEXT, c INT", [(1, "x", None), (2, "x", 7)])
    desk.use(sqlite)

    profile = desk.profile("t")

    assert profile["rows"] == 2
    assert facts(profile, "nulls", "distinct", "max") == {"a": (0, 2, 2), "b": (0, 1, "x"), "c": (1, 1, 7)}


def test_commonest_values_of_a_large_table_come_from_its_first_rows(desk, sqlite, monkeypatch):
    monkeypatch.setattr(commonest, "MOST_CELLS", 4)
    sqlite.create("t", "v TEXT", [("a",)] * 4 + [("b",)] * 6)
    desk.use(sqlite)

    profile = desk.profile("t")

    assert (profile["commonest_among"], common(profile, "v"), facts(profile, "distinct")) == (
        4,
        [("a", 4)],
        {"v": (2,)},
    )
    assert "those of the first 4 rows" in desk.output("profile", "shop", "t")


def test_text_is_taken_for_numbers_or_dates_only_where_all_of_it_is(desk, tmp_path, engine):
    (tmp_path / "t.csv").write_text(
        "big,price,zip,almost,day,compact,order_no,doubtful\n"
        "9007199254740993,9.5,007,1,14.03.2024,20240314,10001230,01/02/2024\n"
        "-4,10,120,1x,2.12.2023,20231202,10001231,03/04/2024\n"
        ",1e3,5,2,,20240101,10001229,\n"
    )
    desk.use({"path": str(tmp_path)})

    profile = desk.profile("t", "--engine", engine)

    assert facts(profile, "kind", "min", "max") == {
        "big": ("integer", -4, 9007199254740993),
        "price": ("number", 9.5, 1000),
        "zip": ("text", "007", "5"),
        "almost": ("text", "1", "2"),
        "day": ("date", "2023-12-02", "2024-03-14"),
        "compact": ("date", "2023-12-02", "2024-03-14"),
        "order_no": ("integer", 10001229, 10001231),
        "doubtful": ("text", "01/02/2024", "03/04/2024"),
    }
    assert ["date_order" in note for note in profile["notes"] if "left as text" in note] == [True]


@pytest.mark.parametrize(
    ("folders", "filter"),
    [
        (["dt=20240312", "dt=20240313", "dt=99991231", "dt=__HIVE_DEFAULT_PARTITION__"], "dt = '20240313'"),
        (["r=n/ds=2024-02-28/h=1", "r=s/ds=2024-02-29/h=1"], "ds = '2024-02-29'"),
        (["hh=2024031407", "hh=2024031408"], "hh = '2024031408'"),
        (["m=202401", "m=202402"], "m = '202402'"),
        (["year=2024/month=3/day=9", "year=2024/month=03/day=10"], "`year` = 2024 AND `month` = 3 AND `day` = 10"),
        (["region=east"], None),
    ],
)
def test_the_newest_folder_is_found_by_its_name(desk, tmp_path, folders, filter):
    for number, folder in enumerate(folders):
        write_rows(tmp_path / "lake/t" / folder / "part.parquet", [{"v": number}])
    if filter:
        (tmp_path / "lake/t" / folders[0] / "part.parquet").write_text("never opened")
    desk.use({"path": str(tmp_path / "lake")})

    profile = desk.profile("t", *NOW)

    assert (profile["filter"], profile["rows"], facts(profile, "max")["v"]) == (filter, 1, (1 if filter else 0,))


def test_a_partition_column_is_filtered_in_its_own_type(desk, database):
    desk.use(database)
    for table, column, days, filter in [
        ("a", "ds INT", (20240312, 20240313), "ds = 20240313"),
        ("b", "biz_date DATE", ("2024-03-01", "2024-03-02"), "biz_date = '2024-03-02'"),
        ("c", "`Date` VARCHAR(10)", ("2024/03/12", "2024/03/13"), f"{database.quote('Date')} = '2024/03/13'"),
        (
            "d",
            "dt DATETIME",
            ("2024-03-12 23:00:00", "2024-03-13 01:00:00"),
            "dt >= '2024-03-13' AND dt < '2024-03-14'",
        ),
    ]:
        database.create(table, column, [(day,) for day in days * 2])
        profile = desk.profile(table, *NOW)
        assert (profile["filter"], profile["rows"]) == (filter, 2)


def test_a_column_of_days_is_a_partition_only_by_its_name_or_on_request(desk, sqlite):
    sqlite.create("t", "day DATE, sold DATE", [("2024-03-12", "2024-03-01"), ("2024-03-13", "2024-03-02")])
    desk.use(sqlite)

    assert desk.profile("t")["filter"] is None
    assert desk.profile("t", "--partition", "SOLD")["filter"] == "sold = '2024-03-02'"


@pytest.mark.services
def test_hive_names_its_partitions_and_only_the_newest_is_read(desk, hive):
    hive.create("t", "v INT", [(1, "20240312"), (2, "20240313"), (2, "20240313")], partitioned_by="p STRING")
    desk.use(hive, require_partition_filter=True)

    profile = desk.profile("t")

    assert (profile["filter"], profile["rows"], common(profile, "v")) == ("p = '20240313'", 2, [("2", 2)])


def test_sensitive_columns_show_no_value(desk, sqlite):
    sqlite.create("t", "dt TEXT, Phone TEXT, pay INT", [("20240313", "x7351", 98765)] * 2)
    desk.use(sqlite, sensitive=["phone", "of_another_table"])
    options = ("--sensitive", "PAY,dt")

    shown = desk.output("profile", "shop", "t", *options) + str(profile := desk.profile("t", *options))

    assert not re.search("7351|98765|2024", shown)
    assert facts(profile, "min", "max", "mean", "commonest", "distinct")["pay"] == ("***", "***", None, [], 1)


def test_values_and_names_steer_neither_a_terminal_nor_a_scheduler(desk, sqlite):
    sqlite.create("t", '"a\x1b[2J" TEXT', [("\x1b]0;x\x07\n\u202e",)] * 2 + [("${setValue(a=b)}",)] * 2)
    desk.use(sqlite)

    shown = desk.output("profile", "shop", "t") + desk.output("profile", "shop", "t", "--format", "json")

    assert r"\x1b]0;x\x07\n\u202e" in shown
    assert not re.search(r"[\x00-\x09\x0b-\x1f\u202e]|setValue\(", shown)


def test_special_types_do_not_spoil_the_rest(desk, postgres):
    rows = [(value, "{1}", b"\0", True, "2024-03-13 16:00:00Z", "NaN") for value in ("NaN", "Infinity", 1.5, 1e308)]
    postgres.create(
        "t", "v FLOAT8, list INT[], bytes BYTEA, flag BOOLEAN, seen TIMESTAMPTZ, d NUMERIC(5,1)", [*rows, rows[-1]]
    )
    desk.use(postgres)

    found = facts(desk.profile("t"), "nulls", "not_finite", "min", "max")

    assert found["v"] == (0, 2, 1.5, 1e308)
    assert found["seen"] == (0, 0, "2024-03-14 00:00:00", "2024-03-14 00:00:00")
    assert (found["bytes"], found["flag"]) == ((0, 0, None, None), (0, 0, True, True))
    assert found["d"] == (0, 0, None, None)
    text = desk.output("profile", "shop", "t")
    assert "v has 2 values of NaN or infinity" in text
    assert "Only the NULLs of d are counted" in text


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (("shop", "order"), 3, "has no table order, or the user may not see it. Did you mean orders?"),
        (("shp", "orders"), 2, "shp is not a datasource in dq.yaml. Did you mean shop?"),
        (("shop", "orders", "--sensitive", "emial"), 2, "orders has no column emial. Did you mean email?"),
        (("shop", "orders", "--partition", "email"), 2, "email holds no days"),
        (("shop", "orders", "--filter", "1 = 1", "--all-rows"), 2, "give only one of"),
        (("shop", "orders", "--filter", "1; DROP TABLE orders"), 2, "filter: "),
    ],
)
def test_mistakes_are_named(desk, sqlite, arguments, status, complaint):
    sqlite.create("orders", "email TEXT", [("ann@shop.com",)])
    desk.use(sqlite)

    done = desk.dq("profile", *arguments)

    assert (done.status, done.out) == (status, "")
    assert complaint in done.err
