"""Collects the wheels from which pip installs dq on a worker that has no network.

`pip download --python-version` will not do by itself: it judges a requirement's markers by the Python that runs it,
and makes no wheel of a package that is published only as source.
"""

import argparse
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from email import message_from_bytes
from email.message import Message
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name, parse_wheel_filename

CHECKOUT = Path(__file__).resolve().parents[1]

_OWN_PYTHON = "{}.{}".format(*sys.version_info)
_PLATFORM = re.compile(r"manylinux_2_(\d+)_(\w+)")
_OLDER_NAMES = {17: "manylinux2014", 12: "manylinux2010", 5: "manylinux1"}


class WheelhouseError(Exception):
    pass


@dataclass(frozen=True)
class Worker:
    python: str = _OWN_PYTHON
    platform: str = ""
    """By default, this machine's."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"3\.\d+", self.python):
            raise WheelhouseError(f"{self.python} is not a Python version such as 3.14")
        if self.platform and not _PLATFORM.fullmatch(self.platform):
            raise WheelhouseError(f"{self.platform} is not a platform such as manylinux_2_28_aarch64 (glibc 2.28, Arm)")

    def __str__(self) -> str:
        this_machine = " ".join(filter(None, [platform.system(), platform.machine(), *platform.libc_ver()]))
        return f"Python {self.python} on {self.platform or this_machine}"

    def needs(self, requirement: Requirement, extras: set[str]) -> bool:
        facts = {"python_version": self.python, "python_full_version": f"{self.python}.0"}
        if found := _PLATFORM.fullmatch(self.platform):
            facts |= {"os_name": "posix", "sys_platform": "linux", "platform_system": "Linux"}
            facts["platform_machine"] = found[2]
        marker = requirement.marker
        return not marker or any(marker.evaluate(facts | {"extra": extra}) for extra in {"", *extras})

    def pip_options(self) -> Iterator[str]:
        if self.python != _OWN_PYTHON:
            yield f"--python-version={self.python}"
        if found := _PLATFORM.fullmatch(self.platform):
            for glibc in range(int(found[1]), 4, -1):  # pip does not infer the older ones
                for name in filter(None, [f"manylinux_2_{glibc}", _OLDER_NAMES.get(glibc)]):
                    yield f"--platform={name}_{found[2]}"


def build(project: Path, extras: set[str], worker: Worker, folder: Path) -> str:
    """Gives the requirement to install. `folder` changes only once all the wheels are there."""
    with tempfile.TemporaryDirectory() as scratch:
        own = _pip("wheel", str(project), Path(scratch))
        name, about = _name(own), _metadata(own)
        if any(folder.glob("*.whl")) and name not in map(_name, folder.glob("*.whl")):
            raise WheelhouseError(f"{folder} holds other wheels; name a folder of its own")
        if worker.python not in SpecifierSet(about.get("Requires-Python", "")):
            raise WheelhouseError(f"{name} needs Python {about['Requires-Python']}")
        if unknown := extras - set(known := about.get_all("Provides-Extra", [])):
            raise WheelhouseError(f"there is no extra named {min(unknown)}. Choose from: {', '.join(known)}")
        wheels = _with_dependencies(own, extras, worker, Path(scratch))
        folder.mkdir(parents=True, exist_ok=True)
        for old in folder.glob("*.whl"):
            old.unlink()
        for wheel in wheels:
            shutil.move(wheel, folder)
    return f"{name}[{','.join(sorted(extras))}]" if extras else name


def _with_dependencies(own: Path, extras: set[str], worker: Worker, scratch: Path) -> list[Path]:
    """The newest wheels that meet every limit seen. One that a later limit rules out is fetched again."""
    wheels, limits = {_name(own): own}, dict[str, SpecifierSet]()
    seen, pending = set[tuple[Path, frozenset[str]]](), [(_name(own), extras)]
    asked_extras: dict[str, set[str]] = {}
    while pending:
        name, extras = pending.pop(0)
        (asked := asked_extras.setdefault(name, set())).update(extras)
        if (state := (wheels[name], frozenset(asked))) in seen:
            continue
        seen.add(state)
        for requirement in map(Requirement, _metadata(wheels[name]).get_all("Requires-Dist", [])):
            if worker.needs(requirement, asked):
                needed = canonicalize_name(requirement.name)
                limit = limits[needed] = limits.get(needed, SpecifierSet()) & requirement.specifier
                if needed not in wheels or not limit.contains(parse_wheel_filename(wheels[needed].name)[1], True):
                    wheels[needed] = _fetch(f"{needed}{limit}", worker, scratch)
                pending.append((needed, requirement.extras))
    return list(wheels.values())


def _fetch(requirement: str, worker: Worker, scratch: Path) -> Path:
    options = list(worker.pip_options())
    try:
        file = _pip("download", requirement, scratch, "--prefer-binary", *options)
        if file.suffix != ".whl":
            # What is built here may suit only this machine, and then pip refuses it.
            file = _pip("download", str(_pip("wheel", str(file), scratch)), scratch, *options)
    except WheelhouseError as error:
        raise WheelhouseError(f"{error}\n{requirement} has no wheel for {worker}") from None
    print(file.name, flush=True)
    return file


def _pip(command: str, requirement: str, scratch: Path, *options: str) -> Path:
    """The one file that it leaves."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    place = "--wheel-dir" if command == "wheel" else "--dest"
    words = [sys.executable, "-m", "pip", command, "--quiet", "--no-deps", place, str(folder), *options, requirement]
    done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode:
        raise WheelhouseError(f"pip {command} failed:\n{done.stderr.strip()}")
    return next(folder.iterdir())


def _name(wheel: Path) -> str:
    return parse_wheel_filename(wheel.name)[0]


def _metadata(wheel: Path) -> Message:
    with zipfile.ZipFile(wheel) as archive:
        file = next(name for name in archive.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name))
        return message_from_bytes(archive.read(file))


def main() -> None:
    parser = argparse.ArgumentParser(description="Collect the wheels that install dq with no network.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--extras", default="", help="such as hive,spark")
    parser.add_argument("--python", default="", help="the worker's, such as 3.14")
    parser.add_argument("--platform", default="", help="the worker's, such as manylinux_2_28_aarch64")
    given = parser.parse_args()
    try:
        worker = Worker(given.python or _OWN_PYTHON, given.platform)
        requirement = build(CHECKOUT, set(re.findall(r"[^,\s]+", given.extras)), worker, given.folder)
    except WheelhouseError as error:
        sys.exit(f"wheelhouse: {error}")
    print(f"\n{given.folder} is for {worker}. Copy it there, and in a venv run:")
    print(f"  pip install --no-index --find-links {given.folder.name} '{requirement}'")


if __name__ == "__main__":
    main()
