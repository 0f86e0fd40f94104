"""`limits` in dq.yaml, and the job's settings that carry them."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

from dq_application.job.database import Database
from dq_application.job.limits import read_limit, setting_for

if TYPE_CHECKING:
    from dq_task.check import Check
    from dq_task.config import Config

_OF_A_DATASOURCE = ("connections", "statement_timeout")


def limit_settings(config: Config, checks: Iterable[Check]) -> dict[str, str]:
    """Only those that are written: the defaults depend on the machine that runs the job."""
    settings = {
        setting_for(key): _checked(config, "limits", key, written) for key, written in config.entries.limits if written
    }
    if spill := settings.get(setting_for("spill")):
        try:
            settings[setting_for("spill")] = str(config.beside(spill))
        except RuntimeError:  # as for ~spill, which names a user
            raise config.wrong("limits.spill", "should be a folder, but the home that ~ names is unknown") from None
    own: dict[str, str] = {}
    for name in dict.fromkeys(table.datasource for check in checks for table in (check.table, check.target) if table):
        for key in _OF_A_DATASOURCE:
            if not (written := getattr(config.entries.datasources[name], key)):
                continue
            if not isinstance(database := config.address(name), Database):
                raise config.wrong(f"datasources.{name}.{key}", "is only for a database")
            setting, value = setting_for(key, database), _checked(config, f"datasources.{name}", key, written)
            # Of two datasources on one database, the stricter decides.
            own[setting] = min(value, own.get(setting, value), key=lambda text: read_limit(key, text) or math.inf)
    return settings | own


def _checked(config: Config, entry: str, key: str, written: str) -> str:
    value = config.text(f"{entry}.{key}", written)
    try:
        read_limit(key, value)
    except ValueError as error:
        raise config.wrong(f"{entry}.{key}", str(error)) from None
    return value
