"""Runs files for each business day of a range, oldest first, so that each day has the history of those before it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo

from dq_application.errors import nearest
from dq_task.alerts.backfill_messages import backfill_message
from dq_task.batch_results import BackfillResult
from dq_task.check import Check, CheckFile
from dq_task.configuration.config import Config
from dq_task.errors import InputError, Mistake, MistakesError
from dq_task.inputs.folders import Sources, find_documents, is_one_file, label_of
from dq_task.results import RunKind, RunResult
from dq_task.runner.business_time import business_time, midnight_of
from dq_task.runner.execution import alert
from dq_task.runner.preparation import Preparation, Progress
from dq_task.runner.recording import Manner, carry_out, open_store
from dq_task.runner.selection import Patterns
from dq_task.runner.undated import undated_checks
from dq_task.store.timed_store import TimedStore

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
    files = preparation.read(found.documents, times[0], found.mistakes)
    attempts = preparation.attempts(found.documents, files, times[0])
    same = undated_checks(preparation, found.documents, times[0])
    selected = sum(len(attempt.file.checks) for attempt in attempts)
    if same and (undated == "refuse" or (undated == "skip" and len(same) == selected)):
        raise _refusal(same.values(), may_skip=len(same) < selected)

    def run_day(time: datetime, store: TimedStore, may_refuse: bool) -> list[RunResult]:
        files = preparation.read(found.documents, time)
        attempts = preparation.attempts(found.documents, files, time, left_out=same if undated == "skip" else ())
        todays = replace(manner, progress=progress and partial(_tell, progress, time))
        results = {result.id: result for result in carry_out(attempts, todays, store, may_refuse)}
        return [results[attempt.id] for attempt in attempts]

    with open_store(attempts) as store:
        days, not_run = _each_day(run_day, times, store)
        runs = [run for day in days.values() for run in day]
        name = runs[0].name if is_one_file(source) and runs[0].name == runs[-1].name else label_of(source)
        result = replace(
            BackfillResult.of(name, times[0], runs),
            kind=RunKind.SEED if seed else RunKind.WHOLE,
            unselected=sum(len(file.checks) for file in files) - selected,
            times=tuple(times),
            days=days,
            not_run=not_run,
            undated=tuple(check.name for _, check in same.values()),
            runs_undated=undated == "run",
        )
        return result if seed else replace(result, alerts=alert(partial(backfill_message, result), runs, config, store))


def _each_day(
    run_day: Callable[[datetime, TimedStore, bool], list[RunResult]], times: Sequence[datetime], store: TimedStore
) -> tuple[dict[date, list[RunResult]], dict[date, str]]:
    """The runs of each day, and why a day has none. Only the first may raise, since nothing has run by then."""
    days = {times[0].date(): run_day(times[0], store, True)}
    not_run = {}
    for time in times[1:]:
        days[time.date()] = []
        if store.error:
            not_run[time.date()] = "the store has failed, so nothing could be recorded"
            continue
        try:
            days[time.date()] = run_day(time, store, False)
        except InputError as error:
            not_run[time.date()] = str(error)
    return days, not_run


def _refusal(undated: Iterable[tuple[CheckFile, Check]], may_skip: bool) -> InputError:
    listing = MistakesError(Mistake(check.place_in(file), f"{check.name} {_SAME_ROWS}") for file, check in undated)
    skipping = "--undated skip to leave such checks out, or " * may_skip
    return InputError(f"{listing}\n{_ADVICE}; or give {skipping}--undated run to record the same values anyway")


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
