"""`python -m dq_application JOB`: runs a job alone, with the exit statuses of DolphinScheduler's own application."""

from __future__ import annotations

import argparse
import sys
import traceback
from collections.abc import Callable
from typing import NoReturn

from dq_application.application import ENGINES, DataQualityApplication
from dq_application.errors import InvalidJobError
from dq_application.exchange import read_text, write_text
from dq_application.job.document import parse_job
from dq_application.job.report import Report
from dq_application.job.report_file import report_text
from dq_application.signals import interrupt_on_signals
from dq_application.startup import tune_process

FAILED, WRONG_ARGUMENT = 1, 255


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        # A job that the shell split into words would be printed with its passwords.
        message = "give the job as one argument" if message.startswith("unrecognized") else message
        self.exit(WRONG_ARGUMENT, f"{self.format_usage()}dq: {message}\n")


def main(arguments: list[str], default_engine: str = "auto") -> int:
    parser = _Parser(prog="python -m dq_application", description="Run a job of readers, transformers and writers.")
    parser.add_argument("job", metavar="JOB", help="the job's JSON, or the path of a file that holds it")
    parser.add_argument("--engine", choices=ENGINES, default=default_engine)
    parser.add_argument("--jars", metavar="PATH", action="append", default=[], help="JDBC drivers, for Spark")
    parser.add_argument("--report", metavar="PATH", help="write the outcome there as JSON, and insert nothing")
    parser.add_argument("--explain", action="store_true", help="with --report: plan the job without running it")
    options = parser.parse_args(arguments)
    if options.explain and not options.report:
        parser.error("--explain needs --report")
    try:
        job = parse_job(options.job if "{" in options.job else read_text(options.job))
    except InvalidJobError as error:
        return _complain(str(error), WRONG_ARGUMENT)
    application = DataQualityApplication(job, options.engine, options.jars, deliver_tables=bool(options.report))
    if options.report:
        return _report_to(options.report, application.explain if options.explain else application.run)
    try:
        report = application.run()
    except InvalidJobError as error:
        return _complain(str(error), FAILED)
    except Exception as error:
        return _crashed(error)
    print(f"dq: engine {report.engine}: {report.reason}", file=sys.stderr)
    for line in (*report.notes(), *report.folders_written):
        print(f"dq: {line}", file=sys.stderr)
    return _complain(report.complaint, FAILED) if report.complaint else 0


def _report_to(location: str, work: Callable[[], Report]) -> int:
    try:
        text = report_text(work())
    except InvalidJobError as error:
        text = report_text(error)
    except Exception as error:
        return _crashed(error)
    write_text(location, text)
    return 0


def _crashed(error: Exception) -> int:
    """Its text could quote a row or a secret."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    return _complain(f"crashed with {type(error).__name__} at {place.filename}:{place.lineno}", FAILED)


def _complain(message: str, status: int) -> int:
    print(f"dq: {message}", file=sys.stderr)
    return status


def run_as_process(default_engine: str = "auto") -> NoReturn:
    tune_process()
    signals = interrupt_on_signals()
    try:
        sys.exit(main(sys.argv[1:], default_engine))
    finally:
        if signals:  # a library may have turned the interruption into an error of its own
            sys.exit(_complain("interrupted", signals[0]))


if __name__ == "__main__":
    run_as_process()
