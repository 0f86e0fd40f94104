"""Prints a result in the format that was asked for."""

from dq_task.batch_results import BackfillResult, BatchResult
from dq_task.cli.batch_text import backfill_text, batch_text
from dq_task.cli.run_text import run_text
from dq_task.cli.scheduler_log import json_without_orders
from dq_task.cli.streams import show
from dq_task.results import RunResult


def show_result(result: RunResult, form: str, rows_to_show: int = 0) -> None:
    if form == "json":
        show(json_without_orders(result.to_json()).encode())
    elif form == "junit":
        from dq_task.cli.junit import junit_report

        show(junit_report(result))
    elif isinstance(result, BackfillResult):
        show(backfill_text(result))
    else:
        show(batch_text(result, rows_to_show) if isinstance(result, BatchResult) else run_text(result, rows_to_show))
