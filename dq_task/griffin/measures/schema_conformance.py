"""A row is bad if a value, taken as text, cannot be cast to its column's type. So is a NULL."""

import re

from pydantic import Field, field_validator

from dq_task.griffin.measures.subject import Measured, Subject, by_row
from dq_task.griffin.parts import Part, Word
from dq_task.rules.column_types import as_text
from dq_task.rules.trees import any_of, cast, column, is_null

_OTHER_NAMES = {"byte": "tinyint", "short": "smallint", "integer": "int", "long": "bigint"}
_TYPES = ("string", "boolean", "tinyint", "smallint", "int", "bigint", "float", "double", "date", "timestamp")
_DECIMAL = r"decimal(\([0-9]{1,2}(, ?[0-9]{1,2})?\))?"


class _Column(Part):
    source_col: str
    type: Word

    @field_validator("type")
    @classmethod
    def _be_known(cls, written: str) -> str:
        name = _OTHER_NAMES.get(written, written)
        if name not in _TYPES and not re.fullmatch(_DECIMAL, name):
            raise ValueError(f"should be one of {', '.join(_TYPES)} or decimal(p,s)")
        return name


class _Settings(Part):
    expr: list[_Column] = Field(min_length=1)


def measure(subject: Subject) -> Measured:
    casts = (cast(as_text(column(each.source_col)), each.type) for each in subject.settings(_Settings).expr)
    return by_row(subject.draft, subject.rows(), any_of(*map(is_null, casts)), means_good=False)
