"""Shares out a job's memory between Python, the bulk readers and DuckDB."""

from __future__ import annotations

from dataclasses import dataclass
from threading import Semaphore

from dq_application.engines.embedded import machine
from dq_application.errors import UnavailableError
from dq_application.job.limits import LEAST_MEMORY, MEGABYTE, Limits, limit_name

# Allowances for Python with our libraries loaded, and one bulk reader at work.
_PYTHON = 170 * MEGABYTE
_READER = 130 * MEGABYTE
# DuckDB does not count all that it allocates.
_COUNTED_SHARE = 0.8
_FOR_A_THREAD = 100 * MEGABYTE
_MOST_THREADS_BY_DEFAULT = 4


@dataclass(frozen=True)
class Budget:
    total: int
    duckdb: int
    threads: int
    readers: Semaphore
    """Held while rows are drained from a database."""

    @classmethod
    def of(cls, limits: Limits, reads_databases: bool) -> Budget:
        total = limits.memory or default_memory(machine.total_memory())
        readers = max(1, min(total // 5 // _READER, 2 * limits.connections))
        duckdb = int((total - _PYTHON - readers * _READER * reads_databases) * _COUNTED_SHARE)
        threads = limits.threads or min(machine.processors(), _MOST_THREADS_BY_DEFAULT)
        return cls(total, duckdb, max(1, min(threads, duckdb // _FOR_A_THREAD)), Semaphore(readers))

    def shortage(self) -> UnavailableError:
        size = f"{self.total // MEGABYTE}MB"
        return UnavailableError(f"DuckDB needs more than {size} of memory for this; raise {limit_name('memory')}")


def default_memory(available: int) -> int:
    """A quarter, so that several runs fit side by side. A small container is taken to be for one run."""
    return max(available // 4, min(available * 3 // 4, 1000 * MEGABYTE), LEAST_MEMORY)
