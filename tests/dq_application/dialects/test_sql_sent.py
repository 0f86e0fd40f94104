"""The SQL for the databases of which no server starts here. Their catalogues' answers are as their manuals show."""

from datetime import UTC, datetime

import pytest
import sqlglot

from dq_application.application import DataQualityApplication
from dq_application.dialects.generic import jdbc_field
from dq_application.job.database import Database
from dq_application.job.model import TIME_ZONE_SETTING, JdbcReader, Job, ReportWriter
from dq_application.job.report import Failure
from dq_application.sources.databases import drivers
from dq_application.sources.databases.connection import Answer, Connection
from dq_application.sources.databases.source import Source
from dq_application.sql.parsing import sqlglot_name
from tests.dq_application.binder.test_queries import QUERIES
from tests.dq_application.dialects.differential import expression_queries, filter_queries
from tests.dq_application.dialects.test_same_as_spark import DECLINED, EXPRESSIONS, FILTERS

NAMES = ["id", "s", "n", "w", "i", "k", "b", "m", "f", "d", "ts"]


def _columns(text, whole, big, money, double, day, clock):
    kinds = [whole, text, text, text, whole, whole, big, money, double, day, clock]
    return [(name, *kind) if isinstance(kind, tuple) else (name, kind) for name, kind in zip(NAMES, kinds, strict=True)]


_OLAP = {
    "'query_timeout'": [("query_timeout", "300")],
    "SHOW TABLES": [("t",)],
    "DESC": _columns("varchar(60)", "int", "bigint", "decimal(12,2)", "double", "date", "datetime"),
}
# For each database: a part of a statement, and its answer.
CATALOGUES = {
    "starrocks": {**_OLAP, "'pipeline_dop'": [("pipeline_dop", "0")]},
    "doris": {
        **_OLAP,
        "'exec_mem_limit'": [("exec_mem_limit", "2147483648")],
        "@@version_comment": [("Doris version doris-2.1.7-rc03-443e87e203",)],
    },
    "oracle": {
        "nls_database_parameters": [("AL32UTF8", 1)],
        "all_objects": [("SHOP", "T", "SHOP", "T")],
        "data_precision": _columns(
            ("VARCHAR2", None, None, "USING_NLS_COMP"),
            *(("NUMBER", *size, None) for size in ((10, 0), (19, 0), (12, 2))),
            *((name, None, None, None) for name in ("BINARY_DOUBLE", "DATE", "TIMESTAMP(6)")),
        ),
    },
    "sqlserver": {
        ".TABLES": [("dbo", "t")],
        ".COLUMNS": _columns(
            ("nvarchar", None, None, "Chinese_PRC_CI_AS"),
            *(("int", 10, 0, None), ("bigint", 19, 0, None), ("decimal", 12, 2, None)),
            *((name, None, None, None) for name in ("float", "date", "datetime")),
        ),
    },
    "kylin": {},
}


class Recorded(Connection):
    def __init__(self, kind, sent):
        self.answers, self.sent = CATALOGUES[kind], sent

    def send(self, sql):
        self.sent.append(sql)
        return Answer([], next((rows for part, rows in self.answers.items() if part in sql), []))

    def find_columns(self, table):
        columns = _columns(*((code, 12, 2) for code in (12, 4, -5, 3, 8, 91, 93)))
        return '"T"', tuple(jdbc_field(*column) for column in columns)

    def cancel(self):
        pass

    close = cancel


@pytest.fixture
def explain(monkeypatch):
    """For some queries on `t`: the statements that would read its rows, and those that were sent before."""

    def statements(kind, *queries):
        sent, reader = [], JdbcReader("t", Database.from_url(f"{kind}://db/shop"), "t")
        monkeypatch.setattr(drivers, "connect", lambda database, read_only: Recorded(kind, sent))
        job = Job("test", (reader,), (), tuple(map(ReportWriter, queries)), {TIME_ZONE_SETTING: "Asia/Shanghai"})
        report = DataQualityApplication(job, "embedded", deliver_tables=True).explain()
        # Oracle's whole numbers are decimals, on which a few of the cases need Spark.
        failures = [output.message for output in report.outputs if isinstance(output, Failure)]
        assert not [message for message in failures if kind != "oracle" or not message.endswith("it needs Spark")]
        return [each.sql for each in report.statements if each.place == str(reader.database)], sent

    return statements


