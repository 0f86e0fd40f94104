"""`dq profile`."""

from typing import Any

import click

from dq_task.cli.progress import spinner
from dq_task.cli.streams import show
from dq_task.cli.table_options import table_options


@click.command("profile")
@table_options
@click.option("--top", metavar="N", type=click.IntRange(0, 30), default=5, help="Commonest values to show. Default: 5.")
@click.option("--format", "form", type=click.Choice(["text", "json"]), default="text", help="Default: text.")
def command(top: int, form: str, **arguments: Any) -> int:
    """Describe a table's columns: NULLs, ranges, commonest values.

    DATASOURCE is a name in dq.yaml. Of a table with partitions, it reads the newest.
    """
    from dq_task.cli.profile_text import profile_text
    from dq_task.printing.scheduler_log import json_without_orders
    from dq_task.profiling.profile import profile

    with spinner() as progress:
        found = profile(**arguments, progress=progress)
    show(json_without_orders(found.to_json(top)).encode() if form == "json" else profile_text(found, top))
    return 0
