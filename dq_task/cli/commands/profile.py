"""`dq profile`."""

from typing import Any

import click

from dq_task.cli.options import format_option
from dq_task.cli.progress import spinner
from dq_task.cli.streams import show, show_json_text
from dq_task.cli.table_options import table_options


@click.command("profile")
@table_options
@click.option("--top", metavar="N", type=click.IntRange(0, 30), default=5, help="Commonest values to show. Default: 5.")
@format_option("json")
def command(top: int, form: str, **arguments: Any) -> int:
    """Describe a table's columns: NULLs, ranges, commonest values.

    DATASOURCE is a name in dq.yaml. Of a table with partitions, it reads the newest.
    """
    from dq_task.cli.profile_text import profile_text
    from dq_task.profiling.profile import profile

    with spinner() as progress:
        found = profile(**arguments, progress=progress)
    if form == "json":
        show_json_text(found.to_json(top))
    else:
        show(profile_text(found, top))
    return 0
