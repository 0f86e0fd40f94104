"""A random Spark SQL expression has Spark's value in every row and in every place, or is declined."""

import re
from datetime import date
from decimal import Decimal
from itertools import batched

import pytest

from dq_application.binder.functions import FUNCTIONS
from dq_application.job.model import FileReader
from tests.dq_application.dialects import differential
from tests.dq_application.dialects.differential import DECLINED, differences, expression_queries, product_rows
from tests.properties.seeds import case_count, seeded
from tests.properties.spark_expressions import CALLS, CHOOSING, NESTED_COLUMNS, expressions

# Spark's optimizer changes these on a stored table, though not on the VALUES that the other tests ask it about.
OPTIMIZED = ["floor(float(b))", "CAST(i AS FLOAT) / 3", "lower(upper(s))", "upper(lower(s))"]
EXPRESSIONS = [*OPTIMIZED, *expressions(seeded("expressions"), case_count(150))]
# PySpark would turn timestamps into this machine's zone, refuse late dates and pad small decimals.
FROM_TEXT = {
    "timestamp": str,
    "decimal": Decimal,
    "date": lambda text: text if "+" in text else date.fromisoformat(text),
}


def spark_values(session, cases, table="t"):
    values = {}
    for batch in batched(cases, 100, strict=False):
        frame = session.sql(f"SELECT id, {', '.join(f'{sql} AS c{n}' for n, sql in enumerate(batch))} FROM {table}")
        readers = [FROM_TEXT.get(kind.partition("(")[0]) for _, kind in frame.dtypes[1:]]
        rows = frame.selectExpr("id", *(f"string(c{n})" if read else f"c{n}" for n, read in enumerate(readers)))
        ids, *columns = zip(*rows.collect(), strict=True)
        for sql, read, column in zip(batch, readers, columns, strict=True):
            values[sql] = list(zip(ids, (read(each) if read and each else each for each in column), strict=True))
    return values


def assert_alike(found, expected):
    """A time after the year 9999 can be compared or written as text, but is an error as a result."""
    too_late = {sql for sql, rows in found.items() if re.match("a result is not a valid", str(rows))}
    assert all(any(str(value).startswith("+") for _, value in expected[sql]) for sql in too_late)
    declined = {sql for sql, rows in found.items() if rows == DECLINED}
    assert not (lines := differences({sql: found[sql] for sql in found.keys() - too_late}, expected, declined)), lines
    assert len(declined) < len(found) / 10


@pytest.fixture(scope="module")
def session(spark):
    session = differential.spark_with_table(spark)
    session.table("t").localCheckpoint().createOrReplaceTempView("t")  # or each query would analyse its values anew
    return session


@pytest.fixture(scope="module")
def expected(session):
    return spark_values(session, EXPRESSIONS)


@pytest.mark.parametrize("place", ["parquet", "mariadb", "postgres"])
def test_expressions(request, place, expected):
    with differential.table_in(place, request) as reader:
        assert_alike(product_rows(reader, expression_queries(EXPRESSIONS)), expected)


def test_nested_values(session, tmp_path):
    cases, folder = expressions(seeded("nested"), case_count(60), with_nested=True), str(tmp_path / "t")
    session.sql(f"SELECT *, {NESTED_COLUMNS} FROM t").write.parquet(folder)
    found = product_rows(FileReader("t", folder, "parquet"), expression_queries(cases))
    assert_alike(found, spark_values(session, cases, f"parquet.`{folder}`"))


def test_every_allowed_function_is_generated():
    called = set(re.findall(r"(\w+)\(", " ".join([CHOOSING, *CALLS.values()])))
    assert FUNCTIONS.keys() - called == {"current_date", "curdate", "current_timestamp", "now"}
