"""A random Java regex matches what it does in Spark, or is declined; one that Java refuses is refused."""

import json

import pytest

from dq_application.job.model import FileReader, JdbcReader
from tests.dq_application.dialects.differential import DECLINED, differences, product_rows
from tests.properties.java_regexes import TEXTS, regexes
from tests.properties.seeds import case_count, seeded
from tests.support.files import ScratchFolder
from tests.support.spark_sql import spark_text

REGEXES = regexes(seeded("regexes"), case_count(150))
TABLE = ("t", "id INT, s VARCHAR(8)", list(enumerate(TEXTS)))


def uses(regex):
    """Spark cuts an emoji in two at an empty match."""
    replaced = f"if(contains(s, '😀'), '', regexp_replace(s, {regex}, '<$0>'))"
    return f"s RLIKE {regex}, regexp_extract(s, {regex}, 0), {replaced}"


@pytest.fixture(scope="module")
def expected(spark):
    """For each regex that Java accepts, a text's id and then the values of `uses`."""
    session = spark.newSession()
    session.conf.set("spark.sql.variable.substitute", "false")
    texts, patterns = (f"array({', '.join(map(spark_text, values))})" for values in (TEXTS, REGEXES))
    answers = session.sql(
        f"SELECT p, to_json(transform({texts}, (s, id) -> struct(id, {uses('p')}))) FROM explode({patterns}) AS v(p) "
        "WHERE try_reflect('java.util.regex.Pattern', 'compile', p) IS NOT NULL"
    )
    return {regex: [tuple(row.values()) for row in json.loads(rows)] for regex, rows in answers.collect()}


def assert_alike(found, expected):
    declined = {regex for regex, rows in found.items() if rows == DECLINED}
    valid = {regex: rows for regex, rows in found.items() if regex in expected}
    assert not (lines := differences(valid, expected, declined)), lines
    invalid = found.keys() - expected.keys() - declined
    assert not [regex for regex in invalid if "is not a valid regular expression" not in found[regex]]
    assert len(declined) < len(found) / 2


def test_in_the_embedded_engine(tmp_path, expected):
    ScratchFolder(tmp_path / "lake", "parquet").create(*TABLE)
    queries = {regex: f"SELECT id, {uses(spark_text(regex))} FROM t" for regex in REGEXES}
    assert_alike(product_rows(FileReader("t", str(tmp_path / "lake" / "t"), "parquet"), queries), expected)


def test_in_a_database(server, expected):
    server.create(*TABLE)
    queries = {regex: f"SELECT id FROM t WHERE s RLIKE {spark_text(regex)}" for regex in REGEXES}
    kept = {regex: [(id_,) for id_, matches, *_ in rows if matches] for regex, rows in expected.items()}
    assert_alike(product_rows(JdbcReader("t", server.database, "t"), queries), kept)
