"""Answers one call to the shim's spark-submit: runs its job here, or else has the real one do it."""

import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeGuard

from dq_application.application import DataQualityApplication
from dq_application.errors import ApplicationError, InvalidJobError
from dq_application.job.document import job_from, parse_document
from dq_application.job.model import Job, TableWriter, Writer
from dq_application.job.report import Failure, Report, Rows
from dq_application.job.results import accidental_pass, is_result_table, result_values
from dq_application.startup import untuned_environment
from dq_task.shim import unescaping
from dq_task.shim.errors import FailedError, LeftToSparkError
from dq_task.shim.folder import REAL_SUBMIT, real_home_of
from dq_task.shim.results import Document, refuse_shared_views, result_writer, stored_results
from dq_task.shim.submission import Submission, other_application

_FAILED, _WRONG_ARGUMENT = 1, 255


@dataclass(frozen=True)
class Call:
    shim: Path
    arguments: Sequence[str]
    """Those of spark-submit. The last is the job."""
    say: Callable[[str], None]

    def answer(self) -> int:
        """The exit status."""
        if reason := other_application(self.arguments):
            return self._hand_over(reason)
        try:
            received = parse_document(self.arguments[-1])
        except InvalidJobError as error:
            self.say(f"{error}. The shell may have changed a $, a backtick or a quote in it")
            return _WRONG_ARGUMENT
        is_escaped = unescaping.came_through_the_shell(self.arguments[-1])
        document = unescaping.with_braces_joined(received) if is_escaped else received
        if (writer := result_writer(document)) is None:
            return self._hand_over("the job writes no result for the scheduler")
        try:
            refuse_shared_views(document)
            try:
                job = self._job(document, is_escaped)
                if document != received:
                    self.say("joined the {{ or }} that the scheduler had split with a space")
                self._tell(job, _run(job))
            except LeftToSparkError as reason:
                return self._hand_over(str(reason)) or self._confirm(writer)
        except FailedError as error:
            self.say(str(error))
            return _FAILED
        return 0

    def _job(self, document: Document, is_escaped: bool) -> Job:
        submission = Submission.of(self.arguments[:-2], real_home_of(self.shim))
        try:
            job = job_from(document)
        except InvalidJobError as error:
            raise (LeftToSparkError if error.spark_may_succeed else FailedError)(str(error)) from None
        if is_escaped:
            if submission.has_remote_driver:
                unescaping.refuse_backslashes_meant_for_yarn(job)
            job = unescaping.with_pattern_as_typed(job)
        # A new result table would be one that the master does not read, and it passes a task that left no row.
        writers = tuple(replace(each, must_exist=True) if _writes_result(each) else each for each in job.writers)
        return replace(job, writers=writers, settings=submission.settings_for(job))

    def _tell(self, job: Job, report: Report) -> None:
        self.say("engine embedded: nothing here needs Spark")
        for line in report.folders_written:
            self.say(line)
        for writer, rows in zip(job.writers, report.outputs, strict=True):
            if _writes_result(writer) and isinstance(rows, Rows):
                self._tell_result(rows)

    def _tell_result(self, rows: Rows) -> None:
        actual, expected = result_values(rows)
        expected = "NULL (taken as 0)" if expected is None else expected
        self.say(f"recorded actual {actual} and expected {expected}; the scheduler gives the verdict")

    def _hand_over(self, reason: str) -> int:
        self.say(f"passing the call to the real spark-submit: {reason}")
        with subprocess.Popen([self.shim / REAL_SUBMIT, *self.arguments], env=untuned_environment()) as spark:
            try:
                status = spark.wait()
            except KeyboardInterrupt:
                spark.terminate()
                spark.wait()
                raise
        return status if status >= 0 else 128 - status

    def _confirm(self, writer: Document) -> int:
        """Spark has ended well. If the task fails now, the master deletes its rows."""
        try:
            rows = stored_results(writer)
        except ApplicationError as error:
            self.say(f"cannot tell whether Spark recorded one actual value: {error}")
            return 0
        if refusal := accidental_pass(rows):
            raise FailedError(refusal)
        self._tell_result(rows)
        return 0


def _writes_result(writer: Writer) -> TypeGuard[TableWriter]:
    return isinstance(writer, TableWriter) and is_result_table(writer.table)


def _run(job: Job) -> Report:
    try:
        report = DataQualityApplication(job, "embedded").run()
    except InvalidJobError as error:  # Spark's parser may know better
        raise LeftToSparkError(str(error)) from None
    failures = [output for output in report.outputs if isinstance(output, Failure)]
    if failures:
        is_open = all(failure.spark_may_succeed for failure in failures) and not report.folders_written
        raise (LeftToSparkError if is_open else FailedError)(report.complaint)
    return report
