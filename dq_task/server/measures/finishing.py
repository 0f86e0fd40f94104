"""Turns a measure into the definition that one firing of a job runs."""

import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from dq_task.errors import InputError, Place
from dq_task.griffin.parts import Milliseconds, Part, read_milliseconds, read_part, within, wrong
from dq_task.server.measures.codes import Code, GriffinError, coded
from dq_task.server.measures.job_form import JobForm, Range
from dq_task.server.measures.predicates import Predicate, predicates_at
from dq_task.server.measures.segments import filled, patterned_size, sample_times
from dq_task.server.measures.zones import java_zone
from dq_task.server.values import stamp

MOST_FILLED_CHARACTERS = 1_000_000
PLACE = Place("measure")


class _Sampled(Part):
    """The keys that the service adds to a connector."""

    name: str = ""
    data_unit: Milliseconds = 0
    data_time_zone: str = ""
    predicates: list[dict[str, Any]] = []
    config: dict[str, Any] = {}


class _Source(Part):
    name: str
    connector: dict[str, Any] | None = None
    connectors: list[dict[str, Any]] = []


class _Sources(Part):
    data_sources: list[_Source]


@dataclass(frozen=True)
class Finished:
    definition: dict[str, Any] = field(repr=False)
    predicates: list[Predicate] = field(repr=False)


def finish(measure: dict[str, Any], job: JobForm | None, fired_at: datetime, zone: ZoneInfo) -> Finished:
    """`zone` is for connectors that name none. With no `job` it is a trial, in which each pattern has one sample."""
    definition, predicates, size = deepcopy(measure), [], 0
    spans = {segment.data_connector_name: segment.segment_range for segment in job.data_segments} if job else {}
    connectors = list(_connectors(definition))
    _check_names([part.name for _, part, _ in connectors], job)
    for connector, part, place in connectors:
        patterned = patterned_size([part.config, part.predicates])
        if job and patterned and part.name not in spans:
            raise GriffinError(
                Code.BAD_CONNECTOR_NAME,
                f"{place.field} has a #pattern#, so the job {job.job_name} needs a segment with that connector's name",
                f"{place.field} 含有 #pattern#，任务 {job.job_name} 需要该连接器的数据分段",
            )
        try:
            unit = part.data_unit if patterned and job else 0
            times = sample_times(fired_at, spans.get(part.name, Range()), unit, java_zone(part.data_time_zone) or zone)
            if (size := size + patterned * len(times)) > MOST_FILLED_CHARACTERS:
                raise ValueError(f"its samples would take over {MOST_FILLED_CHARACTERS:,} characters")
            connector["config"] = filled(part.config, times)
        except (ValueError, InputError) as error:
            raise wrong(place, str(error)) from None
        with coded(Code.BAD_PREDICATE):
            predicates += predicates_at(part.predicates, times, within(place, "predicates"))
        connector.pop("predicates", None)
    if job:
        _name_after(job, definition)
        definition["timestamp"] = timestamp_of(job, fired_at)
    return Finished(definition, predicates)


def timestamp_of(job: JobForm, fired_at: datetime) -> int:
    begin = next((segment.segment_range.begin for segment in job.data_segments if segment.as_baseline), 0)
    if (timestamp := stamp(fired_at) // 1000 + read_milliseconds(begin)) <= 0:
        raise InputError("data.segments: the baseline begins before 1970")
    return timestamp


def written_predicates(measure: dict[str, Any]) -> list[dict[str, Any]]:
    return [predicate for _, part, _ in _connectors(measure) for predicate in part.predicates]


def _connectors(measure: dict[str, Any]) -> Iterator[tuple[dict[str, Any], _Sampled, Place]]:
    read_part(_Sources, measure, PLACE)
    for number, source in enumerate(measure["data.sources"]):
        place = within(PLACE, "data.sources", number)
        placed = [(each, within(place, "connectors", n)) for n, each in enumerate(source.get("connectors") or ())]
        for connector, at in [(source["connector"], within(place, "connector"))] if source.get("connector") else placed:
            given = {key: value for key, value in connector.items() if value != ""}
            yield connector, read_part(_Sampled, given, at), at


def _check_names(names: list[str], job: JobForm | None) -> None:
    wanted = [segment.data_connector_name for segment in job.data_segments] if job else []
    for given in (list(filter(None, names)), wanted):
        if len(set(given)) < len(given):
            raise GriffinError(Code.BAD_CONNECTOR_NAME, "a connector's name is given twice", "连接器名称重复")
    for name in wanted:
        if job and not (name and name in names):
            raise GriffinError(
                Code.BAD_CONNECTOR_NAME,
                f"the job {job.job_name} has a segment for '{name}', and the measure has no connector of that name",
                f"任务 {job.job_name} 的数据分段指向 '{name}'，但度量中没有该连接器",
            )


def _name_after(job: JobForm, definition: dict[str, Any]) -> None:
    definition["name"] = job.job_name
    for source in definition["data.sources"]:
        if isinstance(checkpoint := source.get("checkpoint"), dict):
            names = {"JOB": job.job_name, "SOURCE": str(source["name"]), "TARGET": str(source["name"])}
            source["checkpoint"] = {key: _with_names(value, names) for key, value in checkpoint.items()}


def _with_names(value: Any, names: dict[str, str]) -> Any:
    if not isinstance(value, str):
        return value
    return re.sub(r"\$\{(JOB|SOURCE|TARGET)_NAME\}", lambda match: names[match[1]], value)
