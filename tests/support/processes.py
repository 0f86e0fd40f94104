"""Run a command and watch it and its children from outside, through Linux's /proc."""

import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

SAMPLE_SECONDS = 0.01


@dataclass
class Watched:
    returncode: int | None = None
    stdout: str = ""
    stderr: str = ""
    peak_megabytes: float = 0
    """The largest sum of resident high-water marks over the processes that were alive together."""
    command_lines: set[str] = field(default_factory=set)


def run_watched(command, **options):
    watched = Watched()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8", **options
    ) as process:
        try:
            while watched.returncode is None:
                _sample(process.pid, watched)
                with suppress(subprocess.TimeoutExpired):
                    watched.stdout, watched.stderr = process.communicate(timeout=SAMPLE_SECONDS)
                    watched.returncode = process.returncode
        finally:
            process.kill()
    return watched


def _sample(pid, watched):
    # Until a child that Java spawns has started its program, it shows its parent's memory as its own.
    distinct = set()
    for folder in family(pid):
        watched.command_lines.add(command := _read(folder / "cmdline").replace("\0", " "))
        distinct.add((command, sum(map(int, re.findall(r"VmHWM:\s+(\d+)", _read(folder / "status"))))))
    watched.peak_megabytes = max(watched.peak_megabytes, sum(kilobytes for _, kilobytes in distinct) / 1024)


def family(pid):
    folder = Path("/proc", str(pid))
    yield folder
    with suppress(OSError):
        for thread in (folder / "task").iterdir():
            for child in _read(thread / "children").split():
                yield from family(child)


def _read(path):
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except OSError:  # the process has just ended
        return ""
