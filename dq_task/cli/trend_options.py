"""How `dq history` and `dq report` are told which results to show."""

from datetime import timedelta
from typing import TYPE_CHECKING

import click

from dq_task.cli.options import config_option, together

if TYPE_CHECKING:
    from dq_task.configuration.config import Config
    from dq_task.store.trends import Trend


trend_options = together(
    click.argument("name", required=False),
    click.option("--check", metavar="NAME", help="Only this check."),
    click.option("--table", metavar="NAME", help="Only the checks of this table."),
    click.option("--days", metavar="N", type=click.IntRange(1, 3660), default=30, help="How many. Default: 30."),
    click.option("--until", metavar="DAY", help="The last day. Default: the newest that has a result."),
    config_option,
)


def chosen_trends(
    name: str | None, check: str | None, table: str | None, days: int, until: str | None, config: str | None
) -> tuple[list[Trend], Config]:
    from dq_task.configuration.config import load_config
    from dq_task.reporting.finding import find_trends, run_name_of
    from dq_task.runner.business_time import midnight_of
    from dq_task.store.trends import Wanted

    settings, end = load_config(config), None if until is None else midnight_of(until, "until") + timedelta(days=1)
    return find_trends(settings, Wanted(name and run_name_of(name), check, table, end, days)), settings
