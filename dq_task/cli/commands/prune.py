"""`dq prune`."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

import click

from dq_task.cli.options import config_option
from dq_task.cli.streams import complain, show
from dq_task.text import counted, one_line

if TYPE_CHECKING:
    from dq_task.operations.pruning import Pruning


def _read_age(_context: click.Context, _option: click.Parameter, text: str | None) -> timedelta | None:
    """Only days, since `6m` would be taken for months and mean minutes."""
    if text is None:
        return None
    if not (found := re.fullmatch(r"([0-9]{1,4}) ?d(?:ays?)?", text.strip().lower())):
        raise click.BadParameter("must be a number of days, such as 90d")
    return timedelta(days=int(found[1]))


@click.command("prune")
@click.option("--before", metavar="DAY", help="What has a business time before this day.")
@click.option("--older-than", metavar="DAYS", callback=_read_age, help="The same, counted back from today: 90d.")
@click.option("--shorten-baselines", is_flag=True, help="Also remove results that baselines still read.")
@click.option("--yes", is_flag=True, help="Remove it. Default: only say what would go.")
@config_option
def command(
    before: str | None, older_than: timedelta | None, shorten_baselines: bool, yes: bool, config: str | None
) -> int:
    """Remove old results, Griffin's metric documents and error rows.

    Each check's last run stays, and so does all that DolphinScheduler's own jobs wrote.
    """
    from dq_task.configuration.config import load_config
    from dq_task.operations.pruning import plan_pruning, prune
    from dq_task.runner.business_time import midnight_of
    from dq_task.store.store import opened_store

    if (before is None) == (older_than is None):
        raise click.UsageError("give either --before or --older-than")
    settings = load_config(config)
    end = midnight_of(before or "", "before") if older_than is None else datetime.now(settings.timezone) - older_than
    with opened_store(settings) as store:
        plan = plan_pruning(settings, store, end.date(), shorten_baselines)
        show("\n".join(_lines(plan, str(settings.store))))
        if yes:
            prune(settings, store, plan)
    faults = [root.fault for root in plan.error_rows if root.fault]
    for fault in faults:
        complain(fault)
    done = "Removed, except for some error rows." if faults else "Removed."
    show(done if yes else "Nothing was removed: add --yes to do it.")
    return 3 if faults else 0


def _lines(plan: Pruning, store: str) -> Iterator[str]:
    yield f"To remove, from before {plan.before}:"
    runs = counted(sum(map(len, plan.runs.values())), "run")
    yield one_line(f"- {runs} with {counted(plan.results, 'result')}, in {store}")
    yield f"- {counted(plan.documents, 'metric document')}"
    for root in plan.error_rows:
        yield one_line(f"- {counted(root.count, 'folder')} of error rows, in {root.url}")
    if plan.kept_for_baselines:
        yield (
            f"To keep: {counted(plan.kept_for_baselines, 'run')} from {plan.baselines_from} on, which baselines may "
            "still read. --shorten-baselines removes them too."
        )
    if plan.kept_as_last:
        yield f"To keep: {counted(plan.kept_as_last, 'run')} that a check ran last, or still compares with."
    if plan.shortens_baselines:
        yield f"Baselines will change: they read back to {plan.baselines_from}. A check with none does not block."
    elif plan.runs:
        yield "A backfill or a rerun of an earlier day may find a shorter baseline, or none."
