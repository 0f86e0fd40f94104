"""Measure, judge, record, alert."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import replace
from datetime import date, datetime
from functools import partial
from pathlib import Path

from dq_application.application import ENGINES
from dq_application.errors import nearest
from dq_application.job.report import Failure, Report
from dq_task.alerts.delivery import deliver
from dq_task.alerts.run_messages import run_message, unheard
from dq_task.config import Config
from dq_task.crashes import describe_crash
from dq_task.errors import InputError
from dq_task.inputs.documents import Source
from dq_task.results import CheckResult, Delivery, Outcome, RunResult, SchedulerIds
from dq_task.runner.judging import judge_all
from dq_task.runner.preparation import Attempt, Progress, prepare
from dq_task.runner.standing import with_standing
from dq_task.store.timed_store import TimedStore
from dq_task.text import Phrase

_LONGEST_ID = 255
_VERDICTS = {
    Outcome.PASSED: Phrase("passed", "检查通过"),
    Outcome.FAILED: Phrase("failed", "检查失败"),
    Outcome.NO_BASELINE: Phrase("was measured", "已完成统计"),
}

logger = logging.getLogger("dq_task")


def run(
    source: Source,
    *,
    config: Config | str | Path | None = None,
    time: str | datetime | None = None,
    biz_date: str | date | None = None,
    parameters: Mapping[str, object] | None = None,
    engine: str = "auto",
    error_rows: int | None = None,
    observe: bool = False,
    workflow_id: str | int | None = None,
    workflow_instance_id: str | int | None = None,
    task_instance_id: str | int | None = None,
    progress: Progress | None = None,
) -> RunResult:
    """Run the checks of a suite or a task form, given as a path or as a mapping.

    `time` is the business time, by default now; `biz_date` is the day before it. `error_rows` caps the bad rows
    written for each check. With `observe`, a failed check alerts and does not block.
    Wrong input raises InputError before anything runs; whatever goes wrong later is in the result.
    """
    if engine not in ENGINES:
        raise InputError(f"engine: {engine} is not known.{nearest(engine, ENGINES)}")
    ids = SchedulerIds(*map(_scheduler_id, (workflow_id, workflow_instance_id, task_instance_id)))
    attempt = prepare(source, config=config, time=time, biz_date=biz_date, parameters=parameters, error_rows=error_rows)
    database, storage = attempt.config.store, attempt.route().storage()
    started_at = datetime.now(attempt.config.timezone)
    attempt.make_home()
    with TimedStore(database) as store:
        report = _measure(attempt, engine, progress)
        if progress:
            progress("recording the results")
        checks = judge_all(attempt, report, store, storage)
        checks = with_standing(tuple(map(_observed, checks)) if observe else checks, attempt, store)
        result = RunResult(
            attempt.id, attempt.file.name, attempt.time, started_at, report.engine, report.reason, checks, str(database)
        )
        result = replace(result, ids=ids, source=attempt.source, storage=storage)
        store.record(result)
        if store.error:
            result = replace(result, checks=tuple(map(_unrecorded, checks)), store_error=store.error)
        return replace(result, alerts=_alert(result, attempt.config, store))


def _alert(result: RunResult, config: Config, store: TimedStore) -> Delivery:
    try:
        if unheard(result, config):
            logger.warning("some of this run's news is for the group default, which is not under `alerts`")
        return deliver(partial(run_message, result), config, store)
    except Exception as error:  # the verdict is on record, and stands
        logger.warning("no alert was sent: %s", complaint := describe_crash(error))
        return Delivery(undelivered=(complaint,))


def _scheduler_id(given: str | int | None) -> str | None:
    text = "" if given is None else str(given).strip()
    if text.startswith("${"):
        raise InputError(f"the scheduler did not fill in {text}; DolphinScheduler 3.1 has only system.task.instance.id")
    if len(text) > _LONGEST_ID:
        raise InputError(f"a scheduler's id may have at most {_LONGEST_ID} characters")
    return text or None


def _measure(attempt: Attempt, engine: str, progress: Progress | None) -> Report:
    try:
        return attempt.report(engine, progress)
    except InputError:
        raise
    except Exception as error:
        # A crash, too, must be recorded and must reach someone.
        return Report(engine, "it crashed", (Failure(describe_crash(error)),) * len(attempt.compiled.job.writers), ())


def _observed(result: CheckResult) -> CheckResult:
    spared = ("This run only observes. Otherwise it would have been blocked.",) if result.blocks else ()
    return replace(result, check=replace(result.check, blocks=False, notes=(*result.check.notes, *spared)))


def _unrecorded(result: CheckResult) -> CheckResult:
    """A verdict that is not on record is no verdict, but whoever reads this still needs the numbers."""
    if result.outcome is Outcome.ERROR:
        return result
    verdict = _VERDICTS[result.outcome]
    return replace(
        result,
        outcome=Outcome.ERROR,
        message=f"{result.message}; it {verdict.english}, but was not recorded",
        chinese=f"{result.chinese}；{verdict.chinese}，但结果未能保存",
        recovers=(),
        unrecorded=result.outcome,
    )
