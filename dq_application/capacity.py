"""For a program that runs several jobs side by side."""

from __future__ import annotations

from dq_application.engines.embedded import machine
from dq_application.engines.embedded.budget import default_memory
from dq_application.job.limits import LEAST_MEMORY


def memory_for_each(jobs: int) -> int:
    """In bytes. Together they take at most three quarters of the machine, if that leaves each enough."""
    total = machine.total_memory()
    return max(min(default_memory(total), total * 3 // 4 // jobs), LEAST_MEMORY)
