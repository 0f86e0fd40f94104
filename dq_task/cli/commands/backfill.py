"""`dq backfill`."""

from typing import Any

import click

from dq_task.cli.options import engine_option, files_argument, format_option, input_options, observe_option
from dq_task.cli.progress import spinner


@click.command("backfill")
@files_argument
@click.option("--from", "start", metavar="DAY", required=True, help="The day of the first business time.")
@click.option("--to", "end", metavar="DAY", required=True, help="The day of the last one.")
@click.option("--at", metavar="HH:MM", default="00:00", help="Their time of day. Default: 00:00.")
@click.option("--seed", is_flag=True, help="Only add values to history: no verdicts, alerts or error rows.")
@click.option(
    "--undated",
    type=click.Choice(["refuse", "skip", "run"]),
    default="refuse",
    help="For checks that would measure the same rows on each day. Default: refuse.",
)
@input_options
@engine_option
@format_option("json", "junit")
@observe_option
def command(form: str, **arguments: Any) -> int:
    """Run checks for each day of a range, oldest first.

    Each day is like `dq run FILE --time 'DAY HH:MM'`, but there is one summary and one alert for all. It goes on
    after a day that fails, and exits as the worst day would. The limit is 1,000 days.
    """
    from dq_task.cli.result_output import own_view, show_printout
    from dq_task.printing.printout import printout_of
    from dq_task.runner.backfilling import backfill

    with spinner() as progress:
        result = backfill(**arguments, progress=progress)
    view = own_view(form)
    show_printout(printout_of(result, view), view)
    return result.exit_status
