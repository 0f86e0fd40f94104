"""What a measure may hold if its author, or whoever runs it, is no admin."""

from collections.abc import Mapping
from typing import Any

from dq_task.config import Config
from dq_task.griffin.loading import load_definition
from dq_task.server.access.principal import Principal
from dq_task.server.refusals import ForbiddenError


def vet_definition(who: Principal, values: Mapping[str, Any], config: Config) -> None:
    """Raises ForbiddenError, or InputError. It connects to nothing. `config` is `current_config`'s."""
    if who.is_admin:
        return
    for source, place in load_definition(values, config).placed_sources():
        for connector, _ in source.placed_connectors(place):
            if connector.type != "hive" and not (connector.type == "jdbc" and "datasource" in connector.config):
                raise ForbiddenError("only an admin's measure may have it", "只有管理员的度量可以包含该连接器")
