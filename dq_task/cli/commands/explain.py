"""`dq explain`."""

from typing import Any

import click

from dq_task.cli.options import engine_option, file_argument, format_option, input_options, time_options
from dq_task.cli.streams import show, show_json_text


@click.command("explain")
@file_argument
@time_options
@input_options
@engine_option
@format_option("json")
def command(engine: str, form: str, **arguments: Any) -> int:
    """Show where each query would run, its SQL, and why."""
    from dq_task.cli.explanation import Explanation
    from dq_task.runner.preparation import prepare

    attempt = prepare(**arguments)
    explanation = Explanation(attempt, attempt.report(engine, explain=True))
    if form == "json":
        show_json_text(explanation.to_json())
    else:
        show(explanation.to_text())
    return explanation.exit_status
