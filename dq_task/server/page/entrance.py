"""Takes a session's cookie, and complains with a page."""

from dataclasses import replace

from dq_task.server.api.entrance import api_entrance
from dq_task.server.entrance import Entrance


def page_entrance() -> Entrance:
    return replace(api_entrance(), prefix="")
