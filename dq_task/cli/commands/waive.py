"""`dq waive`."""

from datetime import UTC, datetime, timedelta

import click

from dq_task.cli.options import config_option, read_duration
from dq_task.cli.streams import show
from dq_task.text import one_line


def _read_with_unit(context: click.Context, option: click.Parameter, text: str | None) -> timedelta | None:
    if text and text.strip()[-1:].isdigit():  # nobody means seconds
        raise click.BadParameter("give it a unit, as in 90m, 6h or 2d")
    return read_duration(context, option, text)


@click.command("waive")
@click.argument("check", required=False)
@click.option("--reason", metavar="TEXT", help="Why. It is recorded and announced.")
@click.option("--for", "duration", metavar="DURATION", callback=_read_with_unit, help="Such as 90m, 6h or 2d.")
@click.option("--until", metavar="TIME", help="Such as '2024-03-14 09:00'.")
@click.option("--end", is_flag=True, help="End the check's waiver now.")
@click.option("--by", metavar="NAME", help="Who you are, where an account is shared.")
@click.option("--run", "run_id", metavar="ID", help="A run of the check, if several checks have its name.")
@config_option
def command(
    check: str | None,
    reason: str | None,
    duration: timedelta | None,
    until: str | None,
    end: bool,
    by: str | None,
    run_id: str | None,
    config: str | None,
) -> int:
    """Let one check fail without blocking, for a while.

    CHECK is its name, as `dq run` prints it. Then run the task again. With no CHECK, list the waivers in force.
    """
    from dq_task.configuration.config import load_config
    from dq_task.operations.waiving import list_waivers, waive
    from dq_task.printing.run_text import alerts_text
    from dq_task.results import Outcome
    from dq_task.runner.business_time import business_time

    endings = [given for given in (duration, until, end or None) if given is not None]
    if check is None and not endings and reason is None:
        lines = [
            one_line(f"{name}: {waiver.described().english}") for name, waiver in list_waivers(load_config(config))
        ]
        show("\n".join(lines) or "No check is waived.")
        return 0
    if check is None or reason is None or len(endings) != 1:
        raise click.UsageError("give a CHECK, a --reason, and one of --for, --until and --end")
    settings = load_config(config)
    moment = until if duration is None else datetime.now(UTC) + duration
    expiry = None if moment is None else business_time(moment, settings.timezone)
    found, news, delivery = waive(settings, check, run_id, reason, expiry, by)
    show(one_line(f"{found.name}, of {found.run_name} on {found.scope}: {news.english}"))
    if expiry and found.outcome is Outcome.ERROR:
        show("It last could not run, and a waiver does not cover that.")
    show(alerts_text(delivery))
    return 0
