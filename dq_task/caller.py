"""Who is running dq."""

import getpass
import os
import socket


def caller() -> str:
    try:
        user = getpass.getuser()
    except KeyError, OSError:  # a container may run under an id that has no name
        user = str(os.getuid())
    return f"{user}@{socket.gethostname()}"
