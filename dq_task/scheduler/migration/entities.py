"""A row of the scheduler's tables as its export spells it: keys in camel case, and codes as words."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from dq_task.scheduler.migration.workflows import Json, unpacked

_PRIORITIES = ("HIGHEST", "HIGH", "MEDIUM", "LOW", "LOWEST")
_WORDS = {
    "condition_type": ("NONE", "JUDGE", "DELAY"),
    "execution_type": ("PARALLEL", "SERIAL_WAIT", "SERIAL_DISCARD", "SERIAL_PRIORITY"),
    "failure_strategy": ("END", "CONTINUE"),
    "flag": ("NO", "YES"),
    "is_cache": ("NO", "YES"),
    "process_instance_priority": _PRIORITIES,
    "release_state": ("OFFLINE", "ONLINE"),
    "task_execute_type": ("BATCH", "STREAM"),
    "task_priority": _PRIORITIES,
    "timeout_flag": ("CLOSE", "OPEN"),
    "timeout_notify_strategy": ("WARN", "FAILED", "WARNFAILED"),
    "warning_type": ("NONE", "SUCCESS", "FAILURE", "ALL"),
    "workflow_instance_priority": _PRIORITIES,
}
_HOLDING_JSON = ("task_params", "condition_params")
_ONLY_IN_LOGS = ("operator", "operate_time")


def entity(row: Mapping[str, Any]) -> Json:
    return {
        re.sub("_(.)", lambda found: found[1].upper(), column): _value(column, value)
        for column, value in row.items()
        if column not in _ONLY_IN_LOGS
    }


def _value(column: str, value: Any) -> Any:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M:%S}"
    if column in _WORDS:
        return dict(enumerate(_WORDS[column])).get(value, value)
    return unpacked(value) if column in _HOLDING_JSON else value
