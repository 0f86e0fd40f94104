"""`dq run`."""

import re
from typing import Any

import click

from dq_task.cli.options import (
    engine_option,
    files_argument,
    format_option,
    input_options,
    observe_option,
    time_options,
)
from dq_task.cli.progress import spinner
from dq_task.cli.result_output import own_view, show_printout
from dq_task.cli.streams import on_terminal

ROWS_ON_A_TERMINAL = 5


def _read_prefix(_context: click.Context, _option: click.Parameter, prefix: str | None) -> str | None:
    if prefix is not None and not re.fullmatch(r"\w+", prefix):
        raise click.BadParameter("use only letters, digits and _")
    return prefix


@click.command("run")
@files_argument
@time_options
@input_options
@engine_option
@format_option("json", "junit")
@click.option(
    "--show-rows",
    metavar="N",
    type=click.IntRange(min=0),
    help=f"Print N bad rows of each failed check. Default: {ROWS_ON_A_TERMINAL} on a terminal, else 0.",
)
@observe_option
@click.option("--workflow-id", metavar="ID", help="Recorded with the results, like the next two.")
@click.option("--workflow-instance-id", metavar="ID")
@click.option("--task-instance-id", metavar="ID")
@click.option(
    "--outputs",
    metavar="PREFIX",
    callback=_read_prefix,
    help="Print ${setValue(PREFIX_outcome=…)} and the like, for later DolphinScheduler nodes.",
)
def command(form: str, show_rows: int | None, outputs: str | None, **arguments: Any) -> int:
    """Run checks, record the results and send alerts.

    FILE is a suite, a DolphinScheduler task form, a Datavines job, or a folder of them; - is standard input.

    \b
    Exit status:
      0  passed, or failed under `alert`
      1  failed under `block`
      2  the input is wrong; nothing ran
      3  a check could not run or was not recorded
    """
    from dq_task.printing.printout import printout_of
    from dq_task.runner.execution import run

    view = own_view(form, (ROWS_ON_A_TERMINAL if on_terminal() else 0) if show_rows is None else show_rows, outputs)
    with spinner() as progress:
        result = run(**arguments, progress=progress)
    show_printout(printout_of(result, view), view)
    return result.exit_status
