"""How much work a plan asks of a database, counted in statements."""

import pytest

from dq_application.application import DataQualityApplication
from dq_application.job.model import FileWriter, JdbcReader, Job, ReportWriter, Transformer

COLUMNS = "id BIGINT PRIMARY KEY, code VARCHAR(8) NOT NULL, note VARCHAR(8), v INT"


@pytest.fixture
def sent(server):
    """The SQL that the database would get for some queries, and for some that are written to files."""
    server.create("t", COLUMNS)

    def explain(*queries, files=(), limit=None):
        views = tuple(Transformer(f"rows_{number}", sql) for number, sql in enumerate(files))
        exports = (FileWriter(f"/nowhere/{view.output_table}", view.output_table, limit=limit) for view in views)
        job = Job("test", (JdbcReader("t", server.database, "t"),), views, (*map(ReportWriter, queries), *exports))
        report = DataQualityApplication(job, "embedded").explain()
        assert not any(report.outputs)
        return [statement.sql for statement in report.statements if statement.place == str(server.database)]

    return explain


def test_totals_share_one_scan(sent):
    (sql,) = sent("SELECT count(*) FROM t", "SELECT max(v) FROM t", "SELECT count(*) FROM t WHERE v < 0")
    assert "MAX(" in sql and "COUNT(" in sql


def test_the_commonest_values_are_not_grouped_in_the_database(sent):
    (sql,) = sent("SELECT note, count(*) FROM t GROUP BY note ORDER BY 2 DESC LIMIT 5")
    assert "GROUP BY" not in sql


def test_unrelated_filters_keep_their_own_scans(sent):
    first, second = sent("SELECT count(*) FROM t WHERE id = 1", "SELECT count(*) FROM t WHERE id = 2")
    assert "WHERE" in first and "WHERE" in second


@pytest.mark.parametrize(
    "query",
    [
        "SELECT count(*) FROM t WHERE code IS NULL",
        "SELECT count(*) FROM (SELECT id FROM t GROUP BY id HAVING count(*) > 1) repeated",
    ],
)
def test_the_catalogue_answers_what_it_enforces(sent, query):
    assert sent(query) == []


def test_a_search_for_repeats_fetches_only_its_key(sent):
    (sql,) = sent("SELECT count(*) FROM (SELECT note FROM t GROUP BY note HAVING count(*) > 1) repeated")
    assert "note" in sql and "code" not in sql and "GROUP BY" not in sql


@pytest.mark.parametrize(("other", "groups_there"), [("max(v)", True), ("count(DISTINCT v)", False)])
def test_a_small_tables_repeats_are_counted_there_if_that_spares_the_engine(sent, server, other, groups_there):
    server.execute("INSERT INTO t VALUES (1, 'a', 'x', 1), (2, 'b', 'x', 2)")
    server.execute("ANALYZE TABLE t" if server.kind == "mysql" else "ANALYZE t")

    statements = sent(
        "SELECT count(*) FROM (SELECT note FROM t GROUP BY note HAVING count(*) > 1) r", f"SELECT {other} FROM t"
    )

    assert any("GROUP BY" in sql for sql in statements) == groups_there


def test_a_query_of_unknown_size_is_not_taken_for_a_small_table(postgres):
    reader = JdbcReader("t", postgres.database, sql="SELECT n AS k FROM generate_series(1, 100000) AS n")
    repeats = ReportWriter("SELECT count(*) FROM (SELECT k FROM t GROUP BY k HAVING count(*) > 1) r")

    statements = DataQualityApplication(Job("test", (reader,), (), (repeats,)), "embedded").explain().statements

    assert [s.sql for s in statements if "generate_series" in s.sql and "GROUP BY" in s.sql] == []


def test_bad_rows_and_their_counts_take_one_scan(sent):
    bad = ["SELECT * FROM t WHERE v < 0", "SELECT * FROM t WHERE note IS NULL"]
    (sql,) = sent(*(f"SELECT count(*) FROM ({rows}) bad" for rows in bad), files=bad)
    assert " OR " in sql and "COUNT(" not in sql


@pytest.mark.parametrize("key", ["v", "double(v)"])
def test_numbers_matched_as_text_stay_numbers(sqlite, key):
    sqlite.create("t", COLUMNS)
    keys = f"(SELECT {key} AS k FROM t)"
    sql = f"SELECT count(*) FROM {keys} a LEFT JOIN {keys} b ON coalesce(a.k, '') = coalesce(b.k, '') WHERE b.k IS NULL"
    job = Job("test", (JdbcReader("t", sqlite.database, "t"),), (), (ReportWriter(sql),))

    *_, join = DataQualityApplication(job, "embedded").explain().statements

    assert "IS NOT DISTINCT FROM" in join.sql and "VARCHAR" not in join.sql


def test_a_sample_stops_at_its_limit(sent):
    statements = sent("SELECT count(*) FROM t WHERE v < 0", files=["SELECT * FROM t WHERE v < 0"], limit=7)
    assert sorted(("COUNT(" in sql, "LIMIT 7" in sql) for sql in statements) == [(False, True), (True, False)]
