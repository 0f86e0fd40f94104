"""The results as Markdown, with what they were measured on."""

import os
import platform
import re
import textwrap
from importlib.metadata import version
from pathlib import Path

from benchmarks.rows import ROWS
from tests.support.databases import ScratchDatabase

HEADINGS = ["Row", "Work", "Peer", "dq s", "Peer s", "Ratio", "Target", "dq MB", "Peer MB", "Found"]
PACKAGES = ["dq-task", "duckdb", "connectorx", "adbc-driver-postgresql", "pyarrow", "sqlglot", "pyspark"]


def table(timings):
    header = map(_joined, [HEADINGS, ["---"] * len(HEADINGS)])
    return "\n".join([*header, *(line(name, *pair) for name, pair in timings.items())])


def conditions(workbench, runs):
    method = f"Whole processes; the median of {runs} runs after a warm-up. Peak memory includes child processes."
    method += " G2 and W2 are timed once, and the memory of a W row is only its caller's."
    if workbench.scale != 1:
        method += f" **Every table has {workbench.scale:g} times its stated rows.**"
    software = [
        f"Python {platform.python_version()}",
        *(f"{package} {version(package)}" for package in PACKAGES),
        *map(_server_version, workbench.servers.values()),
    ]
    return f"{method}\n\nHardware: {_hardware()}.\n\nSoftware: {', '.join(software)}."


def line(name, ours, peer):
    row, ratio = ROWS[name], peer.seconds / ours.seconds
    if row.most_megabytes:
        found, target, is_met = "", f"{row.most_megabytes:,} MB", ours.peak_megabytes <= row.most_megabytes
    elif row.target < 1:
        found, target, is_met = f"{1 / ratio:.2f} of the time", f"at most {1 / row.target:g}", ratio >= row.target
    else:
        found, target, is_met = f"{ratio:.{1 if ratio >= 3 else 2}f}x", f"{row.target:g}x", ratio >= row.target
    seconds = (f"{each.seconds:.2f}" for each in (ours, peer))
    megabytes = (f"{each.peak_megabytes:,.0f}" for each in (ours, peer))
    answer = textwrap.shorten(str(ours.answer), 60, placeholder=" …")
    return _joined([name, row.work, peer.name, *seconds, found, target + ", missed" * (not is_met), *megabytes, answer])


def _joined(cells):
    return f"| {' | '.join(cells)} |"


def _server_version(server):
    with ScratchDatabase(server.admin) as admin:
        ((text,),) = admin.rows("SELECT version()")
    return f"{'MariaDB' if admin.kind == 'mysql' else 'PostgreSQL'} {re.search(r'[0-9.]+', text)[0]}"


def _hardware():
    model = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    gibibytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, {gibibytes:.0f} GiB"
