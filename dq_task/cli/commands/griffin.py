"""`dq griffin`."""

import click

from dq_task.cli.options import config_option, engine_option, format_option
from dq_task.cli.streams import complain

_NEEDS_TWO_FILES = 255


@click.command("griffin")
@click.argument("files", metavar="ENV MEASURE", nargs=-1)
@config_option
@engine_option
@format_option("json")
@click.option("--until-idle", is_flag=True, help="End a stream once all that its topics held is measured.")
@click.option("--accept-lost-state", is_flag=True, help="Start a stream afresh if its state is missing or old.")
def command(
    files: tuple[str, ...], config: str | None, engine: str, form: str, until_idle: bool, accept_lost_state: bool
) -> int:
    """Run a measure of Apache Griffin's, in batch or on a stream.

    ENV and MEASURE are each JSON text, a path or a URL. Further arguments are ignored, as Griffin does.

    \b
    Exit status:
      0    done
      1    one of the measure's `checks` blocks, or a stream crashed
      251  the run failed
      252  process.type is not known
      254  a file is unreadable or wrong; nothing ran
      255  ENV or MEASURE is missing
    """
    if len(files) < 2:
        complain("give two files: dq griffin ENV MEASURE")
        return _NEEDS_TWO_FILES
    from dq_task.cli.griffin_run import run_measure

    return run_measure(files[0], files[1], config, engine, form == "json", until_idle, accept_lost_state)
