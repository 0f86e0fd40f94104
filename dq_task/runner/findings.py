"""Writes the error rows that only a verdict can pick, such as the groups that failed."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from decimal import Decimal

from dq_application.errors import ApplicationError
from dq_application.job.model import FileWriter
from dq_application.job.report import Rows
from dq_application.sources.files.scratch_folders import scratch_folder
from dq_application.sources.files.stores import store_for
from dq_application.sources.files.whole_folders import whole_folder
from dq_task.results import CheckResult, Outcome

_PART = "part-00000.csv"


def with_findings_written(
    result: CheckResult, findings: Rows, path: str, limit: int | None, storage: Mapping[str, str]
) -> CheckResult:
    rows = findings.values[:limit]
    try:
        with scratch_folder() as scratch:
            part, store = scratch / _PART, store_for(path, storage)
            part.write_text("".join(map(_record, (findings.columns, *rows))), encoding="utf-8", newline="")
            with whole_folder(store, FileWriter(path), scratch) as folder:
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
