"""Asks plain Spark and the product the same questions about one table of awkward values."""

import math
from contextlib import contextmanager
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import cycle
from pathlib import Path

from dq_application.application import DataQualityApplication
from dq_application.job.database import Database
from dq_application.job.model import TIME_ZONE_SETTING, FileReader, JdbcReader, Job, ReportWriter
from dq_application.job.report import Failure
from tests.support.databases import ScratchDatabase
from tests.support.files import ScratchFolder
from tests.support.spark_sql import spark_text

PLACES = ["parquet", "mariadb", "postgres", "sqlite"]
DECLINED = "declined"

# fmt: off
_COLUMNS = {
    "s VARCHAR(60)": [
        None, "", " ", "abc", "ABC", "abc ", " abc", "Abc d", "a\tb", "abc\n", "abc\r\n", "a\nb", "é", "É", "e",
        "straße", "İ", "张三", "😀", "a😀b", "１２", "\u3000", "a%b", "a_b", "a\\b", "it's", "a,b,,c", "null",
        "13812345678", "li.na@example.com", "192.168.0.1", "11010519491231002X", "aa bb", "https://example.com/a?b=1",
    ],
    "n VARCHAR(60)": [
        "1", "0", "-1", None, "", " 12 ", "007", "+5", "1.5", "-2.50", ".5", "5.", "1e3", "1,000", "12abc", "NaN",
        "Infinity", "2147483648", "9223372036854775808", "0.005", "true", "N", "１２", "1d", "-0", "20240301", "-",
    ],
    "w VARCHAR(60)": [
        "2024-03-01", "2024-02-29 23:59:59", "2023-02-29", "2024-3-1", None, "", "20240301", "2024/03/01", "2024",
        "2024-03-01T08:30:00", "2024-03-01 08:30:00.123", "2024-03-01T08:30:00+08:00", " 2024-03-01 ", "2024-13-01",
        "0000-00-00", "2024-03-01 24:00:00", "01/03/2024", "2024-03", "1969-12-31 23:59:59", "9999-12-31",
        "01-mar-2024", "20240301083000", "2024-03-01 8:30", "2024-03-10 02:30:00", "2024-11-03 01:30:00",
    ],
    "i INT": [0, 1, -1, None, 2, 7, -7, 12, 100, 2147483647, -2147483648, 20240301, 3],
    "k INT": [1, 2, 0, -2, None, 3, 5],
    "b BIGINT": [0, 1, None, -5, 1709251200, 9007199254740993, 2**63 - 1, -(2**63), 1709251200123],
    "m DECIMAL(12,2)": [
        None, *map(Decimal, ["0.00", "1.00", "-1.50", "2.50", "0.05", "99.99", "9999999999.99", "-0.01", "100.00"]),
        Decimal("7.00"),
    ],
    "f DOUBLE PRECISION": [0.0, 1.0, 0.1, None, -2.5, 2.5, 1.005, 1e-7, 1e7, 123456.789, 1e300, -1e19],
    "d DATE": [
        date(2024, 3, 1), date(2024, 2, 29), None, date(2024, 1, 31), date(2021, 1, 3), date(1969, 12, 31),
        date(1900, 1, 1), date(9000, 12, 31),
    ],
    "ts DATETIME(6)": [
        datetime(2024, 3, 1), datetime(2024, 2, 29, 23, 59, 59, 999999), datetime(2024, 3, 1, 8, 30, 0, 120000), None,
        datetime(1969, 12, 31, 23, 59, 59, 500000), datetime(2038, 1, 19, 3, 14, 8), datetime(2024, 12, 30, 12),
        datetime(2024, 3, 9, 12), datetime(2024, 11, 3, 1, 30),
    ],
}
# fmt: on
COLUMNS = ", ".join(["id INT", *_COLUMNS])
ROWS = list(zip(range(1, 69), *map(cycle, _COLUMNS.values()), strict=False))


def read_cases(beside, name):
    """Each line of a file, and whether it ends in `-- declined`, which says that only Spark runs it."""
    lines = Path(beside).with_name(name).read_text(encoding="utf-8").splitlines()
    mark = f" -- {DECLINED}"
    return {line.removesuffix(mark): line.endswith(mark) for line in lines if line and not line.startswith("--")}


