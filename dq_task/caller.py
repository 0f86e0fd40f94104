"""Who is running dq."""

import getpass
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

_acting_for: list[str] = []


@contextmanager
def acting_for(user: str) -> Iterator[None]:
    """For the whole process: a server's worker does one run at a time."""
    _acting_for.append(user)
    try:
        yield
    finally:
        _acting_for.pop()


def caller() -> str:
    if _acting_for:
        return _acting_for[-1]
    try:
        user = getpass.getuser()
    except KeyError, OSError:  # a container may run under an id that has no name
        user = str(os.getuid())
    return f"{user}@{socket.gethostname()}"
