"""A result in the format that was asked for."""

from dq_task.batch_results import BackfillResult, BatchResult
from dq_task.printing.batch_text import backfill_text, batch_text
from dq_task.printing.run_text import run_text
from dq_task.printing.scheduler_log import json_without_orders, markup_without_orders, output_lines, without_orders
from dq_task.printing.view import Printout, View
from dq_task.results import RunResult


def printout_of(result: RunResult, view: View) -> Printout:
    body, outputs = _body(result, view), output_lines(result, view.outputs) if view.outputs else ""
    return Printout(f"{body}\n{outputs}") if outputs and view.form == "text" else Printout(body, outputs)


def _body(result: RunResult, view: View) -> str:
    if view.form == "json":
        return json_without_orders(result.to_json())
    if view.form == "junit":
        from dq_task.printing.junit import junit_report

        return markup_without_orders(junit_report(result).decode())
    if isinstance(result, BackfillResult):
        return without_orders(backfill_text(result))
    return without_orders(batch_text(result, view) if isinstance(result, BatchResult) else run_text(result, view))
