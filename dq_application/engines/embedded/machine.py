"""What this process may use of its machine. In a container, that is less than the machine has."""

from __future__ import annotations

import math
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

_ROOT = Path("/")
_ON_DISK = "/var/tmp"


def total_memory(root: Path = _ROOT) -> int:
    files = ("memory.max", "memory.limit_in_bytes")
    quotas = [_read(folder / name) for folder in _control_groups(root, "memory") for name in files]
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([installed, *(int(quota) for quota in quotas if quota.isdecimal())])


def processors(root: Path = _ROOT) -> int:
    counts = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for folder in _control_groups(root, "cpu"):
        share = _read(folder / "cpu.max") or " ".join(_read(folder / f"cpu.cfs_{x}_us") for x in ("quota", "period"))
        quota, _, period = share.partition(" ")
        if quota.isdecimal() and period.isdecimal():
            counts.append(math.ceil(int(quota) / int(period)))
    return min(counts)


def spill_folder(root: Path = _ROOT) -> str:
    """Spilling to a /tmp that is itself in memory would free none."""
    usual = tempfile.gettempdir()
    if usual != "/tmp" or os.environ.get("TMPDIR"):
        return usual
    kinds = dict(line.split()[1:3] for line in _read(root / "proc/self/mounts").splitlines())
    is_in_memory = kinds.get(usual, kinds.get("/")) in ("tmpfs", "ramfs")
    return _ON_DISK if is_in_memory and os.access(_ON_DISK, os.W_OK) else usual


def _control_groups(root: Path, controller: str) -> Iterator[Path]:
    """The folders of this process's group and of those above it, in either version of cgroups."""
    for line in _read(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            own = Path(path.lstrip("/"))
            yield from (root / "sys/fs/cgroup" / controllers / group for group in (own, *own.parents))


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""
