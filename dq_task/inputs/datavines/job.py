"""Reads a Datavines job: its connectors, and a check for each metric."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from dq_task.check import Check, CheckFile
from dq_task.inputs.audience import AUDIENCE_KEYS, read_audience
from dq_task.inputs.datavines.connectors import SECOND, Connector, read_connector
from dq_task.inputs.datavines.metric import MetricReader
from dq_task.inputs.datavines.sections import Section, unpacked
from dq_task.inputs.documents import MAX_CHECKS, TOO_MANY_CHECKS, Document
from dq_task.inputs.problems import Problems
from dq_task.placeholders import Placeholders
from dq_task.rules.datavines_values import as_moment
from dq_task.rules.fields import plain_text
from dq_task.text import shorten

if TYPE_CHECKING:
    from dq_task.configuration.config import Config

_ELSEWHERE = "dq.yaml says where results, error rows and alerts go, and your scheduler retries and times out."


def read_datavines_job(
    document: Document, config: Config, time: datetime, parameters: Mapping[str, str], is_sent: bool
) -> CheckFile:
    """`is_sent` says that it came to the server, and so not from someone who has this account's rights."""
    problems = Problems(document)
    top = Section.of(document.values, (), problems)
    job, name = top.section("parameter"), top.get("name")
    connectors = _connectors(job, config, is_sent)
    datasources = {connector.name: connector.datasource for connector in connectors}
    config = config.including(datasources)
    audience = read_audience(top.pick(AUDIENCE_KEYS), (), Placeholders(time, parameters), config, problems)

    readers = [
        MetricReader(
            item, item.section("metricParameter"), connectors, Placeholders(time, parameters), audience, config
        )
        for item in _items(job)
    ]
    filed_under = _data_time(readers) or time
    checks = [replace(check, written_at=problems.place(each.item.at)) for each in readers for check in each.checks()]
    if problems:
        raise problems.error()

    unused = [*top.unread, *job.unread, *(key for connector in connectors for key in connector.unused)]
    for reader in readers:
        used = reader.placeholders.used
        unused += [*reader.item.unread, *(key for key in reader.given.unread if key.lower() not in used)]
    notes = dict.fromkeys(note for connector in connectors for note in connector.notes)
    if unused:
        keys = shorten(", ".join(dict.fromkeys(unused)), 600)
        notes[f"Not acted on: {keys}.{f' {_ELSEWHERE}' if top.unread else ''}"] = None
    checks = [replace(check, notes=(*check.notes, *notes)) for check in _named_apart(checks)]
    return CheckFile(str(name or document.name).strip(), tuple(checks), filed_under, datasources=datasources)


def _connectors(job: Section, config: Config, is_sent: bool) -> tuple[Connector, Connector]:
    """Without a second one, both tables are in the first."""
    first = read_connector(job.section("connectorParameter"), config, is_sent)
    other = job.section("connectorParameter2")
    if other.get("parameters") is None:
        return first, first
    second = read_connector(other, config, is_sent)
    is_clash = second.name == first.name and second.datasource != first.datasource
    return first, replace(second, name=second.name + SECOND) if is_clash else second


def _items(job: Section) -> list[Section]:
    """Early jobs have their one metric beside the connector."""
    items, at = unpacked(job.get("metricParameterList")), (*job.at, "metricParameterList")
    if items is None and job.get("metricType") is not None:
        return [job]
    if not isinstance(items, list) or not items:
        job.problems.add(at, "must be a list of metrics, since a job with none would always pass")
        raise job.problems.error()
    if len(items) > MAX_CHECKS:
        raise job.problems.fatal(at, TOO_MANY_CHECKS)
    return [Section.of(item, (*at, position), job.problems) for position, item in enumerate(items)]


def _data_time(readers: list[MetricReader]) -> datetime | None:
    found = None
    for reader in readers:
        if (written := reader.given.get("data_time")) is None:
            continue
        try:
            time = as_moment(reader.placeholders.fill(plain_text(written)).strip().strip("'\""))
            if time is None:
                raise ValueError("must be a time such as '2024-03-14 09:30:00'; other SQL is not evaluated here")
            if found and time != found.replace(tzinfo=None):
                raise ValueError("differs from an earlier metric's, and a run has one business time; split the job")
            found = time.replace(tzinfo=reader.placeholders.time.tzinfo)
        except ValueError as error:
            reader.given.refuse("data_time", str(error))
    return found


def _named_apart(checks: list[Check]) -> list[Check]:
    seen: Counter[str] = Counter()
    named = []
    for check in checks:
        seen[check.name] += 1
        named.append(check if seen[check.name] == 1 else replace(check, name=f"{check.name} #{seen[check.name]}"))
    return named
