"""Describes a table's rows in two passes over them, or a few more if it has hundreds of columns."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from dq_application.application import ENGINES
from dq_application.errors import nearest, nearest_column
from dq_application.job.model import MASK
from dq_application.job.report import Failure
from dq_task.configuration.config import Config, load_config
from dq_task.errors import InputError
from dq_task.profiling.commonest import Commonest
from dq_task.profiling.model import ColumnProfile, Profile
from dq_task.profiling.partitions import PartitionFinder
from dq_task.profiling.readings import readings_of
from dq_task.profiling.subject import Subject, answered
from dq_task.profiling.totals import measure_totals, only_row, totals_query
from dq_task.runner.business_time import business_time
from dq_task.runner.preparation import Progress


def profile(
    datasource: str,
    table: str,
    *,
    config: Config | str | Path | None = None,
    filter: str | None = None,
    partition: str | None = None,
    all_rows: bool = False,
    sensitive: Collection[str] = (),
    time: str | datetime | None = None,
    prefers_finished: bool = False,
    engine: str = "auto",
    progress: Progress | None = None,
) -> Profile:
    """The newest partition as of `time`, unless there is a `filter` or `all_rows` is set.

    `partition` names the column of days, where that cannot be guessed. With `prefers_finished`, today's partition is
    taken only if there is no earlier one. Raises InputError, or UnreadableError if the table cannot be read.
    """
    if sum(map(bool, (filter, partition, all_rows))) > 1:
        raise InputError("give only one of a filter, a partition column and all rows")
    if engine not in ENGINES:
        raise InputError(f"engine: {engine} is not known.{nearest(engine, ENGINES)}")
    config = config if isinstance(config, Config) else load_config(config)
    hidden = (sensitive,) if isinstance(sensitive, str) else tuple(sensitive)
    subject = Subject(
        config, business_time(time, config.timezone), datasource, table, filter or "", hidden, engine, progress
    )
    newest = None if filter or all_rows else PartitionFinder(subject, prefers_finished).find(partition)
    if newest:
        subject = subject.where(newest.filter, business_time(newest.end, config.timezone))

    types = subject.column_types()
    for name in subject.filled.sensitive:
        if name.lower() not in map(str.lower, types):  # a typing mistake would show the values
            raise InputError(f"sensitive: {table} has no column {name}.{nearest_column(name, types)}")
    rows, columns, notes = measure_totals(subject, types)
    commonest = Commonest.of(columns, rows)
    columns, doubts = _looked_into(subject, columns, commonest)
    shown, name = tuple(map(_masked, columns)), subject.filled.name
    return Profile(
        datasource, name, subject.filled.filter, newest, subject.time, rows, shown, commonest.rows, (*notes, *doubts)
    )


def _looked_into(
    subject: Subject, columns: Sequence[ColumnProfile], commonest: Commonest
) -> tuple[list[ColumnProfile], list[str]]:
    """The second pass. A column that needs a setting to be read, such as `date_order`, stays text, with a note."""
    guesses = [(each, reading) for each in columns for reading in readings_of(each)]
    questions = [totals_query(*reading.aggregates.values()) for _, reading in guesses]
    answers = subject.ask_together([*questions, *([commonest.query] if commonest.names else [])])
    known: dict[str, ColumnProfile] = {}
    doubts: dict[str, str] = {}
    for (each, reading), answer in zip(guesses, answers, strict=False):
        if isinstance(answer, Failure):
            doubts.setdefault(each.name, f"{each.name} is left as text: {answer.message}")
            continue
        found = dict(zip(reading.aggregates, only_row(answer, subject.config.timezone), strict=True))
        if found["fitting"] == each.values and (concluded := reading.conclude(found)):
            known.setdefault(each.name, concluded)
    columns = [known.get(each.name, each) for each in columns]
    columns = commonest.added_to(columns, answered(answers[-1])) if commonest.names else columns
    return columns, [doubt for name, doubt in doubts.items() if name not in known]


def _masked(each: ColumnProfile) -> ColumnProfile:
    mask = None if each.min is None else MASK
    return replace(each, min=mask, max=mask, mean=None) if each.sensitive else each