def spark_with_table(spark, integer="INT", zone="UTC"):
    """A session with the reference settings, in which `t` is the table."""
    session = spark.newSession()
    session.conf.set("spark.sql.session.timeZone", zone)
    session.conf.set("spark.sql.ansi.enabled", "false")
    session.conf.set("spark.sql.legacy.timeParserPolicy", "CORRECTED")
    session.conf.set("spark.sql.codegen.wholeStage", "false")
    session.conf.set("spark.sql.codegen.factoryMode", "NO_CODEGEN")
    kinds = {"INT": integer, "VARCHAR(60)": "STRING", "DOUBLE PRECISION": "DOUBLE", "DATETIME(6)": "TIMESTAMP"}
    names, types = zip(*(column.split(" ", 1) for column in ["id INT", *_COLUMNS]), strict=True)
    casts = ", ".join(f"CAST({n} AS {kinds.get(kind, kind)}) AS {n}" for n, kind in zip(names, types, strict=True))
    rows = ", ".join(f"({', '.join(map(spark_text, row))})" for row in ROWS)
    session.sql(f"SELECT {casts} FROM VALUES {rows} AS v({', '.join(names)})").createTempView("t")
    return session


def spark_rows(session, sql):
    frame = session.sql(sql)
    kinds = [kind for _, kind in frame.dtypes]
    # PySpark would turn timestamps into this machine's zone.
    columns = [f"CAST(c{n} AS STRING)" if kind == "timestamp" else f"c{n}" for n, kind in enumerate(kinds)]
    rows = frame.toDF(*(f"c{n}" for n in range(len(kinds)))).selectExpr(*columns).collect()
    return [tuple(row) for row in rows]


def spark_values(session, expressions):
    """For each expression, its `(id, value)` in every row."""
    rows = spark_rows(session, f"SELECT id, {', '.join(expressions)} FROM t")
    return {sql: [(row[0], row[n]) for row in rows] for n, sql in enumerate(expressions, 1)}


@contextmanager
def table_in(place, request):
    """A reader of `t`."""
    folder = request.getfixturevalue("tmp_path_factory").mktemp(place)
    if place == "parquet":
        ScratchFolder(folder / "lake", place).create("t", COLUMNS, ROWS)
        yield FileReader("t", str(folder / "lake" / "t"), place)
        return
    if place == "sqlite":
        scratch = ScratchDatabase(Database(place, str(folder / "t.sqlite")))
    else:
        scratch = request.getfixturevalue(f"{place}_server").database(None)
    with scratch as database:
        database.create("t", COLUMNS, ROWS)
        yield JdbcReader("t", database.database, "t")


def product_rows(reader, queries, engine="embedded", zone="UTC"):
    """For each key of `queries`: the rows, or DECLINED, or the message of another failure. All in one job."""
    job = Job("test", (reader,), (), tuple(map(ReportWriter, queries.values())), {TIME_ZONE_SETTING: zone})
    report = DataQualityApplication(job, engine, deliver_tables=True).run()
    return {key: _answer(output) for key, output in zip(queries, report.outputs, strict=True)}


def _answer(output):
    if isinstance(output, Failure):
        return DECLINED if output.message.endswith("it needs Spark") else output.message
    return list(output.values)


def expression_queries(expressions):
    """A database is sent aggregates, not select lists. Each has its own filter, so that no two share a query."""
    return {sql: f"SELECT id, max({sql}) FROM t WHERE id > {-n} GROUP BY id" for n, sql in enumerate(expressions)}


def filter_queries(filters):
    return {sql: f"SELECT id FROM t WHERE {sql}" for sql in filters}


def expression_differences(reader, expressions, values, declined):
    """`values` are those of `spark_values`."""
    return differences(product_rows(reader, expression_queries(expressions)), values, declined)


def filter_differences(reader, filters, values, declined):
    kept = {sql: [(id_,) for id_, is_kept in rows if is_kept] for sql, rows in values.items()}
    return differences(product_rows(reader, filter_queries(filters)), kept, declined)


def differences(found, expected, declined=()):
    """A line for each case that is neither answered as Spark does nor declined as the case says."""
    lines = []
    for case, rows in found.items():
        if case in declined or isinstance(rows, str):
            if (case in declined) != (rows == DECLINED) or case not in declined:
                lines.append(f"{case}: {rows if isinstance(rows, str) else 'is no longer declined'}")
            continue
        ours, sparks = (sorted((tuple(map(_plain, row)) for row in side), key=repr) for side in (rows, expected[case]))
        if ours != sparks:
            extra, missing = [row for row in ours if row not in sparks], [row for row in sparks if row not in ours]
            lines.append(f"{case}: gave {extra[:3]} where Spark gives {missing[:3]}")
    return "\n".join(lines)


def _plain(value):
    """As text, so that 1, 1.0, 1.00 and True all differ. Doubles may differ in their last digits."""
    if isinstance(value, float):
        return f"{value + 0.0:.13e}" if math.isfinite(value) else str(value)
    if isinstance(value, datetime):
        clock = value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value
        return repr(str(clock).rstrip("0") if clock.microsecond else str(clock))
    return repr(value)
