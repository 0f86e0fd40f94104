"""Has each database look over the conditions that are in its own SQL, which only it can bind to columns."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from dq_application.application import DataQualityApplication
from dq_application.job.model import JdbcReader, Job, ReportWriter
from dq_application.job.report import Failure
from dq_task.check import Check
from dq_task.compiler.splicing import splice_filtered_table
from dq_task.compiler.views import Views, select, spark_sql
from dq_task.rules.trees import literal
from dq_task.rules.user_sql import SOURCE_MARK
from dq_task.runner.preparation import Attempt, job_of


def refused_conditions(attempt: Attempt, checks: Sequence[Check]) -> Iterator[tuple[Check, str]]:
    """The database is asked only for the columns of a query with the condition, which reads no row."""
    views = Views()
    probes = [
        (check, views.read("probe", reader))
        for check in checks
        for reader in _probes(job_of(check, attempt.file, attempt.config))
    ]
    if not probes:
        return
    writers = tuple(ReportWriter(spark_sql(select(exp.Star(), source=view)), columns_only=True) for _, view in probes)
    job = Job(attempt.file.name, tuple(views.readers), (), writers, attempt.compiled.job.settings)
    for (check, _), output in zip(probes, DataQualityApplication(job, "embedded").explain().outputs, strict=True):
        if isinstance(output, Failure):
            yield check, output.message


def _probes(job: Job) -> Iterator[JdbcReader]:
    query = select(literal(1).as_("one"), source=SOURCE_MARK).sql()
    for reader in job.readers:
        if isinstance(reader, JdbcReader) and reader.table:
            for condition in filter(None, [reader.where, *(sql for _, sql in reader.conditions)]):
                sql = splice_filtered_table(query, reader.database.kind, reader.table, condition)
                yield JdbcReader("", reader.database, sql=sql)
