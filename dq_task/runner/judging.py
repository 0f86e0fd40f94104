"""Turns a job's report into the checks' results, and writes the error rows that only a verdict can pick."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory

from dq_application.errors import ApplicationError
from dq_application.job.model import FileWriter
from dq_application.job.report import Report, Rows
from dq_application.sources.files.stores import store_for
from dq_application.sources.files.whole_folders import whole_folder
from dq_task.results import CheckResult, Outcome
from dq_task.runner.preparation import Attempt
from dq_task.runner.reach import reach_of_check
from dq_task.store.timed_store import TimedStore
from dq_task.verdict.decision import decide
from dq_task.verdict.measurement import read_measurement

_PART = "part-00000.csv"
_LEFT_OUT = "Holidays and excluded runs are no part of a baseline."


def judge_all(
    attempt: Attempt, report: Report, store: TimedStore, storage: Mapping[str, str]
) -> tuple[CheckResult, ...]:
    checks, time, limit = attempt.file.checks, attempt.time, attempt.error_row_limit
    results = []
    omissions = store.omissions(checks, attempt.config.entries.holidays)
    histories = store.history(checks, time, omissions)
    for check, writers, history in zip(checks, attempt.compiled.writers, histories, strict=True):
        check = replace(check, excuse=omissions.excuse(check, attempt.file.name, time))
        check = replace(check, notes=(*check.notes, *report.notes(writers.positions)))
        measured = read_measurement(check, report, writers, limit)
        result = decide(check, measured, time, history, str(attempt.config.store))
        if result.outcome is Outcome.NO_BASELINE and check.reads_history and omissions.of(check):
            result = replace(result, check=replace(result.check, notes=(*check.notes, _LEFT_OUT)))
        if result.findings and result.findings.values and limit != 0:
            result = _with_findings_written(result, result.findings, writers.folder, limit, storage)
        results.append(replace(result, areas=reach_of_check(check, attempt.config)))
    return tuple(results)


def _with_findings_written(
    result: CheckResult, findings: Rows, path: str, limit: int | None, storage: Mapping[str, str]
) -> CheckResult:
    rows = findings.values[:limit]
    try:
        with TemporaryDirectory(prefix="dq-") as scratch:
            part, store = Path(scratch, _PART), store_for(path, storage)
            part.write_text("".join(map(_record, (findings.columns, *rows))), encoding="utf-8", newline="")
            with whole_folder(store, FileWriter(path), Path(scratch)) as folder:
                store.move_in(part, f"{folder}/{_PART}")
    except (ApplicationError, OSError) as error:
        return CheckResult(result.check, Outcome.ERROR, f"{result.message}; {error}", statements=result.statements)
    return replace(
        result, error_rows=path, error_row_count=len(rows), error_rows_capped=len(rows) < len(findings.values)
    )


def _record(values: Iterable[object]) -> str:
    """The csv module cannot write NULL apart from empty text."""
    return ",".join(map(_field, values)) + "\n"


def _field(value: object) -> str:
    text = "" if value is None else f"{value:f}" if isinstance(value, Decimal) else str(value)
    needs_quotes = value is not None and (not text or any(mark in text for mark in ',"\r\n'))
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text
