"""The writer of a check's bad rows: which columns it shows, and which it masks."""

from typing import TYPE_CHECKING

from dq_application.job.model import FileWriter
from dq_task.compiler.selections import Selections
from dq_task.compiler.views import select
from dq_task.rules import measures
from dq_task.rules.trees import column

if TYPE_CHECKING:
    from dq_task.configuration.config import Config

HEADER = (("header", "true"),)


def error_row_writer(selections: Selections, config: Config, view: str, path: str, limit: int | None) -> FileWriter:
    check = selections.check
    # A diff picks and masks its own columns.
    are_whole = not isinstance(check.measure, measures.RepeatedValues | measures.DifferingRows)
    if are_whole and check.error_columns:
        view = selections.views.define("shown_rows", select(*map(column, check.error_columns), source=view))
    return FileWriter(
        path,
        view,
        options=HEADER,
        limit=limit,
        omit_empty=True,
        name=check.name,
        masked=tuple(sorted(config.sensitive_columns(check.table))),
        must_mask=check.table.sensitive if are_whole and not check.error_columns else (),
    )
