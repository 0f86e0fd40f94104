"""`dq exclude`."""

from typing import TYPE_CHECKING

import click

from dq_task.cli.options import config_option, parameters_option
from dq_task.cli.streams import show
from dq_task.days import Days, read_days
from dq_task.text import one_line

if TYPE_CHECKING:
    from dq_task.configuration.config import Config
    from dq_task.verdict.omissions import Exclusion


def _read_days(_context: click.Context, _option: click.Parameter, text: str | None) -> Days | None:
    try:
        return None if text is None else read_days(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.command("exclude")
@click.option("--run", "run_id", metavar="ID", help="One run.")
@click.option("--date", metavar="DAYS", callback=_read_days, help="The day of the business time, or FIRST..LAST.")
@click.option("--biz-date", metavar="DAYS", callback=_read_days, help="The day before it, as in DataWorks.")
@click.option("--file", metavar="FILE", help="With a date: a suite or a form, by its path or its name.")
@click.option("--check", metavar="NAME", help="Only this check, named as `dq run` prints it.")
@click.option("--undo", metavar="NUMBER", type=int, help="End the exclusion that is listed under this number.")
@click.option("--reason", metavar="TEXT", help="Why. It is recorded.")
@click.option("--by", metavar="NAME", help="Who you are, where an account is shared.")
@parameters_option("The value of ${NAME}, where --file is a path.")
@config_option
def command(
    run_id: str | None,
    date: Days | None,
    biz_date: Days | None,
    file: str | None,
    check: str | None,
    undo: int | None,
    reason: str | None,
    by: str | None,
    parameters: dict[str, str],
    config: str | None,
) -> int:
    """Keep a run, or some days, out of baselines.

    On an excluded day, which may lie ahead, a check against history only alerts. With no option, list the exclusions.
    """
    from dq_task.configuration.config import load_config
    from dq_task.operations import excluding

    days, chosen = date or (biz_date and biz_date.shifted(1)), 4 - [run_id, date, biz_date, undo].count(None)
    settings = load_config(config)
    if not (chosen or file or check or reason or by or parameters):
        show("\n".join(_line(each, settings) for each in excluding.list_exclusions(settings)) or "Nothing is excluded.")
    elif chosen != 1 or reason is None:
        raise click.UsageError("give a --reason, and one of --run, --date, --biz-date and --undo")
    elif days:
        if not (file or check):
            raise click.UsageError(
                "give a --file or a --check; a day off for every check goes under `holidays` in dq.yaml"
            )
        show(_line(excluding.exclude_days(settings, days, file, check, parameters, reason, by), settings))
    elif file or parameters or (check and undo is not None):
        raise click.UsageError("--file and -p go with a date, and --check with a date or a run")
    elif undo is not None:
        show(one_line(f"No longer excluded: {excluding.undo_exclusion(settings, undo, reason, by).subject}"))
    else:
        exclusion, others = excluding.exclude_run(settings, run_id or "", check, reason, by)
        show(_line(exclusion, settings))
        if others:
            show(f"These runs of the same business time still count: {', '.join(others)}")
    return 0


def _line(exclusion: Exclusion, config: Config) -> str:
    at = f"{exclusion.at.astimezone(config.timezone):%Y-%m-%d %H:%M}"
    return one_line(f"{exclusion.number}  {exclusion.subject}: excluded by {exclusion.by} at {at}: {exclusion.reason}")
