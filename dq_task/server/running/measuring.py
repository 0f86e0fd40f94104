"""What a worker does with one of Griffin's definitions."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

from dq_application.job.model import Job
from dq_task.areas import Area
from dq_task.caller import acting_for
from dq_task.configuration.config import Config
from dq_task.griffin.definition import Definition
from dq_task.griffin.findings import Findings
from dq_task.griffin.loading import load_definition
from dq_task.griffin.parts import within, wrong
from dq_task.griffin.venue import Venue
from dq_task.griffin.verdicts.areas import areas_read
from dq_task.launchers.routing import Route
from dq_task.results import ExitStatus, exact_json
from dq_task.server.access import griffin_guard
from dq_task.server.access.griffin_job_guard import admit_job
from dq_task.server.access.principal import Principal
from dq_task.server.running.envs import env_for
from dq_task.server.running.griffin_calls import GRIFFIN_SLOT, GriffinCall
from dq_task.server.running.room import NoRoomError, room_in
from dq_task.server.running.states import HTTP_STATUSES, Answer
from dq_task.server.running.traces import Sample
from dq_task.server.running.worker_process import line

if TYPE_CHECKING:
    from dq_task.griffin.batch import BatchOutcome
    from dq_task.launchers.watching import OnBatch

SAMPLED_ROWS = 100
MOST_SAMPLED_CHARACTERS = 500_000

_MISSED = "__missRecords"


@dataclass(frozen=True)
class _ServersVenue(Venue):
    """It sees each job before it runs."""

    answerable: Sequence[Principal] = ()
    on_batch: OnBatch | None = None

    def route(self, job: Job, datasources: Collection[str]) -> Route:
        for who in self.answerable:
            admit_job(who, job, datasources, self)
        return replace(super().route(job, datasources), on_batch=self.on_batch)


class _BatchVenue(_ServersVenue):
    def clear_scratch(self) -> None:
        """Not yet: the sample is read from there."""

    def leave(self) -> None:
        super().clear_scratch()


@dataclass(frozen=True)
class Measuring:
    call: GriffinCall
    answerable: Sequence[Principal]
    config: Config

    def batch(self) -> Answer:
        from dq_task.griffin.batch import run_batch

        definition, entry = self._vetted(is_streaming=False), self.config.entries.griffin
        env, definition = env_for(definition, self.config)
        datasources = griffin_guard.datasources_in(definition, self.config)
        needs = {name: room_in(self.config, name) for name in datasources if not self._is_left_to_cluster(name)}
        if not line.ask((definition.name, needs | {GRIFFIN_SLOT: entry.runs_at_once})):
            raise NoRoomError
        venue = _BatchVenue(self.config, env, entry.engine, line.say, answerable=self.answerable, on_batch=_tell)
        venue = replace(venue, sampled_rows=SAMPLED_ROWS if definition.measures or _missed_sets(definition) else 0)
        try:
            with acting_for(self.answerable[0].name):
                # What a console sink says may hold rows, and a run's log holds none.
                outcome = run_batch(definition, venue, say=lambda _: None)
            if sample := _sample(definition, outcome.findings, self.config):
                _tell(Sample(sample))
        finally:
            venue.leave()
        return _answer(outcome, areas_read(outcome.findings, self.config))

    def stream(self, accepts_lost_state: bool) -> None:
        from dq_task.griffin.streaming import run_stream

        env, definition = env_for(self._vetted(is_streaming=True), self.config)
        with acting_for(self.answerable[0].name):
            venue = _ServersVenue(self.config, env, answerable=self.answerable)
            run_stream(
                definition, venue, say=lambda _: None, show=lambda _: None, accepts_lost_state=accepts_lost_state
            )

    def _is_left_to_cluster(self, datasource: str) -> bool:
        """Spark reads such tables past HiveServer2, which the default limit is there to spare."""
        entry = self.config.entries.datasources[datasource]
        if not entry.cluster or entry.runs_at_once or self.config.entries.griffin.engine == "embedded":
            return False
        return getattr(self.config.address(datasource), "kind", "") == "hive"

    def _vetted(self, is_streaming: bool) -> Definition:
        for who in self.answerable:
            griffin_guard.vet_definition(who, self.call.definition, self.config)
        definition = load_definition(self.call.definition, self.config)
        if definition.is_streaming != is_streaming:
            kind = "streaming" if is_streaming else "batch"
            raise wrong(within(definition.place, "process.type"), f"must be {kind}, as its job is")
        return definition


def _tell(trace: object) -> None:
    with suppress(OSError, EOFError):  # with the server gone, the run must still clean up
        line.ask(trace)


def _missed_sets(definition: Definition) -> set[str]:
    """The names that accuracy's missed rows go by."""
    rules = (
        [] if definition.measures else [rule for rule in definition.evaluate_rule.rules if rule.dq_type == "accuracy"]
    )
    outs = ((out.name, rule.out_dataframe_name) for rule in rules for out in rule.out if out.type.startswith("record"))
    return {_MISSED, *(name for names in outs for name in names)} if rules else set()


def _sample(definition: Definition, findings: Findings, config: Config) -> str:
    from dq_task.griffin.sinks.json_lines import json_lines

    sets = (*findings.samples, *(records for records in findings.records if records.name in _missed_sets(definition)))
    lines = (each for records in sets for each in json_lines(records, config.timezone.key))
    text = "".join(f"{each}\n" for each in islice(lines, SAMPLED_ROWS))
    return text[: text.rfind("\n", 0, MOST_SAMPLED_CHARACTERS) + 1]


def _answer(outcome: BatchOutcome, areas: Collection[Area]) -> Answer:
    verdicts = outcome.verdicts
    status = ExitStatus(verdicts.exit_status) if verdicts else ExitStatus.OK
    shown = (verdicts.to_dict() if verdicts else {"exit_status": status.value, "checks": []}) | {
        "metrics": outcome.documents
    }
    run_id = verdicts.id if verdicts and not verdicts.store_error else None
    return Answer(status.value, HTTP_STATUSES[status], result=exact_json(shown), run_id=run_id, areas=frozenset(areas))
