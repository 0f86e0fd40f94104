"""Starts a server, for `dq serve` and `dq demo --serve`."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from dq_task.cli.streams import complain
from dq_task.errors import InputError

if TYPE_CHECKING:
    from dq_task.server.server import Server

TOKEN_VARIABLE = "DQ_ADMIN_TOKEN"
HOST, PORT = "127.0.0.1", 8642


def serve_until_stopped(
    host: str, port: int, workers: int | None, config: Callable[[], str | None], furnish: Callable[[Server], None]
) -> int:
    """`config` gives the path of dq.yaml. It is asked once the port is ours, since making a demo takes a while."""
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
    with listener:
        # No worker, and no spark-submit, has any need of these.
        token, keys = (os.environ.pop(name, "").strip() for name in (TOKEN_VARIABLE, KEY_VARIABLE))
        server = Server(Site(config(), keys), token, workers or min(2 * (os.process_cpu_count() or 1), 8))
        furnish(server)
        if token := server.doorkeeper.first_token() or "":
            complain(f"the admin's token, which is shown only now, is {token}")
        complain(f"listening on http://{f'[{host}]' if ':' in host else host}:{port}")
        serve(server, listener)
    return 0
