"""A job as Griffin's callers write it. Lengths of time stay as they are written, to be shown again."""

from typing import Annotated

from pydantic import AfterValidator, Field

from dq_task.griffin.parts import Part, Word, read_milliseconds
from dq_task.server.values import Id

_DAY = 86_400_000
_LONGEST_DAYS = 36_500


def _length_of_time(written: str) -> str:
    if abs(read_milliseconds(written)) > _LONGEST_DAYS * _DAY:
        raise ValueError(f"may be {_LONGEST_DAYS:,} days at most")
    return written


def _pause(written: str) -> str:
    if not 1000 <= read_milliseconds(written) <= _DAY:
        raise ValueError("must be from 1s to 1d")
    return written


Length = Annotated[str, AfterValidator(_length_of_time)]


class Range(Part):
    begin: Length = "-1h"
    length: Length = "1h"


class Segment(Part):
    data_connector_name: Annotated[str, Field(max_length=255)] = ""
    as_baseline: bool = False
    segment_range: Range = Field(default_factory=Range)


class Looks(Part):
    interval: Annotated[str, AfterValidator(_pause)] = "5m"
    repeat: Annotated[int, Field(ge=0, le=10_000)] = 12


class PredicateSettings(Part):
    checkdonefile_schedule: Looks = Field(default_factory=Looks)


class JobForm(Part):
    job_type: Word = ""
    job_name: str = ""
    measure_id: Id
    cron_expression: Annotated[str, Field(max_length=255)] = ""
    cron_time_zone: Annotated[str, Field(max_length=64)] = ""
    predicate_config: PredicateSettings = Field(default_factory=PredicateSettings)
    data_segments: Annotated[list[Segment], Field(max_length=200)] = []
