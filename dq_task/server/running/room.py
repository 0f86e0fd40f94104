"""How many runs may read a datasource at once."""

from dq_task.configuration.config import Config

RUNS_AT_ONCE = 4
"""On a datasource that sets no limit of its own."""


class NoRoomError(Exception):
    """The run goes back to its place in the queue."""


def room_in(config: Config, datasource: str) -> int:
    entry = config.entries.datasources.get(datasource)
    return (entry and entry.runs_at_once) or RUNS_AT_ONCE
