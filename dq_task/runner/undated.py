"""Finds the checks for which one business day is like the next."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from dq_task.check import Check, CheckFile
from dq_task.configuration.config import Config
from dq_task.inputs.documents import Document
from dq_task.runner.preparation import Preparation, job_of

_DAYS_COMPARED = 3
"""Two might lie either side of the end of a week or a month."""


def undated_checks(
    preparation: Preparation, documents: Sequence[Document], time: datetime
) -> dict[tuple[int, int], tuple[CheckFile, Check]]:
    """Among the selected ones, by the positions of the file and of the check in it."""
    days = [preparation.read(documents, time + timedelta(days=number)) for number in range(_DAYS_COMPARED)]
    return {
        (number, position): (files[0], check)
        for number, files in enumerate(zip(*days, strict=True))
        for position, check in enumerate(files[0].checks)
        if preparation.selection.picks(check)
        and any(_is_same(position, one, other, preparation.config) for one, other in pairwise(files))
    }


def _is_same(position: int, one: CheckFile, other: CheckFile, config: Config) -> bool:
    if one.time == other.time:  # a form's own `data_time`
        return True
    is_same_table = one.checks[position].table == other.checks[position].table
    return is_same_table and _queries(position, one, config) == _queries(position, other, config)


def _queries(position: int, file: CheckFile, config: Config) -> object:
    job = job_of(file.checks[position], file, config)
    return job.readers, job.transformers, job.writers
