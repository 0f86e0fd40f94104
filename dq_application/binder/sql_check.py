"""Checks a job's SQL with no engine and no source."""

from __future__ import annotations

from typing import cast

from dq_application.binder.coercion import Context
from dq_application.binder.job import Catalogue, JobBinder
from dq_application.job.model import Job


def check_sql(job: Job) -> None:
    """Raises the InvalidJobError that running it would."""
    # A binder turns to these two only when a writer's input is asked for.
    JobBinder(job, cast(Catalogue, None), cast(Context, None))
