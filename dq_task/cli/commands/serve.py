"""`dq serve`."""

import os

import click

from dq_task.cli.options import config_option
from dq_task.cli.streams import complain
from dq_task.errors import InputError

TOKEN_VARIABLE = "DQ_ADMIN_TOKEN"


@click.command("serve")
@click.option("--host", default="127.0.0.1", help="Default: 127.0.0.1, which only this machine can reach.")
@click.option("--port", metavar="N", type=click.IntRange(1, 65535), default=8642, help="Default: 8642.")
@config_option
def command(host: str, port: int, config: str | None) -> int:
    """Run checks for HTTP callers, at POST /api/run.

    Callers send the token that is in $DQ_ADMIN_TOKEN. If that is not set, one is made and shown.
    """
    import secrets
    import socket

    from dq_task.config import load_config

    load_config(config)  # a wrong one is refused now, not at the first request
    try:
        import uvicorn

        from dq_task.server.api import create_app
    except ModuleNotFoundError:
        raise InputError("the server needs more: pip install 'dq-task[server]'") from None
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host}:{port}: {error.strerror}") from None
    token = os.environ.pop(TOKEN_VARIABLE, "").strip()  # spark-submit has no need of it
    if not token:
        complain(
            f"{TOKEN_VARIABLE} is not set, so until this server stops its token is {(token := secrets.token_hex())}"
        )
    complain(f"listening on {host}:{port}")
    # The access log would show the values of parameters.
    uvicorn.Server(uvicorn.Config(create_app(config, token), log_level="warning", access_log=False)).run([listener])
    return 0
