"""`dq run`."""

import os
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
    token_file_option,
)
from dq_task.cli.progress import spinner
from dq_task.cli.result_output import own_view, show_printout
from dq_task.cli.streams import on_terminal
from dq_task.printing.view import Printout, View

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
@click.option(
    "--server", metavar="URL", help="Have this dq server run them. Default: $DQ_SERVER, unless --config is given."
)
@token_file_option
def command(
    form: str, show_rows: int | None, outputs: str | None, server: str | None, token_file: str | None, **arguments: Any
) -> int:
    """Run checks, record the results and send alerts.

    FILE is a suite, a DolphinScheduler task form, a Datavines job, or a folder of them; - is standard input.

    \b
    Exit status:
      0  passed, or failed under `alert`
      1  failed under `block`
      2  the input is wrong; nothing ran
      3  a check could not run or was not recorded
    """
    if server and arguments["config"]:
        raise click.UsageError("a server has its own configuration: give either --server or --config")
    if server is None and not arguments["config"]:
        server = os.environ.get("DQ_SERVER")
    view = own_view(form, (ROWS_ON_A_TERMINAL if on_terminal() else 0) if show_rows is None else show_rows, outputs)
    with spinner() as progress:
        arguments["progress"] = progress
        printout, status = _run_there(server, token_file, view, **arguments) if server else _run_here(view, **arguments)
    show_printout(printout, view)
    return status


def _run_here(view: View, **arguments: Any) -> tuple[Printout, int]:
    from dq_task.printing.printout import printout_of
    from dq_task.runner.execution import run

    result = run(**arguments)
    return printout_of(result, view), result.exit_status


def _run_there(url: str, token_file: str | None, view: View, config: None, **arguments: Any) -> tuple[Printout, int]:
    from dq_task.client.connection import RemoteServer
    from dq_task.client.running import run_on_server

    return run_on_server(RemoteServer.at(url, token_file), view, **arguments)
