"""Measure, judge, record, alert."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

from dq_task.alerts.channel import Channel
from dq_task.alerts.delivery import deliver
from dq_task.alerts.message import Message
from dq_task.alerts.run_messages import run_message, unheard
from dq_task.batch_results import BatchResult
from dq_task.configuration.config import Config
from dq_task.crashes import describe_crash
from dq_task.errors import InputError
from dq_task.inputs.folders import Sources, find_documents, is_one_file, label_of
from dq_task.results import Delivery, RunResult, SchedulerIds
from dq_task.runner.business_time import business_time, given_time
from dq_task.runner.hosting import Host
from dq_task.runner.preparation import Preparation, Progress
from dq_task.runner.recording import Manner, carry_out, open_store
from dq_task.runner.selection import Patterns
from dq_task.store.timed_store import TimedStore

_LONGEST_ID = 255

logger = logging.getLogger("dq_task")


def run(
    source: Sources,
    *,
    config: Config | str | Path | None = None,
    time: str | datetime | None = None,
    biz_date: str | date | None = None,
    parameters: Mapping[str, object] | None = None,
    checks: Patterns = (),
    tags: Patterns = (),
    skip_checks: Patterns = (),
    skip_tags: Patterns = (),
    engine: str = "auto",
    error_rows: int | None = None,
    observe: bool = False,
    workflow_id: str | int | None = None,
    workflow_instance_id: str | int | None = None,
    task_instance_id: str | int | None = None,
    progress: Progress | None = None,
    host: Host | None = None,
) -> RunResult:
    """Run a file of checks, given as a path or as a mapping. For a folder or several files, it gives a BatchResult.

    `time` is the business time, by default now; `biz_date` is the day before it. `checks` and `tags` select by
    patterns of names and tags. `error_rows` caps the bad rows written for each check. With `observe`, a failed check
    alerts and does not block. Wrong input raises InputError before anything runs; whatever goes wrong later is in
    the result. `host` is for the server.
    """
    ids = SchedulerIds(*map(_scheduler_id, (workflow_id, workflow_instance_id, task_instance_id)))
    manner = Manner(engine, progress, observe, ids=ids, is_trial=bool(host and host.is_trial))
    preparation = Preparation.of(config, parameters, error_rows, checks, tags, skip_checks, skip_tags)
    config = preparation.config
    moment = business_time(given_time(time, biz_date), config.timezone)
    found = find_documents(source, config)
    if host:
        for document in (*found.documents, *found.files_of_sets):
            config = host.vet(document, config)
        preparation = replace(preparation, config=config)
    files = preparation.read(found.documents, moment, found.mistakes)
    attempts = preparation.attempts(found.documents, files, moment)
    if host:
        host.admit(attempts)
    with open_store(attempts, host) as store:
        results = {
            result.id: result if manner.is_trial else _announced(result, config, store)
            for result in carry_out(attempts, manner, store)
        }
    runs = [results[attempt.id] for attempt in attempts]
    if is_one_file(source):
        return runs[0]
    batch = BatchResult.of(label_of(source), moment, runs)
    return replace(batch, unselected=sum(len(file.checks) for file in files) - len(batch.checks))


def _announced(result: RunResult, config: Config, store: TimedStore) -> RunResult:
    return replace(result, alerts=alert(lambda channel: run_message(result, channel), [result], config, store))


def alert(
    compose: Callable[[Channel], Message | None], runs: Sequence[RunResult], config: Config, store: TimedStore
) -> Delivery:
    try:
        if any(unheard(result, config) for result in runs):
            logger.warning("some of this run's news is for the group default, which is not under `alerts`")
        return deliver(compose, config, store)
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
