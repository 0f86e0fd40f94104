"""What installed packages add to dq. Looking takes time, so it is done only for a name that is not built in."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from dq_application.errors import UnavailableError

RULES, SOURCES, CHANNELS = "dq_task.rules", "dq_task.sources", "dq_task.channels"


class PluginError(UnavailableError):
    spark_may_succeed = False


@dataclass(frozen=True)
class Plugin:
    group: str
    name: str
    """In lower case."""
    offers: tuple[tuple[str, str], ...]
    """Each package that has this name, with its `module:object`."""

    @property
    def package(self) -> str:
        return " and ".join(package for package, _ in self.offers)

    def __str__(self) -> str:
        return f"the {self.group.rpartition('.')[2][:-1]} {self.name} of the package {self.package}"

    def refusal(self, owner: str) -> str:
        return f"{self} is refused, since {owner} has that name"

    def load(self) -> Any:
        from importlib.metadata import EntryPoint

        if len(self.offers) > 1:
            raise PluginError(f"the packages {self.package} each have a {self.name}; uninstall all but one")
        try:
            return EntryPoint(self.name, self.offers[0][1], self.group).load()
        except (Exception, SystemExit) as error:
            raise PluginError(f"{self} cannot be loaded: {fault_in(error)}") from None


@cache
def installed(group: str) -> dict[str, Plugin]:
    """By name. None of them is imported."""
    from importlib.metadata import distributions

    offers: dict[str, dict[str, str]] = {}
    for package in distributions():
        try:
            points = [point for point in package.entry_points if point.group == group]
        except Exception:  # one package's damaged list must not hide the others'
            continue
        for point in points:
            # Of a package that is twice on the path, Python imports the first.
            offers.setdefault(point.name.lower(), {}).setdefault(package.metadata["Name"], point.value)
    return {name: Plugin(group, name, tuple(sorted(offers[name].items()))) for name in sorted(offers)}


def fault_in(error: BaseException) -> str:
    """For a plugin's author. Only for code that was given neither secrets nor rows."""
    from traceback import extract_tb

    ours = tuple(str(Path(__file__).parents[1] / name) for name in ("dq_application", "dq_task"))
    frames = [frame for frame in extract_tb(error.__traceback__) if not frame.filename.startswith(("<", *ours))]
    frames = [frame for frame in frames if "importlib" not in Path(frame.filename).parts]
    place = f" ({Path(frames[-1].filename).name}:{frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"
