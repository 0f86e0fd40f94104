"""The workflow that the user asks for, checked before anything is sent."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dq_task.configuration.config import Config
from dq_task.errors import InputError
from dq_task.quartz import quartz_cron
from dq_task.runner.preparation import prepare
from dq_task.scheduler.nodes import (
    folder_on_workers,
    holds_time,
    require_shared_store,
    shell_task_params,
    worker_program,
)
from dq_task.text import printable, shorten

_LONGEST_NAME = 200


@dataclass(frozen=True)
class Settings:
    """None leaves a setting as the scheduler has it."""

    worker_group: str | None = None
    environment: int | None = None
    tenant: str | None = None
    retries: int | None = None
    retry_minutes: int | None = None


@dataclass(frozen=True)
class Workflow:
    """Its paths are the workers'."""

    name: str
    files: Mapping[str, str]
    """By the name of the node that runs each."""
    included: Sequence[str]
    """The files of sets that those need."""
    dq: str
    config: str
    parameters: Mapping[str, str]
    cron: str | None
    timezone: str
    settings: Settings

    def task_params(self, node: str, release: str) -> dict[str, Any]:
        times = {name: value * holds_time(value) for name, value in self.parameters.items()}
        return shell_task_params(self.dq, self.files[node], self.config, times, release)


def read_workflow(
    sources: Sequence[str],
    config: Config,
    *,
    name: str | None,
    parameters: Mapping[str, str],
    cron: str | None,
    dq: str | None,
    worker_folder: str | None,
    settings: Settings,
) -> Workflow:
    if name is None and len(sources) > 1:
        raise InputError("a workflow of several files needs a --name")
    if not config.file.exists():
        raise InputError(f"there is no {config.file}: name the workers' configuration with --config")
    require_shared_store(config)
    files: dict[str, str] = {}
    included: list[Path] = []
    for source in sources:
        if source == "-":
            raise InputError("a worker cannot read standard input: save the checks in a file")
        file = prepare(source, config=config, parameters=parameters).file
        node = _valid_name(file.name, source)
        if node in files:
            raise InputError(f"{source}: another file's checks are named {node} too, and each node needs its own name")
        files[node] = _on_workers(Path(source), config, worker_folder)
        included += file.included
    workflow = Workflow(
        next(iter(files)) if name is None else _valid_name(name, "--name"),
        files,
        list(dict.fromkeys(_on_workers(path, config, worker_folder) for path in included)),
        worker_program(dq),
        _on_workers(config.file, config, worker_folder),
        dict(sorted(parameters.items())),
        None if cron is None else quartz_cron(cron),
        config.timezone.key,
        settings,
    )
    workflow.task_params(next(iter(files)), "3.3")  # refuses a parameter's name, whatever the release
    return workflow


def _valid_name(name: str, origin: str) -> str:
    if not 0 < len(name.strip()) <= _LONGEST_NAME or printable(name) != name:
        raise InputError(f"{origin}: {shorten(name, 40)!r} is not a name of 1 to {_LONGEST_NAME} printable characters")
    return name.strip()


def _on_workers(file: Path, config: Config, worker_folder: str | None) -> str:
    # Links stay unresolved: one such as /srv/current is meant to be followed on the day of the run.
    path, folder = (Path(os.path.normpath(place.absolute())) for place in (file, config.file.parent))
    if worker_folder is None:
        return str(path)
    if not path.is_relative_to(folder):
        raise InputError(f"{file}: with --worker-folder, the file must be under {folder}, as {config.file.name} is")
    return str(folder_on_workers(worker_folder, folder) / path.relative_to(folder))
