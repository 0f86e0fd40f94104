"""All that comes before the first query: read the input and compile it. Any fault here is an InputError."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path
from typing import Any

from dq_application.application import check_sql
from dq_application.errors import InvalidJobError
from dq_application.job.document import job_document
from dq_application.job.model import Job
from dq_application.job.report import Report
from dq_task.check import Check, CheckFile
from dq_task.compiler import CompiledJob, compile_job
from dq_task.configuration.config import Config, load_config
from dq_task.errors import InputError, Mistake, MistakesError, mistakes_of
from dq_task.inputs import read_checks
from dq_task.inputs.documents import Document, Source, load_document
from dq_task.inputs.folders import is_folder
from dq_task.launchers.routing import Route
from dq_task.runner.business_time import business_time, given_time
from dq_task.runner.selection import Patterns, Selection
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
    path: str = ""
    unselected: int = 0
    """How many of the file's checks are left out."""

    @property
    def time(self) -> datetime:
        return business_time(self.file.time, self.config.timezone)

    def printable_job(self) -> dict[str, Any]:
        compiled = compile_job(
            self.file, self.config, error_folder=self.folder, error_rows=self.error_row_limit, alone=True
        )
        return job_document(replace(self, compiled=compiled).route().printable_job())

    def report(self, engine: str, progress: Progress | None = None, explain: bool = False) -> Report:
        try:
            return self.route(progress).report(engine, explain)
        except InvalidJobError as error:
            self.check_sql()
            raise InputError(f"{self.file.name}: {error}") from None

    def check_sql(self) -> None:
        """As the application will before its first query, but blaming the checks that are at fault."""
        if not _sql_fault(self.compiled.job):
            return
        faults = ((check, _sql_fault(job_of(check, self.file, self.config))) for check in self.file.checks)
        if mistakes := [Mistake(check.place_in(self.file), fault) for check, fault in faults if fault]:
            raise MistakesError(mistakes)

    def make_home(self) -> None:
        self.config.make_home(self.config.store_address.name, self.config.error_rows)

    def route(self, progress: Progress | None = None) -> Route:
        file = self.file
        return Route(self.compiled.job, self.config, self.folder, file.datasources_used, file.spark_options, progress)


@dataclass(frozen=True)
class Preparation:
    """What all the files and days of one command share."""

    config: Config
    parameters: dict[str, str]
    error_rows: int | None
    selection: Selection

    @classmethod
    def of(
        cls,
        config: Config | str | Path | None,
        parameters: Mapping[str, object] | None,
        error_rows: int | None = None,
        *patterns: Patterns,
    ) -> Preparation:
        if error_rows is not None and (type(error_rows) is not int or error_rows < 0):
            raise InputError("error_rows: should be a whole number, 0 or more")
        values = {name: str(value) for name, value in (parameters or {}).items()}
        config = config if isinstance(config, Config) else load_config(config)
        return cls(config, values, error_rows, Selection.of(*patterns))

    def read(self, documents: Sequence[Document], time: datetime, known: Iterable[Mistake] = ()) -> list[CheckFile]:
        """Raises for the mistakes in all of them, along with the `known` ones."""
        return _each(lambda document: read_checks(document, self.config, time, self.parameters), documents, known)

    def attempts(
        self,
        documents: Sequence[Document],
        files: Sequence[CheckFile],
        time: datetime,
        left_out: Collection[tuple[int, int]] = (),
    ) -> list[Attempt]:
        """One for each file with a selected check. `left_out` has positions of a file, and of a check in it."""
        self.selection.refuse_idle_patterns([check for file in files for check in file.checks])

        def selected(number: int) -> Attempt | None:
            file = files[number]
            kept = (check for position, check in enumerate(file.checks) if (number, position) not in left_out)
            checks = tuple(filter(self.selection.picks, kept))
            if not checks:
                return None
            attempt = self.compiled(documents[number], replace(file, checks=checks), time)
            if len(files) > 1:  # else the application does it, before anything runs
                attempt.check_sql()
            return replace(attempt, unselected=len(file.checks) - len(checks))

        return list(filter(None, _each(selected, range(len(files)))))

    def compiled(self, document: Document, file: CheckFile, time: datetime) -> Attempt:
        attempt_id, path = os.urandom(8).hex(), document.path
        folder = f"{self.config.error_rows}/{time:%Y-%m-%d}/{attempt_id}"
        identity = str(path.absolute()) if path else document.sent_from
        origin = digest(identity, self.parameters) if identity else attempt_id
        config = self.config.including(file.datasources)
        compiled = compile_job(file, config, error_folder=folder, error_rows=self.error_rows)
        return Attempt(
            attempt_id, origin, folder, config, file, compiled, self.error_rows, document.label if identity else ""
        )


def prepare(
    source: Source,
    *,
    config: Config | str | Path | None = None,
    time: str | datetime | None = None,
    biz_date: str | date | None = None,
    parameters: Mapping[str, object] | None = None,
    error_rows: int | None = None,
    checks: Patterns = (),
    tags: Patterns = (),
    skip_checks: Patterns = (),
    skip_tags: Patterns = (),
) -> Attempt:
    """For one file."""
    if is_folder(source):
        raise InputError(f"{source!s}: this is a folder, and only run, backfill and validate take one")
    preparation = Preparation.of(config, parameters, error_rows, checks, tags, skip_checks, skip_tags)
    moment = business_time(given_time(time, biz_date), preparation.config.timezone)
    documents = [load_document(source)]
    (attempt,) = preparation.attempts(documents, preparation.read(documents, moment), moment)
    return attempt


def job_of(check: Check, file: CheckFile, config: Config) -> Job:
    """What one check measures."""
    alone = replace(file, checks=(check,))
    return compile_job(alone, config.including(file.datasources), error_folder="", error_rows=0).job


def _sql_fault(job: Job) -> str:
    try:
        check_sql(job)
    except InvalidJobError as error:
        return str(error)
    return ""


def _each[T, U](step: Callable[[T], U], items: Iterable[T], known: Iterable[Mistake] = ()) -> list[U]:
    results, mistakes = [], list(known)
    for item in items:
        try:
            results.append(step(item))
        except InputError as error:
            mistakes += mistakes_of(error)
    if mistakes:
        raise MistakesError(mistakes)
    return results
