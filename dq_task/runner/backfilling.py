"""Runs files for each business day of a range, oldest first, so that each day has the history of those before it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo

from dq_application.errors import nearest
from dq_task.alerts.backfill_messages import backfill_message
from dq_task.batch_results import BackfillResult
from dq_task.config import Config
from dq_task.errors import InputError, Mistake, MistakesError
from dq_task.inputs.folders import Sources, find_documents, is_one_file, label_of
from dq_task.results import RunKind, RunResult
from dq_task.runner.business_time import business_time, midnight_of
from dq_task.runner.execution import alert
from dq_task.runner.preparation import Preparation, Progress
from dq_task.runner.recording import Manner, carry_out, open_store
from dq_task.runner.selection import Patterns
from dq_task.runner.undated import undated_checks

MAX_DAYS = 1000
UNDATED = ("refuse", "skip", "run")

_SAME_ROWS = "would measure the same rows on one day as on the next"
_ADVICE = "Pick each day's rows by the business time, as dt = '$[yyyyMMdd-1]' does"


def backfill(
    source: Sources,
    start: str | date,
    end: str | date,
    *,
    at: str = "00:00",
    seed: bool = False,
    undated: str = "refuse",
    config: Config | str | Path | None = None,
    parameters: Mapping[str, object] | None = None,
    checks: Patterns = (),
    tags: Patterns = (),
    skip_checks: Patterns = (),
    skip_tags: Patterns = (),
    engine: str = "auto",
    error_rows: int | None = None,
    observe: bool = False,
    progress: Progress | None = None,
) -> BackfillResult:
    """Like `run`, for the business time `at` on each day from `start` to `end`, with one alert for all of them.

    With `seed` it only adds values to history. `undated` says what to do about checks that would measure the same
    rows on each day: `refuse` the backfill, `skip` them or `run` them.
    """
    if undated not in UNDATED:
        raise InputError(f"undated: {undated} is not known.{nearest(undated, UNDATED)}")
    if seed and error_rows:
        raise InputError("error_rows: seeding writes none")
    manner = Manner(engine, observe=observe, seed=seed)
    preparation = Preparation.of(config, parameters, 0 if seed else error_rows, checks, tags, skip_checks, skip_tags)
    config = preparation.config
    times = _business_times(start, end, at, config.timezone)
    found = find_documents(source, config)
    attempts = preparation.attempts(found.documents, times[0], found.mistakes)
    same = undated_checks(preparation, found.documents, times[0])
    has_dated = len(same) < sum(len(attempt.file.checks) for attempt in attempts)
    if same and (undated == "refuse" or (undated == "skip" and not has_dated)):
        listing = MistakesError(
            Mistake(check.place_in(file), f"{check.name} {_SAME_ROWS}") for file, check in same.values()
        )
        skipping = "--undated skip to leave such checks out, or " * has_dated
        raise InputError(f"{listing}\n{_ADVICE}; or give {skipping}--undated run to record the same values anyway")

    runs: list[RunResult] = []
    days: dict[date, list[RunResult]] = {time.date(): [] for time in times}
    not_run: dict[date, str] = {}
    with open_store(attempts) as store:
        for time in times:
            try:
                if store.error and runs:
                    not_run[time.date()] = "the store has failed, so nothing could be recorded"
                    continue
                attempts = preparation.attempts(found.documents, time, left_out=same if undated == "skip" else ())
                todays = replace(manner, progress=progress and partial(_tell, progress, time))
                results = {result.id: result for result in carry_out(attempts, todays, store, may_refuse=not runs)}
                days[time.date()] = [results[attempt.id] for attempt in attempts]
                runs += days[time.date()]
            except InputError as error:
                if not runs:
                    raise
                not_run[time.date()] = str(error)
        result = BackfillResult.of(
            runs[0].name if is_one_file(source) and runs[0].name == runs[-1].name else label_of(source),
            times[0],
            runs,
            kind=RunKind.SEED if seed else RunKind.WHOLE,
            times=tuple(times),
            days=days,
            not_run=not_run,
            undated=tuple(check.name for _, check in same.values()),
            runs_undated=undated == "run",
        )
        return result if seed else replace(result, alerts=alert(partial(backfill_message, result), runs, config, store))


def _business_times(start: str | date, end: str | date, at: str, zone: ZoneInfo) -> list[datetime]:
    first, last = midnight_of(start, "from"), midnight_of(end, "to")
    clock = re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9]))?", str(at).strip())
    days, today = (last - first).days + 1, datetime.now(zone).date()
    if not clock:
        raise InputError(f"at: '{at}' is not a time of day such as 02:00 or 02:00:30")
    if days < 1:
        raise InputError(f"to: {last.date()} is before the first day, {first.date()}")
    if days > MAX_DAYS:
        raise InputError(f"the range has {days:,} days, and the limit is {MAX_DAYS:,}")
    if last.date() > today:
        raise InputError(f"to: {last.date()} has not come yet; today is {today} in {zone}")
    first = first.replace(hour=int(clock[1]), minute=int(clock[2]), second=int(clock[3] or 0))
    return [business_time(first + timedelta(days=number), zone) for number in range(days)]


def _tell(progress: Progress, time: datetime, step: str) -> None:
    progress(f"{time:%Y-%m-%d}: {step}")
