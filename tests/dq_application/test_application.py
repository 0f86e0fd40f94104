"""The choice of engine, and what makes a job invalid."""

from dataclasses import replace

import pytest

from dq_application import application
from dq_application.errors import InvalidJobError, without_values
from dq_application.job.kinds import KINDS
from dq_application.job.model import JdbcReader, ReportWriter
from tests.support.jobs import run_job

ONLY_SPARK = ReportWriter("SELECT count(*) FROM t WHERE id > 1 AND soundex(s) = 'R163'")
ANYWHERE = ReportWriter("SELECT count(*) FROM t")


@pytest.fixture
def reader(sqlite):
    sqlite.create("t", "id INT, s TEXT", [(1, "Robert"), (2, "Rupert"), (3, "Ann")])
    return JdbcReader("t", sqlite.database, "t")


def test_auto_takes_spark_only_for_what_needs_it(reader, spark):
    plain, needy = (run_job([reader], [writer], "auto") for writer in (ANYWHERE, ONLY_SPARK))

    assert (plain.engine, plain.outputs[0].values) == ("embedded", ((3,),))
    assert (needy.engine, needy.outputs[0].values) == ("spark", ((1,),))
    assert "soundex" in needy.reason
    assert any('"id" > 1' in statement.sql for statement in needy.statements)


def test_without_spark_the_other_writers_still_run(reader, monkeypatch):
    monkeypatch.setattr(application, "missing_for_spark", lambda: "there is no Java")

    report = run_job([reader], [ONLY_SPARK, ANYWHERE], "auto", deliver_tables=True)

    assert "soundex" in report.outputs[0].message
    assert report.outputs[1].values == ((3,),)
    assert "there is no Java" in report.reason


def test_a_missing_driver_is_named(reader, spark, monkeypatch):
    monkeypatch.setitem(KINDS, "sqlite", replace(KINDS["sqlite"], jdbc_drivers=("org.example.Driver",)))

    assert "org.example.Driver is missing" in run_job([reader], [ANYWHERE], "spark").outputs[0].message


def test_two_tables_cannot_share_a_view(reader):
    with pytest.raises(InvalidJobError, match="same output_table, t"):
        run_job([reader, JdbcReader("t", reader.database, "other")], [ANYWHERE])


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ('invalid input syntax for type integer: "ann smith"', "invalid input syntax for type integer: …"),
        ("Unknown column 'amuont' in 'WHERE'", "Unknown column 'amuont' in 'WHERE'"),
        ("Could not convert string 'o'brien' to INT32\nLINE 1: x", "Could not convert string … to INT32"),
        ('invalid input syntax for type integer: "(1,"a b",ann)"', "invalid input syntax for type integer: …"),
        ("Could not convert string 'the boys' club' to INT32", "Could not convert string … to INT32"),
        ("Incorrect value: 'ann' for column 'amuont'", "Incorrect value: … for column 'amuont'"),
        ("Table 't' doesn't exist", "Table 't' doesn't exist"),
        ("Overflow in addition (2147483647 + 1)", "Overflow in addition (… + 1)"),
    ],
)
def test_complaints_lose_only_what_came_from_rows(message, shown):
    assert without_values(message, "SELECT amuont + 1 FROM t") == shown
