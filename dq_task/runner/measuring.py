"""Runs the attempts' jobs. Files about the same table go into one job, where the planner shares their scans."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from time import monotonic

from dq_application.job.report import Failure, Report
from dq_task.compiler import CompiledJob
from dq_task.compiler.job import compile_into
from dq_task.crashes import describe_crash
from dq_task.errors import InputError
from dq_task.runner.preparation import Attempt, Progress


@dataclass(frozen=True)
class Measured:
    attempt: Attempt
    """Its writers are those of the job that ran."""
    report: Report
    started_at: datetime
    seconds: float
    """Its share of the job's."""


def measure_all(
    attempts: Sequence[Attempt], engine: str, progress: Progress | None, may_refuse: bool = True
) -> Iterator[Measured]:
    """Job by job. An InputError says that nothing ran, so after the first job it is the checks' error instead."""
    for group in _groups(attempts):
        started_at, start, joint = datetime.now(group[0].config.timezone), monotonic(), _joined(group)
        try:
            report = joint.report(engine, progress)
        except InputError as error:
            if may_refuse:
                raise
            report = _failed(joint, engine, "it did not start", str(error))
        except Exception as error:
            # A crash, too, must be recorded and must reach someone.
            report = _failed(joint, engine, "it crashed", describe_crash(error))
        may_refuse, seconds, writers = False, monotonic() - start, iter(joint.compiled.writers)
        for attempt in group:
            count = len(attempt.file.checks)
            own = replace(attempt, compiled=CompiledJob(joint.compiled.job, tuple(islice(writers, count))))
            yield Measured(own, report, started_at, seconds * count / len(joint.file.checks))


def _failed(attempt: Attempt, engine: str, reason: str, complaint: str) -> Report:
    return Report(engine, reason, (Failure(complaint),) * len(attempt.compiled.job.writers), ())


def _groups(attempts: Sequence[Attempt]) -> list[list[Attempt]]:
    if len(attempts) == 1:
        return [list(attempts)]
    groups: list[tuple[object, set[tuple[str, str]], list[Attempt]]] = []
    for attempt in attempts:
        way, tables = _way_of(attempt), _tables_of(attempt)
        group = next((group for group in groups if group[0] == way and group[1] & tables), None)
        if group is None:
            groups.append(group := (way, set(), []))
        group[1].update(tables)
        group[2].append(attempt)
    return [members for _, _, members in groups]


def _tables_of(attempt: Attempt) -> set[tuple[str, str]]:
    tables = (table for check in attempt.file.checks for table in (check.table, check.target) if table)
    return {(table.datasource, table.full_name) for table in tables}


def _way_of(attempt: Attempt) -> object:
    """Equal for files that would each be sent to the same cluster in the same way."""
    file = attempt.file
    try:
        options = file.spark_options and file.spark_options()
    except InputError:  # it matters only if this file needs Spark
        return attempt.id
    return file.time, options, file.datasources, attempt.route().deciding_datasources()


def _joined(group: Sequence[Attempt]) -> Attempt:
    first, *others = group
    if not others:
        return first
    checks = tuple(check for attempt in group for check in attempt.file.checks)
    folders = [writers.folder for attempt in group for writers in attempt.compiled.writers]
    file = replace(first.file, name=f"{first.file.name} and {len(others)} more", checks=checks)
    return replace(first, file=file, compiled=compile_into(folders, file, first.config, first.error_row_limit))
