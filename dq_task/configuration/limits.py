"""The settings that dq.yaml gives every job: its clock and its `limits`."""

import math
from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING

from dq_application.job.database import Database
from dq_application.job.limits import read_limit, setting_for
from dq_application.job.model import BUSINESS_TIME_SETTING, TIME_ZONE_SETTING

if TYPE_CHECKING:
    from dq_task.configuration.config import Config

_OF_A_DATASOURCE = ("connections", "statement_timeout")


def job_settings(config: Config, time: datetime, datasources: Iterable[str]) -> dict[str, str]:
    clock = {TIME_ZONE_SETTING: config.timezone.key, BUSINESS_TIME_SETTING: time.isoformat()}
    return clock | _limit_settings(config, datasources)


def _limit_settings(config: Config, datasources: Iterable[str]) -> dict[str, str]:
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
    for name in datasources:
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
