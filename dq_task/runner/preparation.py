"""All that comes before the first query: read the input and compile it. Any fault here is an InputError."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any

from dq_application.errors import InvalidJobError
from dq_application.job.document import job_document
from dq_application.job.report import Report
from dq_task.check import CheckFile
from dq_task.compiler import CompiledJob, compile_job
from dq_task.config import Config, load_config
from dq_task.errors import InputError
from dq_task.inputs import read_checks
from dq_task.inputs.documents import Source, is_path
from dq_task.launchers.routing import Route
from dq_task.runner.business_time import business_time, given_time
from dq_task.text import digest

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Attempt:
    """One try at a file's checks, with an id and a folder for error rows that no other shares."""

    id: str
    source: str
    folder: str
    config: Config
    file: CheckFile
    compiled: CompiledJob
    error_row_limit: int | None

    @property
    def time(self) -> datetime:
        return business_time(self.file.time, self.config.timezone)

    def printable_job(self) -> dict[str, Any]:
        return job_document(self.route().printable_job())

    def report(self, engine: str, progress: Progress | None = None, explain: bool = False) -> Report:
        try:
            return self.route(progress).report(engine, explain)
        except InvalidJobError as error:
            raise InputError(f"{self.file.name}: {error}") from None

    def make_home(self) -> None:
        self.config.make_home(self.config.store_address.name, self.config.error_rows)

    def route(self, progress: Progress | None = None) -> Route:
        return Route(self.compiled.job, self.file, self.config, self.folder, progress)


def prepare(
    source: Source,
    *,
    config: Config | str | Path | None = None,
    time: str | datetime | None = None,
    biz_date: str | date | None = None,
    parameters: Mapping[str, object] | None = None,
    error_rows: int | None = None,
) -> Attempt:
    if error_rows is not None and (type(error_rows) is not int or error_rows < 0):
        raise InputError("error_rows: should be a whole number, 0 or more")
    if not isinstance(config, Config):
        config = load_config(config)
    moment = business_time(given_time(time, biz_date), config.timezone)
    attempt_id = os.urandom(8).hex()
    folder = f"{config.error_rows}/{moment:%Y-%m-%d}/{attempt_id}"
    values = {name: str(value) for name, value in (parameters or {}).items()}
    file = read_checks(source, config, moment, values)
    config = config.including(file.datasources)
    origin = digest(str(Path(source).absolute()), values) if is_path(source) else attempt_id
    compiled = compile_job(file, config, error_folder=folder, error_rows=error_rows)
    return Attempt(attempt_id, origin, folder, config, file, compiled, error_rows)
