"""Keeps the master from passing a check by accident, whoever runs the job."""

import re
from typing import Any

from dq_application.application import DataQualityApplication
from dq_application.errors import ApplicationError
from dq_application.job.document import job_from
from dq_application.job.report import Rows
from dq_application.job.results import is_result_table
from dq_task.shim.errors import FailedError

Document = dict[str, Any]


def result_writer(document: Document) -> Document | None:
    """Its config."""
    return next((each for each in _configs(document, "writers") if is_result_table(str(each.get("table")))), None)


def refuse_shared_views(document: Document) -> None:
    """Judged on the document, since a Job forgets the URL of a Hive table and cannot hold every other."""
    places: dict[str, list[object]] = {}
    for reader in _configs(document, "readers"):
        view, place = str(reader.get("output_table")), [reader.get(key) for key in ("url", "user", "database", "table")]
        if places.setdefault(view.lower(), place) != place:
            raise FailedError(
                f"two different readers share the view {view}, so the check would compare a table with itself"
            )


def stored_results(writer: Document) -> Rows:
    """The task's rows in the result table. Raises ApplicationError if they cannot be read from here."""
    task = re.search(r"(\d+) as task_instance_id", str(writer.get("sql")), re.IGNORECASE)
    if not task:
        raise ApplicationError("the job has no task_instance_id")
    query = f"SELECT statistics_value, comparison_value FROM results WHERE task_instance_id = {task[1]}"
    lookup = {
        "readers": [{"type": "jdbc", "config": writer | {"sql": "", "output_table": "results"}}],
        "transformers": [],
        "writers": [{"type": "report", "config": {"sql": query}}],
    }
    report = DataQualityApplication(job_from(lookup), "embedded").run()
    if not isinstance(rows := report.outputs[0], Rows):
        raise ApplicationError(report.complaint)
    return rows


def _configs(document: Document, key: str) -> list[Document]:
    components = document[key] if isinstance(document.get(key), list) else []
    return [each["config"] for each in components if isinstance(each, dict) and isinstance(each.get("config"), dict)]
