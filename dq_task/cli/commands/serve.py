"""`dq serve`."""

import os

import click

from dq_task.cli.options import config_option
from dq_task.cli.streams import complain
from dq_task.errors import InputError

TOKEN_VARIABLE = "DQ_ADMIN_TOKEN"
PORT = 8642


@click.command("serve")
@click.option("--host", default="127.0.0.1", help="Default: 127.0.0.1, which only this machine can reach.")
@click.option("--port", metavar="N", type=click.IntRange(1, 65535), default=PORT, help=f"Default: {PORT}.")
@click.option(
    "--workers",
    metavar="N",
    type=click.IntRange(1, 256),
    help="How many runs go at once. Default: twice the processors, and at most 8.",
)
@config_option
def command(host: str, port: int, workers: int | None, config: str | None) -> int:
    """Serve the page, the API and DolphinScheduler's API, and run schedules.

    The first admin's token is $DQ_ADMIN_TOKEN. If that is not set, one is made and shown once.
    """
    import socket

    try:
        from dq_task.server.server import Server
        from dq_task.server.serving import serve
        from dq_task.server.site import Site
        from dq_task.server.vault import KEY_VARIABLE
    except ModuleNotFoundError:
        raise InputError("the server needs more: pip install 'dq-task[server]'") from None
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    # No worker, and no spark-submit, has any need of these.
    token, keys = (os.environ.pop(name, "").strip() for name in (TOKEN_VARIABLE, KEY_VARIABLE))
    server = Server(Site(config, keys), token, workers or min(2 * (os.process_cpu_count() or 1), 8))
    if token := server.doorkeeper.first_token() or "":
        complain(f"the admin's token, which is shown only now, is {token}")
    complain(f"listening on http://{f'[{host}]' if ':' in host else host}:{port}")
    serve(server, listener)
    return 0
