"""A job's own Python functions."""

import sys
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet
import pytest

from dq_application.application import DataQualityApplication
from dq_application.errors import InvalidJobError
from dq_application.job.document import job_document, job_from
from dq_application.job.model import TIME_ZONE_SETTING, FileReader, Function, JdbcReader, Job, ReportWriter
from dq_application.job.report import Failure

MODULE = """
from datetime import date, datetime, timedelta
from decimal import Decimal

def tagged(text: str, times: int = 1) -> str: return text + "!" * times
def is_blank(text: str | None) -> bool: return not text
def half(amount: Decimal) -> Decimal: return amount / 2
def third(amount: float) -> float: return amount / 3
def day_of(time: datetime) -> date: return time.date()
def later(time: datetime) -> datetime: return time + timedelta(hours=1)
def parsed(text: str) -> int: return int(text)
def lying(text: str) -> int: return text
def untyped(text): return text
"""


@pytest.fixture
def job_of(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "own_udfs.py").write_text(MODULE)
    pyarrow.parquet.write_table(pa.table({"id": [1, 2], "s": ["private", None]}), file := tmp_path / "t.parquet")

    def job(names, *queries, reader=None):
        functions = tuple(Function(name, f"own_udfs:{name}", str(tmp_path)) for name in names.split())
        readers, writers = (reader or FileReader("t", str(file)),), tuple(map(ReportWriter, queries))
        return Job("test", readers, (), writers, {TIME_ZONE_SETTING: "Asia/Shanghai"}, functions)

    return job


def answers(job, engine="embedded"):
    outputs = DataQualityApplication(job, engine, deliver_tables=True).run().outputs
    return [output.message if isinstance(output, Failure) else list(output.values) for output in outputs]


def test_types_nulls_and_faults(job_of, engine):
    job = job_of(
        "tagged is_blank half third day_of later parsed lying",
        "SELECT tagged(s), TAGGED(id, '2'), is_blank(s), half(id), third(id * 3) FROM t ORDER BY id",
        "SELECT day_of('2024-03-01 01:00:00'), string(later('2024-03-01 23:30:00')) FROM t WHERE id = 1",
        "SELECT parsed(s) FROM t",
        "SELECT lying(s) FROM t",
    )
    assert answers(job, engine) == [
        [("private!", "1!!", False, Decimal("0.5"), 1.0), (None, "2!!", True, Decimal(1), 2.0)],
        [(date(2024, 3, 1), "2024-03-02 00:30:00")],
        "the function parsed raised ValueError at own_udfs.py:11",
        "the function lying should give int, but gave str",
    ]


@pytest.mark.usefixtures("spark")
def test_in_sql_that_only_spark_runs(job_of):
    job = job_of("tagged", "SELECT tagged(soundex(s)) FROM t WHERE id = 1")
    assert answers(job, "auto") == [[("P613!",)]]


def test_a_database_is_never_sent_one(job_of, sqlite):
    sqlite.create("t", "s TEXT", [("a",), ("",), (None,)])
    job = job_of("is_blank", "SELECT count(*) FROM t WHERE is_blank(s)", reader=JdbcReader("t", sqlite.database, "t"))
    assert answers(job) == [[(2,)]]


@pytest.mark.parametrize(
    "name, arguments, complaint",
    [
        ("untyped", "s", "must annotate its parameter text"),
        ("absent", "s", "must be importable wherever the job runs"),
        ("tagged", "", "cannot take 0 arguments"),
    ],
)
def test_what_cannot_be_called(job_of, name, arguments, complaint):
    assert complaint in answers(job_of(name, f"SELECT {name}({arguments}) FROM t"))[0]


def test_sparks_own_names_are_refused(job_of):
    with pytest.raises(InvalidJobError, match="one of Spark's own"):
        answers(job_of("upper", "SELECT upper(s) FROM t"))


def test_the_document_carries_them(job_of):
    job = job_of("tagged", "SELECT tagged(s) FROM t")
    assert job_from(job_document(job)) == job
