"""A run that ends without a result has sent no alert, so someone must be told of it."""

from collections.abc import Container

from sqlalchemy import Connection

from dq_task.results import ExitStatus
from dq_task.server.running.states import Run
from dq_task.server.schedules.notices import Notice, post
from dq_task.text import Phrase


def alert_if_unheard(connection: Connection, run: Run, awaited: Container[int]) -> None:
    """In the transaction that ends it. A schedule or a workflow follows its own runs."""
    if run.error and run.exit_status == ExitStatus.COULD_NOT_RUN and not run.origin and run.id not in awaited:
        headline = Phrase(f"{run.name}: a run has no result", f"{run.name}：运行没有结果")
        details = Phrase(f"Run {run.id}: {run.error}", f"运行 {run.id}：{run.error}")
        facts = {"name": run.name, "queued_run": run.id, "outcome": "no_result"}
        post(connection, Notice(None, headline, details, facts, streak=f"no result: {run.error}"))
