"""A stored value that its column's type cannot hold is an error that names the column."""

from dq_application.job.model import JdbcReader, ReportWriter
from tests.support.jobs import answer, run_job


def test_the_complaint_is_one_line_in_the_plan_and_in_the_failure(postgres, engine):
    postgres.create("t", "m NUMERIC(10,2)", [("NaN",)])
    report = run_job([JdbcReader("t", postgres.database, "t")], [ReportWriter("SELECT m / 3 FROM t")], engine)
    assert report.outputs[0].message == (
        "the column m holds NaN or another value that is not a valid decimal(10,2); "
        "repair such rows, or leave them out with a filter"
    )
    assert "not a valid decimal(10,2)'" in report.statements[-1].sql


def test_a_filter_keeps_nan_from_the_engine(postgres):
    postgres.create("t", "m NUMERIC(10,2)", [("NaN",), (6,), (None,)])
    reader = JdbcReader("t", postgres.database, "t", where="m IS DISTINCT FROM 'NaN'")
    assert answer(reader, "SELECT count(*), max(m / 3) FROM t") == [(2, 2)]
