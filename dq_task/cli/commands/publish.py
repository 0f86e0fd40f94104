"""`dq publish`."""

import re
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import click

from dq_task.cli.options import config_option, parameters_option, read_duration
from dq_task.cli.streams import complain, show
from dq_task.text import printable

if TYPE_CHECKING:
    from dq_task.scheduler.publishing.publication import Publication


def _read_release(_context: click.Context, _option: click.Parameter, text: str | None) -> str | None:
    if text is None:
        return None
    found = re.fullmatch(r"3\.([1-9][0-9]?)(\.\w+|\+)?", text.strip())
    if not found:
        raise click.BadParameter("write 3.1, 3.2, 3.3 or a later release")
    return f"3.{min(int(found[1]), 3)}"


def _read_word(_context: click.Context, _option: click.Parameter, text: str | None) -> str | None:
    if text is not None and not text.strip():
        raise click.BadParameter("is empty")
    if text and printable(text) != text:
        raise click.BadParameter("has a character that cannot be printed")
    return text and text.strip()


@click.command("publish")
@click.argument("sources", metavar="FILE...", nargs=-1, required=True)
@config_option
@click.option(
    "--url", metavar="URL", envvar="DQ_SCHEDULER_URL", required=True, help="The scheduler. Default: $DQ_SCHEDULER_URL."
)
@click.option("--token-file", metavar="PATH", help="Holds the token. Default: the token is $DQ_SCHEDULER_TOKEN.")
@click.option("--project", metavar="NAME", required=True, callback=_read_word, help="Its name or its code.")
@click.option("--name", metavar="NAME", help="The workflow's. Default, for one FILE: that of its checks.")
@click.option("--cron", metavar="CRON", help="Quartz's '0 30 2 * * ?' or crontab's '30 2 * * *', in dq.yaml's zone.")
@parameters_option("A parameter of the workflow, which the nodes pass on.")
@click.option("--worker-group", metavar="NAME", callback=_read_word, help="Where the nodes run.")
@click.option("--environment", metavar="CODE", type=click.IntRange(min=-1), help="The scheduler's environment.")
@click.option("--tenant", metavar="NAME", callback=_read_word, help="The account that runs the nodes.")
@click.option("--retries", metavar="N", type=click.IntRange(min=0), help="Of a node that fails or blocks.")
@click.option("--retry-minutes", metavar="N", type=click.IntRange(min=1), help="The pause before a retry.")
@click.option("--dq", metavar="PATH", help="The dq command on the workers. Default: as here.")
@click.option("--worker-folder", metavar="PATH", help="The folder of dq.yaml on the workers. Default: as here.")
@click.option("--release", metavar="RELEASE", callback=_read_release, help="3.1, 3.2 or 3.3+. Default: found out.")
@click.option("--timeout", metavar="DURATION", default="30s", callback=read_duration, help="Per call. Default: 30s.")
@click.option("--overwrite", is_flag=True, help="Replace nodes that dq publish did not make.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
def command(
    sources: tuple[str, ...],
    config: str | None,
    url: str,
    token_file: str | None,
    project: str,
    release: str | None,
    timeout: timedelta,
    overwrite: bool,
    dry_run: bool,
    **options: Any,
) -> int:
    """Put a workflow of checks online in DolphinScheduler.

    Each FILE becomes a SHELL node. A workflow of that name is updated, and keeps the settings that are not given. The
    files are not uploaded: the workers need them, and dq.

    \b
    Exit status:
      0  the workflow is online as asked
      2  the input is wrong; nothing was changed
      3  the scheduler refused or did not answer
    """
    from dataclasses import fields

    from dq_task.configuration.config import load_config
    from dq_task.results import ExitStatus
    from dq_task.scheduler.publishing.api import Api, SchedulerError, read_token
    from dq_task.scheduler.publishing.project import open_project
    from dq_task.scheduler.publishing.publication import plan_publication
    from dq_task.scheduler.publishing.workflow import Settings, read_workflow

    if not timeout:
        raise click.BadParameter("should be more than 0", param_hint="'--timeout'")
    settings = Settings(**{field.name: options.pop(field.name) for field in fields(Settings)})
    workflow = read_workflow(sources, load_config(config), settings=settings, **options)
    api = Api(url, read_token(token_file), timeout.total_seconds())
    try:
        publication = plan_publication(open_project(api, project, release), workflow, overwrite)
        show("\n".join(map(printable, _plan_lines(publication))))
        if dry_run:
            show("This was a dry run: nothing was changed.")
        elif publication.steps:
            show(f"Published and online, with the code {publication.carry_out()}.")
    except SchedulerError as error:
        complain(f"publishing did not finish: {error}")
        return ExitStatus.COULD_NOT_RUN
    return 0


def _plan_lines(publication: Publication) -> list[str]:
    project, workflow = publication.project, publication.workflow
    release = "3.3+" if project.release == "3.3" else project.release
    return [
        f"Workflow {workflow.name} in the project {project.name}, on DolphinScheduler {release}:",
        *(f"  {step}" for step in publication.steps or ["online and up to date"]),
        *publication.notes,
        f"Each worker needs {', '.join([workflow.dq, workflow.config, *workflow.files.values(), *workflow.included])}",
    ]
