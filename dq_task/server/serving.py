"""Puts the entrances together, and answers on a socket until a signal comes."""

import resource
from socket import IPPROTO_TCP, TCP_NODELAY, socket

import uvicorn

from dq_task.server.api.entrance import api_entrance
from dq_task.server.dolphinscheduler.entrance import dolphinscheduler_entrances
from dq_task.server.entrance import Gate
from dq_task.server.griffin.entrance import griffin_entrance
from dq_task.server.page.entrance import page_entrance
from dq_task.server.request_heads import MendingProtocol
from dq_task.server.server import Server

_SECONDS_FOR_LAST_ANSWERS = 2
_IDLE_SECONDS = 75
"""Longer than the minute for which proxies keep a connection: one that we close first can end in a false 502."""
_OPEN_FILES = 10_240
"""Each caller that waits for a run holds one, and the usual limit is 1,024."""


def gate_of(server: Server) -> Gate:
    return Gate(server, (griffin_entrance(), api_entrance(), *dolphinscheduler_entrances(), page_entrance()))


def serve(server: Server, listener: socket) -> None:
    # asyncio does this only for sockets of its own making. Without it, an answer waits 40 ms for an acknowledgement.
    listener.setsockopt(IPPROTO_TCP, TCP_NODELAY, 1)
    settings = uvicorn.Config(
        gate_of(server),
        interface="asgi3",
        http=MendingProtocol,
        lifespan="off",
        ws="none",
        log_level="warning",
        access_log=False,  # it would show the values of parameters
        server_header=False,
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=_SECONDS_FOR_LAST_ANSWERS,
    )
    _allow_more_files()
    with server.working():
        uvicorn.Server(settings).run([listener])


def _allow_more_files() -> None:
    allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if allowed != resource.RLIM_INFINITY and allowed < _OPEN_FILES:
        wanted = _OPEN_FILES if most == resource.RLIM_INFINITY else min(most, _OPEN_FILES)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))
