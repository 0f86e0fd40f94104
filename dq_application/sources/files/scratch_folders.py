"""A job holds a lock on its scratch folder, so that a later job can tell one that `kill -9` has left, and remove it."""

from __future__ import annotations

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from zlib import crc32

_SECONDS_TO_LOCK = 60


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """For rows or secrets, which must not stay on the disk for good."""
    folder = new_scratch_folder(None)
    with ExitStack() as held:
        hold(folder, held)
        held.callback(shutil.rmtree, folder, ignore_errors=True)
        yield folder


def new_scratch_folder(parent: str | None) -> Path:
    # On a shared disk, one machine does not see the locks that another has on folders.
    prefix = f"dq-job-{crc32(os.fsencode(os.uname().nodename)):08x}-"
    folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
    now = folder.stat().st_mtime  # a file server has a clock of its own
    for other in folder.parent.glob(f"{prefix}*"):
        with suppress(OSError), ExitStack() as held:
            status = other.lstat()
            is_old = status.st_uid == os.geteuid() and status.st_mtime < now - _SECONDS_TO_LOCK
            if is_old and hold(other, held):
                shutil.rmtree(other)
    return folder


def hold(folder: Path, until: ExitStack) -> bool:
    """False if a job holds it, or if its file system has no locks."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        until.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False
