"""What the store adds to a verdict: a waiver that lets it through, or the trouble that it ends."""

from dataclasses import replace
from datetime import datetime
from itertools import takewhile
from typing import TYPE_CHECKING

from dq_task.results import CheckResult, Outcome, PastResult
from dq_task.runner.preparation import Attempt
from dq_task.store.timed_store import TimedStore

if TYPE_CHECKING:
    from sqlalchemy import Connection

_VERDICTS = (Outcome.PASSED, Outcome.FAILED)


def with_standing(checks: tuple[CheckResult, ...], attempt: Attempt, store: TimedStore) -> tuple[CheckResult, ...]:
    keys = [result.check.key(attempt.file.name) for result in checks]
    is_blocked, has_channels = any(result.blocks for result in checks), any(attempt.config.entries.alerts.values())

    def look_up(connection: Connection) -> tuple[CheckResult, ...]:
        from dq_task.store.past_results import last_results, recent_verdicts
        from dq_task.store.waivers import waivers_in_force

        waived = waivers_in_force(connection, attempt.config.timezone) if is_blocked else {}
        last = last_results(connection, keys, attempt.time, list(Outcome)) if has_channels else {}
        # An error in between does not end a failure.
        unsure = [key for key, found in last.items() if any(past.outcome not in _VERDICTS for past in found)]
        judged = last | (last_results(connection, unsure, attempt.time, _VERDICTS) if unsure else {})
        has_passed = {key for key, result in zip(keys, checks, strict=True) if result.outcome is Outcome.PASSED}
        mended = [key for key in has_passed if any(past.outcome is Outcome.FAILED for past in judged.get(key, ()))]
        verdicts: dict[str, list[PastResult]] = {}
        for past in recent_verdicts(connection, mended, attempt.time) if mended else ():
            verdicts.setdefault(past.key, []).append(past)
        return tuple(
            replace(
                result,
                waiver=waived[key].waiver if result.blocks and key in waived else None,
                recovers=_ended(result, attempt.time, last.get(key, []), judged.get(key, []), verdicts.get(key, [])),
            )
            for key, result in zip(keys, checks, strict=True)
        )

    return (store.transact(look_up) if is_blocked or has_channels else None) or checks


def _ended(
    result: CheckResult, time: datetime, last: list[PastResult], judged: list[PastResult], verdicts: list[PastResult]
) -> tuple[PastResult, ...]:
    def replaced(found: list[PastResult]) -> list[PastResult]:
        return [past for past in found if past.gives_way_to(time.replace(tzinfo=None), result.scope)]

    def newest_if(outcome: Outcome, found: list[PastResult]) -> list[PastResult]:
        return [past for past in replaced(found)[:1] if past.outcome is outcome]

    errors = [] if result.needs_attention else newest_if(Outcome.ERROR, last)
    failures = newest_if(Outcome.FAILED, judged) if result.outcome is Outcome.PASSED else []
    if failures:
        # A block that eased into an alert, or the reverse, was told to two groups.
        streak = takewhile(lambda past: past.outcome is Outcome.FAILED, replaced(verdicts))
        failures += [past for past in streak if past.blocking != failures[0].blocking][:1]
    return (*errors, *failures)
