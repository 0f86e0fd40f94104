"""Makes ordinary results of a definition's checks: judged, recorded and told as a suite's are."""

import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from dq_application.errors import ApplicationError
from dq_application.job.model import Job
from dq_application.job.report import Files
from dq_task.alerts.run_messages import run_message
from dq_task.areas import Area, spelled
from dq_task.check import Check, CheckFile, PastValue, Series
from dq_task.compiler import CompiledJob
from dq_task.griffin.definition import Definition
from dq_task.griffin.documents import Document
from dq_task.griffin.findings import Findings, RecordSet
from dq_task.griffin.venue import Venue
from dq_task.griffin.verdicts.measuring import Moment
from dq_task.griffin.verdicts.stream_history import StreamHistory
from dq_task.griffin.verdicts.thresholds import Threshold, read_thresholds
from dq_task.results import CheckResult, Outcome, RunKind, RunResult
from dq_task.runner.execution import alert
from dq_task.runner.preparation import Attempt
from dq_task.runner.standing import with_standing
from dq_task.store.timed_store import TimedStore
from dq_task.text import digest
from dq_task.verdict.decision import decide
from dq_task.verdict.omissions import Omissions


class Judge:
    def __init__(self, definition: Definition, venue: Venue) -> None:
        self._definition, self._venue, self._config = definition, venue, venue.config
        self._thresholds = read_thresholds(definition, venue.config)
        self._started_at = datetime.now(venue.config.timezone)
        self._met: set[str] = set()
        """The checks whose metric this process has seen."""
        self._histories: dict[str, StreamHistory] = {}

    def verdicts(
        self, documents: Sequence[Document], findings: Findings, areas: frozenset[Area], store: TimedStore
    ) -> list[RunResult]:
        """One run for each time."""
        times = sorted({document["tmst"] for document in documents})
        if not (times or self._definition.is_streaming):
            times = [self._definition.timestamp or int(self._started_at.timestamp() * 1000)]
        moments = [
            Moment(self._definition, tmst, [each for each in documents if each["tmst"] == tmst], findings)
            for tmst in times
        ]
        self._met |= {each.check.name for each in self._thresholds if any(moment.has(each) for moment in moments)}
        runs = []
        for moment in moments:
            # A stream files some metrics under the window's end, and others under each micro-batch.
            due = [each for each in self._thresholds if moment.renews(each) or each.check.name not in self._met]
            run = self._run(moment.tmst, findings.report.engine, findings.report.reason, len(due))
            if due:
                runs.append(self._settled(replace(run, checks=self._judged(run, moment, due, areas, store)), store))
        return runs

    def failure(self, tmst: int, complaint: str, areas: frozenset[Area], store: TimedStore) -> None:
        checks = tuple(CheckResult(each.check, Outcome.ERROR, complaint, areas=areas) for each in self._thresholds)
        self._settled(replace(self._run(tmst, self._venue.engine, "it failed", len(checks)), checks=checks), store)

    def _run(self, tmst: int, engine: str, reason: str, count: int) -> RunResult:
        name, zone, unjudged = self._definition.name, self._config.timezone, len(self._thresholds) - count
        return RunResult(
            id=os.urandom(8).hex(),
            name=name,
            time=datetime.fromtimestamp(tmst // 1000, zone),
            started_at=datetime.now(zone) if self._definition.is_streaming else self._started_at,
            engine=engine,
            engine_reason=reason,
            checks=(),
            store=str(self._config.store),
            source=digest("griffin", name),
            kind=RunKind.PART if unjudged else RunKind.WHOLE,
            unselected=unjudged,
        )

    def _judged(
        self, run: RunResult, moment: Moment, due: list[Threshold], areas: frozenset[Area], store: TimedStore
    ) -> tuple[CheckResult, ...]:
        checks = [_filed(each.check, areas) for each in due]
        omissions = store.omissions(checks, self._config.entries.holidays)
        results: list[CheckResult] = []
        for threshold, check, history in zip(due, checks, self._pasts(checks, run.time, omissions, store), strict=True):
            check = replace(check, excuse=omissions.excuse(check, run.name, run.time))
            result = decide(check, moment.measurement(threshold), run.time, history, run.store)
            if result.outcome is Outcome.PASSED and (doubt := moment.findings.doubt):
                result = CheckResult(check, Outcome.ERROR, f"{result.message}; but {doubt}")
            if check.name in self._histories and result.actual is not None and not check.excuse:
                self._histories[check.name].add(run.time, result.actual)
            if result.outcome is Outcome.FAILED and (records := moment.records(threshold)):
                folder = f"{self._config.error_rows}/{run.time:%Y-%m-%d}/{run.id}/{len(results) + 1}"
                result = self._with_error_rows(result, records, moment.tmst, folder)
            results.append(replace(result, areas=areas))
        return tuple(results)

    def _pasts(
        self, checks: list[Check], time: datetime, omissions: Omissions, store: TimedStore
    ) -> Sequence[Sequence[PastValue] | None]:
        if not self._definition.is_streaming:
            return store.history(checks, time, omissions)
        kept = self._histories
        for check in checks:
            if check.reads_history and not (check.name in kept and kept[check.name].is_for(check, omissions)):
                kept[check.name] = StreamHistory(check, omissions)
        return [kept[check.name].before(time, store) if check.reads_history else () for check in checks]

    def _with_error_rows(self, result: CheckResult, records: RecordSet, tmst: int, folder: str) -> CheckResult:
        from dq_task.griffin.verdicts.error_rows import write_error_rows

        try:
            files: Files | None = write_error_rows(records, tmst if self._definition.is_streaming else None, folder)
        except (ApplicationError, OSError) as error:
            return CheckResult(result.check, Outcome.ERROR, f"{result.message}; {error}")
        return replace(result, error_rows=files.path, error_row_count=files.count) if files else result

    def _settled(self, run: RunResult, store: TimedStore) -> RunResult:
        """Recorded, and told."""
        file = CheckFile(run.name, tuple(result.check for result in run.checks), run.time)
        attempt = Attempt(run.id, run.source, "", self._config, file, CompiledJob(Job("", (), (), ()), ()), None)
        run = replace(run, checks=with_standing(run.checks, attempt, store), storage=self._venue.storage)
        changed, news = run, run.checks
        if self._definition.is_streaming:
            from dq_task.griffin.verdicts.news import sifted

            changed, news = store.transact(partial(sifted, run)) or (changed, news)
        if changed.checks:
            store.record(changed if len(changed.checks) == len(run.checks) else replace(changed, kind=RunKind.PART))
        if store.error:
            news = tuple(replace(each, outcome=Outcome.ERROR, unrecorded=each.outcome, recovers=()) for each in news)
        told = replace(run, checks=news, store_error=store.error)
        return replace(run, alerts=alert(partial(run_message, told), [told], self._config, store))


def _filed(check: Check, areas: frozenset[Area]) -> Check:
    """Under its data too, so that taking another measure's name does not lead to that one's history."""
    return replace(check, rule_name="metric", series=Series(digest(check.identity, spelled(areas)), "metric"))
