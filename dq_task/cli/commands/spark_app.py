"""`dq spark-app`."""

from pathlib import Path

import click

from dq_task.cli.streams import show


@click.command("spark-app")
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path | None) -> int:
    """Print the path of the one file that runs a job on any Spark.

    \b
    It is built in DIR (default: ~/.cache/dq). Use it as
      spark-submit [options] "$(dq spark-app)" JOB
    """
    from dq_task.launchers.spark_app import spark_app

    try:
        show(bytes(spark_app(folder)))
    except OSError as error:
        raise click.UsageError(f"cannot write {error.filename}: {error.strerror}; name another DIR") from None
    return 0
