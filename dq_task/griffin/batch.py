"""One run of a definition: read, measure, deliver, record."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from time import time_ns
from typing import TYPE_CHECKING

from dq_task.griffin.connectors import attach_sources
from dq_task.griffin.definition import Definition
from dq_task.griffin.documents import Document, documents_of
from dq_task.griffin.draft import Draft
from dq_task.griffin.findings import Findings
from dq_task.griffin.sinks import Delivery, open_sinks
from dq_task.griffin.venue import Venue
from dq_task.griffin.verdicts import Ledger

if TYPE_CHECKING:
    from dq_task.results import RunResult

logger = logging.getLogger("dq_task")


@dataclass(frozen=True)
class BatchOutcome:
    documents: list[Document]
    verdicts: RunResult | None
    """Of the definition's `checks`, if it has any."""
    findings: Findings


def measure(draft: Draft, definition: Definition) -> Findings:
    """`draft` has the sources already. A stream does this for each window."""
    if definition.measures:
        from dq_task.griffin.measures import add_measures

        add_measures(draft, definition)
    else:
        from dq_task.griffin.rules import add_rules

        add_rules(draft, definition)
    findings = draft.run()
    for warning in findings.warnings:
        logger.warning(warning)
    return findings


def run_batch(definition: Definition, venue: Venue, say: Callable[[str], None]) -> BatchOutcome:
    """Console sinks write through `say`. Raises InputError if nothing ran, and RunError if the run failed."""
    tmst = definition.timestamp if definition.timestamp > 0 else time_ns() // 1_000_000
    sinks = open_sinks(definition, venue, say)
    with ExitStack() as stack:
        stack.callback(venue.clear_scratch)
        ledger = stack.enter_context(Ledger(definition, venue))
        draft = Draft(definition.name, venue, tmst, sinks.want_records or ledger.wants_records)
        with ledger.noting_failure(tmst):
            after_success = attach_sources(draft, definition)
            findings = measure(draft, definition)
            documents = documents_of(definition.name, findings.metrics, venue.env, venue.id)
            sinks.deliver(Delivery(tmst, documents, findings.records))
        verdicts = ledger.record(documents, findings)
        after_success()
    return BatchOutcome(documents, verdicts, findings)
