"""Removes old results, metric documents and error rows. It first makes a plan, which can be shown."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import partial
from itertools import groupby
from time import sleep

from sqlalchemy import Connection

from dq_task.configuration.config import Config
from dq_task.errors import InputError
from dq_task.fail_when import Comparison
from dq_task.operations.old_error_rows import ErrorRoot, find_old_error_rows, remove_error_rows
from dq_task.store.exclusions import read_omissions
from dq_task.store.metrics import count_documents_before, delete_some_documents_before
from dq_task.store.needed_runs import needed_runs
from dq_task.store.old_runs import error_row_places, remove_runs, runs_before
from dq_task.store.store import Store
from dq_task.verdict.baselines import window

_SECONDS_FOR_OTHER_WRITERS = 0.1
"""SQLite has one writer and no queue: a run gets its turn only if it tries during a pause."""


@dataclass(frozen=True)
class Pruning:
    before: date
    baselines_from: date
    """The earliest day that a baseline reads, for a run of yesterday or later."""
    runs: dict[date, list[str]]
    results: int
    kept_for_baselines: int
    kept_as_last: int
    """Both count runs that are old enough to go."""
    documents: int
    error_rows: list[ErrorRoot]

    @property
    def shortens_baselines(self) -> bool:
        return any(day >= self.baselines_from for day in self.runs)


def plan_pruning(config: Config, store: Store, before: date, shorten_baselines: bool) -> Pruning:
    today = datetime.now(config.timezone).date()
    if before > today:
        raise InputError(f"before: {before} has not come yet; today is {today} in {config.timezone}")
    end, yesterday = datetime.combine(before, time()), datetime.combine(today - timedelta(days=1), time())
    start = min(window(comparison, yesterday)[0] for comparison in Comparison if comparison.uses_history)

    def needed(connection: Connection) -> set[str]:
        omissions = read_omissions(connection, config.entries.holidays)
        return needed_runs(connection, omissions, None if shorten_baselines else yesterday)

    old, last = store.transact(partial(runs_before, end=end)), store.transact(needed)
    unread = [run for run in old if shorten_baselines or run.business_time < start]
    going = [run for run in unread if run.id not in last]
    return Pruning(
        before,
        start.date(),
        {day: [run.id for run in runs] for day, runs in groupby(going, lambda run: run.business_time.date())},
        sum(run.results for run in going),
        len(old) - len(unread),
        len(unread) - len(going),
        store.transact(partial(count_documents_before, tmst=_tmst(before, config))),
        find_old_error_rows(config, store.transact(partial(error_row_places, end=end)), before),
    )


def prune(config: Config, store: Store, plan: Pruning) -> None:
    """Error rows go first, since only the results know where some of them are. It may be stopped, and run again."""
    pause = _SECONDS_FOR_OTHER_WRITERS if config.store.kind == "sqlite" else 0
    for root in plan.error_rows:
        remove_error_rows(root, config)
    for day, run_ids in plan.runs.items():
        store.transact(partial(remove_runs, day=day, run_ids=run_ids))
        sleep(pause)
    while store.transact(partial(delete_some_documents_before, tmst=_tmst(plan.before, config))):
        sleep(pause)


def _tmst(day: date, config: Config) -> int:
    return int(datetime.combine(day, time(), config.timezone).timestamp()) * 1000
