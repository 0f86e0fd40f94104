"""Turns what was measured into a run's result, and puts that on record."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from dq_application.application import ENGINES
from dq_application.errors import nearest
from dq_application.job.report import Waiting
from dq_task.errors import InputError
from dq_task.results import CheckResult, Outcome, RunKind, RunResult, SchedulerIds
from dq_task.runner.hosting import Host
from dq_task.runner.judging import judge_all
from dq_task.runner.measuring import Measured, measure_all
from dq_task.runner.preparation import Attempt, Progress
from dq_task.runner.standing import with_standing
from dq_task.store.timed_store import TimedStore
from dq_task.text import Phrase

_HEAD_START_SECONDS = 0.2
"""For the job to send its queries. Loading the store's libraries would hold it up, and can wait until it waits."""

_VERDICTS = {
    Outcome.PASSED: Phrase("passed", "检查通过"),
    Outcome.FAILED: Phrase("failed", "检查失败"),
    Outcome.NO_BASELINE: Phrase("was measured", "已完成统计"),
}


@dataclass(frozen=True)
class Manner:
    """How a command's attempts are carried out."""

    engine: str
    progress: Progress | None = None
    observe: bool = False
    seed: bool = False
    ids: SchedulerIds = field(default_factory=SchedulerIds)
    is_trial: bool = False

    def __post_init__(self) -> None:
        if self.engine not in ENGINES:
            raise InputError(f"engine: {self.engine} is not known.{nearest(self.engine, ENGINES)}")


def open_store(attempts: Sequence[Attempt], host: Host | None = None) -> TimedStore:
    """It is the last step that may find a mistake, and the first that leaves a trace."""
    database = attempts[0].config.store
    for attempt in attempts:
        attempt.route().storage()
    attempts[0].make_home()
    return TimedStore(database, _HEAD_START_SECONDS, host.store if host else None)


def carry_out(
    attempts: Sequence[Attempt], manner: Manner, store: TimedStore, may_refuse: bool = True
) -> Iterator[RunResult]:
    """Each as soon as it is recorded, which is not always in the order given."""

    def progress(words: str) -> None:
        if isinstance(words, Waiting):
            store.open_now()
        if manner.progress:
            manner.progress(words)

    for measured in measure_all(attempts, manner.engine, progress, may_refuse):
        progress("recording the results")
        result = _judged(measured, manner, store)
        if not manner.is_trial:
            store.record(result)
        if store.error:
            result = replace(result, checks=tuple(map(_unrecorded, result.checks)), store_error=store.error)
        yield result


def _judged(measured: Measured, manner: Manner, store: TimedStore) -> RunResult:
    attempt, report = measured.attempt, measured.report
    storage = attempt.route().storage()
    checks = judge_all(attempt, report, store, storage)
    if manner.seed:
        checks = tuple(map(_seeded, checks))
    else:
        checks = with_standing(tuple(map(_observed, checks)) if manner.observe else checks, attempt, store)
    return RunResult(
        attempt.id,
        attempt.file.name,
        attempt.time,
        measured.started_at,
        report.engine,
        report.reason,
        checks,
        str(attempt.config.store),
        ids=manner.ids,
        source=attempt.source,
        storage=storage,
        file=attempt.path,
        kind=RunKind.SEED if manner.seed else RunKind.PART if attempt.unselected else RunKind.WHOLE,
        unselected=attempt.unselected,
        seconds=measured.seconds,
    )


def _observed(result: CheckResult) -> CheckResult:
    spared = ("This run only observes. Otherwise it would have been blocked.",) if result.blocks else ()
    return replace(result, check=replace(result.check, blocks=False, notes=(*result.check.notes, *spared)))


def _seeded(result: CheckResult) -> CheckResult:
    """A value with no verdict. A day from before the table had rows must not pull its baselines down."""
    if result.outcome is Outcome.ERROR:
        return result
    seeded = replace(result, check=replace(result.check, blocks=False), outcome=Outcome.NO_BASELINE, chinese="")
    if result.rows_checked == 0 and not result.check.allow_empty:
        return replace(
            seeded, actual=None, expected=None, memory=None, message="there are no rows, so no value was seeded"
        )
    return replace(seeded, message=f"seeded, not judged: {result.message}")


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
