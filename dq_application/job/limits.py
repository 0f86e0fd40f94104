"""How much a job may take of its machine and of its databases, as its settings say."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from dq_application.errors import InvalidJobError
from dq_application.job.database import Database

SETTINGS = {
    "memory": "spark.dq.memory",
    "threads": "spark.dq.threads",
    "spill": "spark.dq.spill",
    "connections": "spark.dq.connections",
    "statement_timeout": "spark.dq.statementTimeout",
}
"""By their keys in dq.yaml."""

MEGABYTE = 10**6
LEAST_MEMORY = 350 * MEGABYTE

_MOST_COUNT = 1024
_MOST_TERABYTES = 1000
_LONGEST_DAYS = 24  # PostgreSQL counts milliseconds in 31 bits
_SECONDS = {"ms": 0.001, "": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_BYTES = {
    "mb": 10**6,
    "gb": 10**9,
    "tb": 10**12,
    # Spark writes 2g, and Kubernetes 2Gi.
    **{prefix + end: 2**bits for prefix, bits in (("m", 20), ("g", 30), ("t", 40)) for end in ("", "i", "ib")},
}


@dataclass(frozen=True)
class Limits:
    memory: int = 0
    """In bytes. By default the machine decides this, `threads` and `spill`."""
    threads: int = 0
    spill: str = ""
    connections: int = 3
    statement_timeout: float = 2 * 3600
    """In seconds; 0 for none."""

    @classmethod
    def of(cls, settings: Mapping[str, str], database: Database | None = None) -> Limits:
        values = {}
        for key, general in SETTINGS.items():
            name = setting_for(key, database) if setting_for(key, database) in settings else general
            try:
                if settings.get(name):
                    values[key] = read_limit(key, settings[name])
            except ValueError as error:
                raise InvalidJobError(f"{name} {error}") from None
        return cls(**values)


def setting_for(key: str, database: Database | None = None) -> str:
    """That of one database outranks the job's."""
    return f"{SETTINGS[key]}.{database}" if database else SETTINGS[key]


def limit_name(key: str) -> str:
    """For a message, whose reader may have set it in either place."""
    return f"limits.{key} ({SETTINGS[key]})"


def read_limit(key: str, text: str) -> Any:
    """Raises ValueError, with words that follow the limit's name."""
    readers: dict[str, Callable[[str], object]] = {"memory": _memory, "spill": _folder, "statement_timeout": _timeout}
    return readers.get(key, _count)(text)


def seconds_in(text: str) -> float | None:
    return _amount(text, _SECONDS)


def _amount(text: str, units: Mapping[str, float]) -> float | None:
    found = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) *([a-z]*)", text.strip().lower())
    return float(found[1]) * units[found[2]] if found and found[2] in units else None


def _memory(text: str) -> int:
    size = _amount(text, _BYTES)
    if size is None:
        raise ValueError("should be a size such as 400MB or 2GB")
    if size < LEAST_MEMORY:
        raise ValueError(f"should be at least {LEAST_MEMORY // MEGABYTE}MB, since it counts all of dq's processes")
    if size > _MOST_TERABYTES * _BYTES["tb"]:
        raise ValueError(f"should be at most {_MOST_TERABYTES}TB")
    return int(size)


def _folder(text: str) -> str:
    if re.match(r"\w+://", text.strip()):
        raise ValueError("should be a folder on this machine, not a URL")
    return text


def _timeout(text: str) -> float:
    seconds = seconds_in(text)
    if seconds is None or 0 < seconds < 1 or seconds > _LONGEST_DAYS * _SECONDS["d"]:
        raise ValueError(f"should be a time from 1s to {_LONGEST_DAYS}d, such as 30m or 2h, or 0 for no limit")
    return seconds


def _count(text: str) -> int:
    if not re.fullmatch("[0-9]{1,4}", text.strip()) or not 1 <= int(text) <= _MOST_COUNT:
        raise ValueError(f"should be a whole number from 1 to {_MOST_COUNT}")
    return int(text)
