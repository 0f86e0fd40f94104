"""`dq history`."""

from typing import Any

import click

from dq_task.cli.streams import show
from dq_task.cli.trend_options import chosen_trends, trend_options


@click.command("history")
@trend_options
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="Default: text.")
def command(form: str, **choice: Any) -> int:
    """Show recorded results: a line for each check or, with --check, for each run.

    NAME is a suite's or a node's, or its file. By default, all are shown.
    """
    from dq_task.cli.history_text import history_json, overview_text, runs_text

    trends, _ = chosen_trends(**choice)
    show(history_json(trends).encode() if form == "json" else (runs_text if choice["check"] else overview_text)(trends))
    return 0
