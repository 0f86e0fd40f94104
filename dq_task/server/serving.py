"""Puts the entrances together, and answers on a socket until a signal comes."""

from socket import IPPROTO_TCP, TCP_NODELAY, socket

import uvicorn

from dq_task.server.api.entrance import api_entrance
from dq_task.server.dolphinscheduler.entrance import dolphinscheduler_entrances
from dq_task.server.entrance import Gate
from dq_task.server.griffin.entrance import griffin_entrance
from dq_task.server.page.entrance import page_entrance
from dq_task.server.server import Server

_SECONDS_FOR_LAST_ANSWERS = 2


def gate_of(server: Server) -> Gate:
    return Gate(server, (griffin_entrance(), api_entrance(), *dolphinscheduler_entrances(), page_entrance()))


def serve(server: Server, listener: socket) -> None:
    # asyncio does this only for sockets of its own making. Without it, an answer waits 40 ms for an acknowledgement.
    listener.setsockopt(IPPROTO_TCP, TCP_NODELAY, 1)
    settings = uvicorn.Config(
        gate_of(server),
        interface="asgi3",
        lifespan="off",
        ws="none",
        log_level="warning",
        access_log=False,  # it would show the values of parameters
        server_header=False,
        timeout_graceful_shutdown=_SECONDS_FOR_LAST_ANSWERS,
    )
    with server.working():
        uvicorn.Server(settings).run([listener])
