"""`dq suggest`."""

import os
from pathlib import Path
from typing import Any

import click

from dq_task.cli.progress import spinner
from dq_task.cli.streams import complain, show
from dq_task.cli.table_options import table_options
from dq_task.errors import InputError
from dq_task.text import printable


@click.command("suggest")
@table_options
@click.option("-o", "--output", metavar="FILE", help="A new file for the suite. Default: standard output.")
def command(output: str | None, **arguments: Any) -> int:
    """Write a suite that passes today and catches tomorrow's break.

    DATASOURCE is a name in dq.yaml. Of a table with partitions, it learns from the newest that is finished.
    """
    from dq_task.profiling.suggestion import suggest

    if output and os.path.lexists(output):
        raise InputError(f"{output} exists already; name a new file")
    with spinner() as progress:
        suggestion = suggest(**arguments, progress=progress)
    for note in suggestion.profile.notes:
        complain(note)
    options = ["--config", arguments["config"]] if arguments["config"] else []
    text = suggestion.text(output or "FILE", *options)
    if not output:
        show(text.removesuffix("\n").encode())
        return 0
    try:
        Path(output).parent.mkdir(parents=True, exist_ok=True)
        with Path(output).open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InputError(f"{output} cannot be written: {error.strerror}") from None
    show(f"Wrote {printable(output)}. Read it through, then:\n  {suggestion.command(output, *options)}")
    return 0
