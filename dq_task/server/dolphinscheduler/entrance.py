"""Takes tokens, and complains in DolphinScheduler's envelope."""

from dq_task.server.entrance import Entrance


def dolphinscheduler_entrances() -> list[Entrance]:
    return []
