"""`dq validate`."""

from typing import Any

import click

from dq_task.cli.options import engine_option, format_option, reading_options, time_options
from dq_task.cli.streams import show, show_json_text
from dq_task.text import counted, one_line


@click.command("validate")
@click.argument("source", metavar="[FILE]...", nargs=-1)
@time_options
@reading_options
@click.option("--connect", is_flag=True, help="Also look up tables and columns, which needs the datasources' secrets.")
@engine_option
@format_option("json")
def command(form: str, **arguments: Any) -> int:
    """Find the mistakes in dq.yaml and in files of checks.

    FILE may be a folder. No data is read, and without --connect nothing is contacted and no secret is needed.
    The exit status is 2 if there is a mistake, else 0.
    """
    from dq_task.results import exact_json
    from dq_task.validation.mistakes import validate

    found = validate(**arguments)
    if form == "json":
        show_json_text(exact_json(found.to_dict()))
        return found.exit_status
    scope = f"{counted(found.checks, 'check')} in {counted(found.files, 'file')}" if found.files else "dq.yaml"
    if found.mistakes:
        ending = f"{click.style('INVALID', fg='red', bold=True)}: {counted(len(found.mistakes), 'mistake')}"
    else:
        ending = f"{click.style('OK', fg='green', bold=True)}: no mistake in {scope}"
    notes = (one_line(f"Note: {note}") for note in found.notes)
    show("\n".join([*map(str, found.mistakes), *notes, f"{ending}. Exit status {found.exit_status}."]))
    return found.exit_status
