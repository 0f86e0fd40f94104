"""`dq migrate`."""

from typing import Any

import click

from dq_task.cli.options import token_file_option
from dq_task.cli.progress import spinner
from dq_task.cli.streams import show

_WORK_IS_LEFT = 1


@click.command("migrate")
@click.argument("exports", metavar="[EXPORT]...", nargs=-1)
@click.option("--database", metavar="URL", help="The scheduler's. Its password is $DQ_SCHEDULER_PASSWORD.")
@click.option("--project", metavar="NAME", help="Its name or its code. Default: all.")
@click.option("--release", metavar="RELEASE", help="The one that saved the checks. Default: the database's.")
@click.option("--out", metavar="DIR", default=".", help="The folder to write, or to add to. Default: this one.")
@click.option("--store", metavar="URL", help="For results and history. Its password is $DQ_STORE_PASSWORD.")
@click.option("--error-folder", metavar="PLACE", help="For error rows. Default: .dq/errors in the folder.")
@click.option("--dq", metavar="PATH", help="The dq command on the workers. Default: as here.")
@click.option("--worker-folder", metavar="PATH", help="The folder's path on the workers. Default: as here.")
@click.option(
    "--server",
    metavar="URL",
    help="Load datasources, users and grants into this dq server, and have it run the checks.",
)
@token_file_option
@click.option("--dry-run", is_flag=True, help="Show the report, and change nothing.")
@click.option(
    "--replay",
    "replay_days",
    metavar="DAYS",
    type=click.IntRange(1, 36500),
    help="In a dry run: repeat the last days' runs, and list the verdicts that differ.",
)
def command(**options: Any) -> int:
    """Turn DATA_QUALITY nodes into checks and SHELL nodes.

    Reads DolphinScheduler's database, its exported workflows, or both. Writes dq.yaml, the checks, and workflows to
    import into 3.3 or later. Carries the history over, and reports which results will differ.

    \b
    Exit status:
      0  every node is ready
      1  some need the work that the report names
      2  the input is wrong, or cannot be read
      3  the store or the server failed; no file was written
    """
    from dq_task.scheduler.migration.findings import Request
    from dq_task.scheduler.migration.report import report
    from dq_task.scheduler.migration.steps import migrate

    with spinner() as progress:
        migration = migrate(Request(**options), progress)
    show(report(migration))
    return 0 if migration.is_complete else _WORK_IS_LEFT
