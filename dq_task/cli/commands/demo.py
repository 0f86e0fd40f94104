"""`dq demo`."""

from pathlib import Path

import click

from dq_task.cli.server_start import PORT


@click.command("demo")
@click.argument("folder", metavar="[DIR]", default="dq-demo", type=click.Path(file_okay=False, path_type=Path))
@click.option("--serve", is_flag=True, help="Open the server on it, with more tables and five weeks of history.")
@click.option("--port", metavar="N", type=click.IntRange(1, 65535), help=f"With --serve. Default: {PORT}.")
def command(folder: Path, serve: bool, port: int | None) -> int:
    """Make a small shop in DIR (default: dq-demo) and check it."""
    if serve:
        from dq_task.cli.showroom import Showroom

        return Showroom(folder, port or PORT).open()
    if port:
        raise click.UsageError("--port needs --serve")
    from dq_task.cli.tour import tour

    return tour(folder)
