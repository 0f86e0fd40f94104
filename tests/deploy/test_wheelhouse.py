import os
import platform
import subprocess
import sys
import zipfile

import pytest

from deploy.wheelhouse import WheelhouseError, Worker, build
from tests.support.installation import CHECKOUT


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Makes a wheel in a folder that is all that pip may see."""
    (index := tmp_path / "index").mkdir()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(index))

    def publish(name, version, *requirements, tag="py3-none-any"):
        about = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", "Requires-Python: >=3.10"]
        about += ["Provides-Extra: more", *(f"Requires-Dist: {each}" for each in requirements)]
        with zipfile.ZipFile(file := index / f"{name}-{version}-{tag}.whl", "w") as wheel:
            wheel.writestr(f"{name}-{version}.dist-info/METADATA", "\n".join(about))
            wheel.writestr(f"{name}-{version}.dist-info/WHEEL", f"Wheel-Version: 1.0\nTag: {tag}\n")
        return file

    return publish


def test_the_workers_python_platform_and_extras_choose_the_wheels(publish, tmp_path):
    for_old_python, for_arm = "engine<2; python_version < '3.11'", "helper; platform_machine == 'aarch64'"
    app = publish("app", 1, "shared", for_old_python, for_arm, "unwanted; python_version >= '3.11'")
    publish("engine", 1, tag="cp310-cp310-manylinux2014_aarch64")
    publish("engine", 1, tag="cp310-cp310-manylinux2014_x86_64")
    publish("engine", 2)
    publish("helper", 1, "shared[more]<2")
    publish("shared", 1, "addition; extra == 'more'")
    publish("shared", 2)
    publish("addition", 1)
    (folder := tmp_path / "wheels").mkdir()
    (folder / "app-0-py3-none-any.whl").touch()

    assert build(app, {"more"}, Worker("3.10", "manylinux_2_28_aarch64"), folder) == "app[more]"

    assert sorted(file.name.removesuffix("-py3-none-any.whl") for file in folder.iterdir()) == [
        "addition-1",
        "app-1",
        "engine-1-cp310-cp310-manylinux2014_aarch64.whl",
        "helper-1",
        "shared-1",
    ]


@pytest.mark.parametrize(
    "extras, worker, held, complaint",
    [
        ({"mroe"}, (), "app", "no extra named mroe"),
        (set(), ("3.9",), "app", "needs Python >=3.10"),
        (set(), ("3.12", "arm64"), "app", "not a platform"),
        (set(), ("3.12", "manylinux_2_17_x86_64"), "app", "engine has no wheel for Python 3.12 on manylinux_2_17"),
        (set(), (), "other", "holds other wheels"),
    ],
)
def test_what_cannot_be_built_is_named_and_changes_nothing(publish, tmp_path, extras, worker, held, complaint):
    publish("engine", 1, tag="py3-none-manylinux_2_28_x86_64")
    (earlier := tmp_path / f"{held}-0-py3-none-any.whl").touch()
    with pytest.raises(WheelhouseError, match=complaint):
        build(publish("app", 1, "engine"), extras, Worker(*worker), tmp_path)
    assert list(tmp_path.glob("*.whl")) == [earlier]


@pytest.mark.services
@pytest.mark.parametrize("version", ["", platform.python_version().rpartition(".")[0]])
def test_dq_installs_and_runs_with_no_index(tmp_path, version):
    settings = [f"WHEELHOUSE={tmp_path}/wheelhouse", "EXTRAS=hive,avro", f"PYTHON_VERSION={version}"]
    subprocess.run(["make", "wheelhouse", *settings], cwd=CHECKOUT, check=True)
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    offline = {"PATH": str(tmp_path / "venv/bin"), "HOME": str(tmp_path), "PIP_CONFIG_FILE": os.devnull}

    def run(*words):
        return subprocess.run(words, cwd=tmp_path, env=offline, check=True, stdout=subprocess.PIPE, text=True).stdout

    run("pip", "install", "--no-index", "--find-links", "wheelhouse", "dq-task[hive,avro]")

    run("python", "-c", "import fastavro, pyhive.hive, puresasl")
    assert {"PASS", "BLOCK"} <= set(run("dq", "demo").split())
