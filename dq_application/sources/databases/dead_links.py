"""Keeps a link that has gone silent from holding a job: neither a cancel nor the server's timeout gets through it."""

from __future__ import annotations

import os
import socket
from collections.abc import Callable
from contextlib import suppress
from threading import Timer

# With these, the system notices in two minutes that the other end is gone. Linux's own take over two hours.
IDLE_SECONDS, SECONDS_BETWEEN_PROBES, PROBES = 60, 10, 6

_SECONDS_TO_OBEY_A_CANCEL = 2


def keep_alive(link: socket.socket) -> None:
    options = {"TCP_KEEPIDLE": IDLE_SECONDS, "TCP_KEEPINTVL": SECONDS_BETWEEN_PROBES, "TCP_KEEPCNT": PROBES}
    for name, value in options.items():
        with suppress(AttributeError, OSError):  # another system, or a Unix socket
            link.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)


def after_cancel(give_up: Callable[[], None]) -> None:
    timer = Timer(_SECONDS_TO_OBEY_A_CANCEL, give_up)
    timer.daemon = True
    timer.start()


def hang_up(descriptor: Callable[[], int]) -> None:
    """Wakes the thread that waits on a driver's socket. One that is closed by now has no descriptor to give."""
    with suppress(Exception), socket.socket(fileno=os.dup(descriptor())) as link:
        link.shutdown(socket.SHUT_RDWR)
