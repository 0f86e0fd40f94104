"""`dq compile`."""

from typing import Any

import click

from dq_task.cli.options import file_argument, input_options, time_options
from dq_task.cli.streams import show_json


@click.command("compile")
@file_argument
@time_options
@input_options
def command(**arguments: Any) -> int:
    """Print the job for FILE as JSON, without running it.

    The job holds no password: it names environment variables instead.
    """
    from dq_task.runner.preparation import prepare

    attempt = prepare(**arguments)
    attempt.make_home()
    show_json(attempt.printable_job())
    return 0
