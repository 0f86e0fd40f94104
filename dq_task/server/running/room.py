"""How many runs may read a datasource at once."""

from dq_task.config import Config
from dq_task.server.catalogue.configuration import runs_at_once

RUNS_AT_ONCE = 4
"""On a datasource that sets no limit of its own."""


class NoRoomError(Exception):
    """The run goes back to its place in the queue."""


def room_in(config: Config, datasource: str) -> int:
    return runs_at_once(config, datasource) or RUNS_AT_ONCE
