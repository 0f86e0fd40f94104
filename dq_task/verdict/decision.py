"""The way in: from a check's measurement to its result, whatever the measure's shape."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from dq_task.check import Check, PastValue
from dq_task.results import CheckResult, Outcome
from dq_task.rules.measures import Assessment, ColumnList, DifferingRows, Listing, Survey
from dq_task.text import Phrase
from dq_task.verdict.baselines import without_failures_and_reruns
from dq_task.verdict.groups import judge_groups
from dq_task.verdict.judge import judge
from dq_task.verdict.measurement import Measurement
from dq_task.verdict.shares import in_percent


def decide(
    check: Check, measured: Measurement, time: datetime, history: Sequence[PastValue] | None, store: str
) -> CheckResult:
    """`history` is the check's own series, or None if the store could not be read."""
    measured = in_percent(check, measured) if check.as_share else measured
    history = without_failures_and_reruns(history, time) if history and check.skips_failed_runs else history
    if measured.error is None and check.grouping:
        return judge_groups(
            check, measured, time, history, lambda one, group, past: decide(one, group, time, past, store)
        )
    if isinstance(check.measure, DifferingRows):
        return judge(check, measured, time, history, store, Assessment(measured.actual, _kinds(measured.listing)))
    if measured.error is not None or not isinstance(check.measure, Survey | ColumnList):
        return judge(check, measured, time, history, store)

    # Only earlier times count, so that a retry meets the same past as the run that failed.
    latest = {past.time: past for past in history or () if past.memory is not None}
    earlier = [latest[then] for then in sorted(latest) if then < time.replace(tzinfo=None)]
    try:
        found = check.measure.assess(measured.listing, measured.rows_checked or 0, earlier)
    except ValueError as error:
        return judge(check, replace(measured, error=str(error)), time, history, store)
    result = judge(check, replace(measured, actual=found.actual), time, history, store, found)
    findings = found.findings if result.outcome is Outcome.FAILED or not found.explains_failure else None
    return replace(result, findings=findings, memory=found.memory if result.outcome is not Outcome.ERROR else None)


def _kinds(differences: Listing) -> tuple[Phrase]:
    sizes: dict[str, int] = dict(differences)
    missing, extra, changed = (f"{sizes.get(kind, 0):,}" for kind in ("missing", "extra", "changed"))
    english = f"{missing} missing from it, {extra} extra in it, {changed} changed"
    return (Phrase(english, f"目标表缺少 {missing} 行，多出 {extra} 行，{changed} 行的值不同"),)
