"""Spark reads a large table in ranges of its key, and each row in exactly one."""

import pytest

from dq_application.engines.spark import jdbc as spark_jdbc
from dq_application.job.model import JdbcReader
from tests.support.jobs import answer

TOTALS = "SELECT count(DISTINCT v), sum(DISTINCT v), count(DISTINCT id) FROM t"


def ranges_read(statements):
    return sum("dq_range_key" in sql and "1=0" not in sql for sql in statements)


def test_a_large_table_is_split_by_its_key(spark, server, monkeypatch):
    monkeypatch.setattr(spark_jdbc, "ROWS_IN_A_RANGE", 25)
    keys = [-(2**63), *range(98), 2**63 - 1]
    server.create("t", "id BIGINT PRIMARY KEY, v INT", zip(keys, range(100), strict=True))
    server.execute("ANALYZE TABLE t" if server.kind == "mysql" else "ANALYZE t")

    with server.statements() as statements:
        assert answer(JdbcReader("t", server.database, "t"), TOTALS, "spark") == [(100, 4950, 100)]

    assert ranges_read(statements) == 3  # one for each connection


@pytest.mark.parametrize(("ids", "ranges", "totals"), [([None, 1, 5, 9], 3, (4, 6, 3)), ([None], 0, (1, 0, 0))])
def test_a_job_may_name_the_key(spark, mariadb, ids, ranges, totals):
    mariadb.create("t", "v INT, id INT", enumerate(ids))
    reader = JdbcReader("t", mariadb.database, "t", options=(("partitionColumn", "ID"), ("numPartitions", "3")))

    with mariadb.statements() as statements:
        assert answer(reader, TOTALS, "spark") == [totals]

    assert ranges_read(statements) == ranges
