"""The defaults follow the container's quotas, not the host's size."""

import tempfile

import pytest

from dq_application.engines.embedded import machine
from dq_application.engines.embedded.budget import default_memory

VERSION_2 = {
    "proc/self/cgroup": "0::/pod/task",
    "sys/fs/cgroup/pod/task/memory.max": "max",
    "sys/fs/cgroup/pod/task/cpu.max": "max 100000",
    "sys/fs/cgroup/pod/memory.max": "500000000",
    "sys/fs/cgroup/pod/cpu.max": "50000 100000",
}
VERSION_1 = {
    "proc/self/cgroup": "4:memory:/docker/a\n2:cpu,cpuacct:/docker/a",
    "sys/fs/cgroup/memory/memory.limit_in_bytes": "500000000",
    "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "100000",
    "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000",
}


def lay_out(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2])
def test_quotas_are_found(tmp_path, files):
    lay_out(tmp_path, files)

    assert (machine.total_memory(tmp_path), machine.processors(tmp_path)) == (500_000_000, 1)


@pytest.mark.parametrize(("megabytes", "share"), [(16_000, 4000), (2000, 1000), (600, 450)])
def test_the_default_memory_is_a_share(megabytes, share):
    assert default_memory(megabytes * 10**6) == share * 10**6


@pytest.mark.parametrize(("kind", "folder"), [("tmpfs", "/var/tmp"), ("ext4", "/tmp")])
def test_spills_avoid_a_tmp_in_memory(tmp_path, monkeypatch, kind, folder):
    lay_out(tmp_path, {"proc/self/mounts": f"/dev/a / ext4 rw 0 0\nnone /tmp {kind} rw 0 0"})
    monkeypatch.delenv("TMPDIR", raising=False)
    monkeypatch.setattr(tempfile, "tempdir", "/tmp")

    assert machine.spill_folder(tmp_path) == folder
