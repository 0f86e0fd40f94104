"""`dq demo`."""

from pathlib import Path

import click


@click.command("demo")
@click.argument("folder", metavar="[DIR]", default="dq-demo", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> int:
    """Make a small shop in DIR (default: dq-demo) and check it."""
    from dq_task.cli.tour import tour

    return tour(folder)