@pytest.mark.parametrize("kind", CATALOGUES)
def test_all_that_is_sent_for_the_table_of_cases_parses(explain, kind):
    queries = [
        *expression_queries(EXPRESSIONS.keys() - DECLINED).values(),
        *filter_queries(FILTERS.keys() - DECLINED).values(),
        *(sql for sql, is_declined in QUERIES.items() if not is_declined),
    ]
    reading, before = explain(kind, *queries)
    assert len(reading) > len(EXPRESSIONS)
    for sql in reading + [sql for sql in before if sql.startswith("SELECT")]:
        assert isinstance(sqlglot.parse_one(sql, sqlglot_name(kind)), sqlglot.exp.Query), sql


@pytest.mark.parametrize("kind, name", [("starrocks", "StarRocks"), ("doris", "Doris")])
def test_a_warehouse_that_is_registered_as_mysql_is_found_out(kind, name):
    sent = []
    source = Source(Database.from_url("jdbc:mysql://db/a"), lambda *_: Recorded(kind, sent), datetime.now(UTC))
    assert source.dialect.name == name
    assert "SET time_zone = '+00:00', sql_select_limit = 9223372036854775807" in sent


def test_starrocks_is_told_not_to_count_from_sketches(explain, monkeypatch):
    monkeypatch.setitem(CATALOGUES["starrocks"], "_by_hll_bitmap'", [("enable_count_distinct_rewrite", "true")])
    _, before = explain("starrocks", "SELECT count(DISTINCT i) FROM t")
    (settings,) = {sql for sql in before if sql.startswith("SET")}
    assert settings.endswith(", enable_count_distinct_rewrite_by_hll_bitmap = false")


@pytest.mark.parametrize(
    "kind, name, value, correction",
    [
        ("starrocks", "sql_dialect", "trino", ", sql_dialect = 'starrocks'"),
        ("starrocks", "sql_dialect", "StarRocks", ""),
        ("doris", "skip_bad_tablet", "true", ", skip_bad_tablet = false"),
        ("doris", "default_order_by_limit", "65535", ", default_order_by_limit = -1"),
        ("doris", "sql_mode", "PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES", ", sql_mode = 'PIPES_AS_CONCAT'"),
        ("doris", "sql_mode", "PIPES_AS_CONCAT", ""),
    ],
)
def test_a_setting_that_would_change_answers_is_corrected(explain, monkeypatch, kind, name, value, correction):
    monkeypatch.setitem(CATALOGUES[kind], f"LIKE '{name}'", [(name, value)])
    _, before = explain(kind, "SELECT count(*) FROM t")
    assert f"SET time_zone = 'Asia/Shanghai', sql_select_limit = {2**63 - 1}{correction}" in before


@pytest.mark.parametrize("has_estimates", [0, 1])
def test_oracle_is_told_not_to_estimate(explain, monkeypatch, has_estimates):
    monkeypatch.setitem(CATALOGUES["oracle"], "nls_database_parameters", [("AL32UTF8", has_estimates)])
    _, before = explain("oracle", "SELECT count(*) FROM t")
    (session,) = {sql for sql in before if sql.startswith("ALTER SESSION")}
    assert "QUERY_REWRITE_INTEGRITY = ENFORCED" in session
    assert session.count("APPROX_FOR_COUNT_DISTINCT = FALSE") == has_estimates


@pytest.mark.parametrize("sizes, is_summed_there", [((18, 0), True), ((30, 20), False)])
def test_a_decimal_that_doris_describes_without_sizes_is_a_number(explain, monkeypatch, sizes, is_summed_there):
    monkeypatch.setitem(CATALOGUES["doris"], "DESC", [("m", "DECIMAL")])
    monkeypatch.setitem(CATALOGUES["doris"], "numeric_precision", [sizes])
    (statement,), _ = explain("doris", "SELECT sum(m) FROM t")
    assert ("SUM(`m`)" in statement) == is_summed_there


@pytest.mark.parametrize(
    "column, query, expected",
    [
        (("CLOB", None, None, None), "count(*) FROM t WHERE c IS NULL", 'CASE WHEN LENGTH("c") > 0 THEN "c" END'),
        (("NVARCHAR2", None, None, None), "count(coalesce(c, 'x')) FROM t", 'SELECT "c" AS "c0" FROM'),
        (("TIMESTAMP(9)", None, 9, None), "max(c) FROM t", 'MAX(TO_TIMESTAMP(SUBSTR(TO_CHAR("c", '),
        (
            ("TIMESTAMP(9) WITH TIME ZONE", None, 9, None),
            "max(c) FROM t",
            "MAX(FROM_TZ(TO_TIMESTAMP(SUBSTR(",
        ),
    ],
)
def test_oracles_own_types(explain, monkeypatch, column, query, expected):
    monkeypatch.setitem(CATALOGUES["oracle"], "data_precision", [("c", *column)])
    (statement,), _ = explain("oracle", f"SELECT {query}")
    assert expected in statement


