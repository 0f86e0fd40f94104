"""The rows that are being profiled. Queries on them travel as a job, just as a suite's checks do."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from sqlglot import exp

from dq_application.errors import InvalidJobError
from dq_application.job.database import Database
from dq_application.job.model import Job, Reader, ReportWriter
from dq_application.job.report import Failure, Rows
from dq_task.check import CheckFile, Table
from dq_task.compiler.sources import Sources
from dq_task.compiler.views import Views, select, spark_sql
from dq_task.configuration.config import Config
from dq_task.configuration.limits import job_settings
from dq_task.errors import InputError, UnreadableError
from dq_task.inputs import read_checks
from dq_task.launchers.routing import Route
from dq_task.runner.preparation import Progress

Question = Callable[[str], exp.Expr]
"""Makes a query, given the name of the view that holds the rows."""


@dataclass(frozen=True)
class Subject:
    """`table` and `filter` are as a suite has them, with their placeholders."""

    config: Config
    time: datetime
    datasource: str
    table: str
    filter: str = ""
    sensitive: tuple[str, ...] = ()
    engine: str = "auto"
    progress: Progress | None = None

    def where(self, filter: str, time: datetime) -> Subject:
        return replace(self, filter=filter, time=time)

    @property
    def filled(self) -> Table:
        return self._file.checks[0].table

    @property
    def database(self) -> Database | None:
        place = self.config.datasource(self.datasource)
        return place if isinstance(place, Database) else None

    @property
    def reader(self) -> Reader:
        return self._views()[0].readers[0]

    def is_sensitive(self, column: str) -> bool:
        return column.lower() in self.config.sensitive_columns(self.filled)

    def column_types(self) -> dict[str, str]:
        (listing,) = self._outputs([lambda view: select(exp.Star(), source=view)], columns_only=True)
        return {str(column["name"]): str(column["type"]) for column in answered(listing).as_dicts()}

    def ask(self, question: Question) -> Rows:
        return answered(self._outputs([question])[0])

    def ask_together(self, questions: Sequence[Question]) -> list[Rows | Failure]:
        """They share scans, and yet each fails by itself."""
        return self._outputs(questions) if questions else []

    @cached_property
    def _file(self) -> CheckFile:
        keys = {"datasource": self.datasource, "table": self.table, "filter": self.filter, "sensitive": self.sensitive}
        suite = {**keys, "name": "profile", "checks": [{"rule": "row_count", "fail_when": "actual < 0"}]}
        try:
            return read_checks(suite, self.config, self.time, {})
        except InputError as error:
            raise InputError(str(error).removeprefix("input: ")) from None

    def _views(self) -> tuple[Views, str]:
        views = Views()
        try:
            return views, Sources(self.config, views).filtered_view(self.filled, self._file.checks[0])
        except ValueError as error:
            raise InputError(str(error)) from None

    def _outputs(self, questions: Sequence[Question], columns_only: bool = False) -> list[Rows | Failure]:
        (views, view), config = self._views(), self.config
        writers = tuple(ReportWriter(spark_sql(question(view)), "profile", columns_only) for question in questions)
        settings = job_settings(config, self.time, self._file.datasources_used)
        job = Job("profile", tuple(views.readers), tuple(views.transformers), writers, settings)
        folder = f"{config.error_rows}/profile-{os.urandom(8).hex()}"
        try:
            report = Route(job, config, folder, self._file.datasources_used, progress=self.progress).report(self.engine)
        except InvalidJobError as error:
            raise InputError(str(error)) from None
        return [output for output in report.outputs if isinstance(output, Rows | Failure)]


def answered(output: Rows | Failure) -> Rows:
    if isinstance(output, Failure):
        raise UnreadableError(output.message)
    return output
