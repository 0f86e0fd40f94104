"""A sharded table gives the answers of one table with all the rows."""

import pytest

from dq_application.job.model import HiveReader, JdbcReader, ReportWriter
from tests.dq_application.dialects.differential import COLUMNS, ROWS, differences, product_rows
from tests.support.jobs import answer, run_job

QUERIES = [
    "SELECT * FROM t",
    "SELECT count(*), count(s), sum(i), avg(m), min(s), max(w), min(d), max(ts), max(m), sum(m) FROM t WHERE id > 3",
    "SELECT count(*), sum(i), min(s) FROM t WHERE id < 0",
    "SELECT count(DISTINCT s), stddev(k) FROM t",
    "SELECT s, count(*), max(b) FROM t GROUP BY s",
    "SELECT k, d, count(*), sum(m) FROM t WHERE s <> 'abc' GROUP BY k, d",
    "SELECT m, i > 0, count(*) FROM t GROUP BY 1, 2",
    "SELECT upper(s), count(*) FROM t GROUP BY 1",
    "SELECT count(*) FROM (SELECT s FROM t GROUP BY s HAVING count(*) > 1)",
    "SELECT a.id, b.id FROM t a JOIN t b ON a.s = b.s AND a.id < b.id",
    "SELECT count(*) FROM (SELECT id FROM t WHERE k = 1 LIMIT 4)",
    "SELECT id FROM t ORDER BY id DESC LIMIT 3",
]


@pytest.mark.parametrize("place", ["mariadb", "postgres", "sqlite"])
def test_same_answers_as_one_table(place, request):
    database = request.getfixturevalue(place)
    database.create("whole", COLUMNS, ROWS)
    for number in range(3):
        database.create(f"t_{number}", COLUMNS, ROWS[number::3])
    for queries in ({sql: sql for sql in QUERIES}, *({sql: sql} for sql in QUERIES[1:8])):  # shared scans, and not
        whole, sharded = (
            product_rows(JdbcReader("t", database.database, name, "id <> 7"), queries) for name in ("whole", "t_{0..2}")
        )
        assert not (found := differences(sharded, whole)), found


def test_each_shard_counts_its_own_rows(mariadb, engine):
    for number in range(3):
        mariadb.create(f"t_{number}", "id INT PRIMARY KEY", [(1,), (number + 2,)])
    reader = JdbcReader("t", mariadb.database, "t_{0..2}")
    report = run_job([reader], [ReportWriter("SELECT count(*), max(id) FROM t WHERE id > 1")], engine)
    (statement,) = report.statements
    assert report.outputs[0].values == ((3, 4),)
    assert statement.sql.count("COUNT(*)") == statement.sql.count("> 1") == 3
    assert answer(reader, "SELECT id, count(*) FROM t GROUP BY id HAVING count(*) > 1", engine) == [(1, 3)]


@pytest.mark.parametrize(
    "columns, complaint",
    [
        (None, "has no table t_1"),
        ("id INT", "the shard t_1 has other columns than t_0: column 2 is absent, and not k int"),
        ("k INT, id INT", "the shard t_1 has other columns than t_0: column 1 is k int"),
        ("id INT, k VARCHAR(5)", "column 2 is k varchar(5), and not k int"),
    ],
)
def test_a_missing_or_odd_shard_is_named(mariadb, columns, complaint):
    mariadb.create("t_0", "id INT, k INT")
    if columns:
        mariadb.create("t_1", columns)
    assert complaint in answer(JdbcReader("t", mariadb.database, "t_{0..1}"), "SELECT count(*) FROM t")


def test_shards_in_the_metastore(spark):
    spark.sql("CREATE DATABASE sharded")
    for number, columns in enumerate(["id", "id", "id", "id AS other"]):
        spark.sql(f"CREATE VIEW sharded.shard_{number} AS SELECT {columns} FROM range({number + 1})")

    def count(table, sql=""):
        return answer(HiveReader("t", "sharded", table, sql), "SELECT count(*) FROM t", "spark")

    assert count("shard_{0..2}") == [(6,)]
    assert count("shard_{0..2}", "SELECT * FROM dq_shards WHERE id > 0") == [(3,)]
    assert "the shard sharded.shard_3 has other columns" in count("shard_{0..3}")
    assert "shard_4" in count("shard_{0,4}")
