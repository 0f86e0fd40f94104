"""What `dq profile` and `dq suggest` share: the options that choose a table's rows."""

import click

from dq_task.cli.options import config_option, engine_option, together


def _split(_context: click.Context, _option: click.Parameter, lists: tuple[str, ...]) -> list[str]:
    return [name.strip() for names in lists for name in names.split(",") if name.strip()]


table_options = together(
    click.argument("datasource"),
    click.argument("table"),
    click.option("--filter", metavar="SQL", help="The rows that pass this condition, written as in a suite."),
    click.option("--partition", metavar="COLUMN", help="The newest day of this column. Default: a guess."),
    click.option("--all-rows", is_flag=True, help="The whole table, even if it has partitions."),
    click.option(
        "--sensitive",
        metavar="COLUMNS",
        multiple=True,
        callback=_split,
        help="Show no value of these, such as phone,email.",
    ),
    click.option("--time", metavar="TIME", help="The business time, as of which a partition is the newest."),
    config_option,
    engine_option,
)