EMPTY = "SELECT count(*) FROM t WHERE s IS NULL OR s = ''"
FIRST = "SELECT id FROM t WHERE s = 'abc' LIMIT 3"
TOTALS = "SELECT sum(i), max(ts) FROM t WHERE ts >= '2024-03-01' AND length(s) > 3"
PATTERN = r"SELECT k, count(*) FROM t WHERE s RLIKE '^a\\d' GROUP BY k"
MISSING = "SELECT count(*) FROM t a LEFT ANTI JOIN t b ON a.s = b.n"
# A query, and a part of the one statement that reads its rows.
CASES = [
    ("starrocks", EMPTY, "COUNT(*) AS `count` FROM `shop`.`t` WHERE ((`s` IS NULL) OR (`s` = ''))"),
    ("starrocks", TOTALS, "WHERE (`ts` >= CAST('2024-03-01 00:00:00' AS DATETIME)) AND (CHAR_LENGTH(`s`) > 3)"),
    ("starrocks", PATTERN, r"WHERE (`s` REGEXP '\\Aa[0-9]') GROUP BY `k`"),
    ("starrocks", MISSING, "FROM `shop`.`t`) l LEFT ANTI JOIN (SELECT `n` AS"),
    ("doris", TOTALS, "(`ts` >= CAST('2024-03-01 00:00:00' AS DATETIME(6)))"),
    ("doris", MISSING, "LEFT ANTI JOIN"),
    ("oracle", EMPTY, 'FROM "SHOP"."T" WHERE (("s" IS NULL) OR (LENGTH("s") = 0))'),
    ("oracle", FIRST, """("s" = 'abc') FETCH FIRST 3 ROWS ONLY"""),
    ("oracle", TOTALS, """WHERE ("ts" >= TIMESTAMP '2024-03-01 00:00:00') AND (LENGTH("s") > 3)"""),
    ("oracle", "SELECT k, count(*) FROM t GROUP BY k", 'FROM "SHOP"."T" GROUP BY "k"'),
    ("oracle", "SELECT count(coalesce(i)) FROM t", 'COUNT("i")'),
    ("sqlserver", EMPTY, "COUNT_BIG(*)"),
    ("sqlserver", FIRST, "SELECT TOP 3 [id] AS [c0] FROM [dbo].[t] WHERE ([s] = N'abc') AND (CAST("),
    ("sqlserver", FIRST, "+ N'.' AS VARBINARY(MAX)) = CAST(N'abc' + N'.' AS VARBINARY(MAX))"),
    ("sqlserver", TOTALS, "SUM(CAST([i] AS BIGINT))"),
    ("sqlserver", "SELECT sum(CAST(i AS DECIMAL(20,0))) FROM t", "SUM(CAST([i] AS DECIMAL(20, 0)))"),
    ("sqlserver", TOTALS, "WHERE ([ts] >= CAST('2024-02-29 23:59:59' AS DATETIME2(6)))"),
    ("kylin", "SELECT sum(m) FROM t WHERE d = '2024-03-01'", """SUM("m") AS "sum" FROM "T" WHERE ("d" = DATE '2024"""),
    ("kylin", "SELECT count(*) FROM t WHERE s = '20240301'", 'COUNT(*) AS "count" FROM "T" WHERE'),
]
# What would mean something else there, so that the database sends only the column.
LEFT_TO_THE_ENGINE = [
    ("starrocks", "count(*) FROM t WHERE s LIKE 'a_c'", "SELECT `s` AS `c0` FROM `shop`.`t`"),
    ("starrocks", "count(*) FROM t WHERE f + 0.1 > 4.1", "SELECT `f` AS `c0` FROM `shop`.`t`"),
    ("doris", "count(*) FROM t WHERE f < 1e-40", "SELECT `f` AS `c0` FROM `shop`.`t`"),
    ("oracle", "count(*) FROM t WHERE trim(s) = ''", 'SELECT "s" AS "c0" FROM "SHOP"."T"'),
    ("sqlserver", "max(s) FROM t", "SELECT CAST([s] AS NVARCHAR(MAX)) AS [c0] FROM [dbo].[t]"),
    ("kylin", "count(DISTINCT i) FROM t", 'SELECT "i" AS "c0" FROM "T"'),
]


@pytest.mark.parametrize("kind, query, expected", CASES)
def test_the_statement(explain, kind, query, expected):
    (statement,), _ = explain(kind, query)
    assert expected in statement


@pytest.mark.parametrize("kind, query, expected", LEFT_TO_THE_ENGINE)
def test_what_is_declined(explain, kind, query, expected):
    assert explain(kind, f"SELECT {query}")[0] == [expected]
