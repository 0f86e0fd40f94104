"""The keys of a suite that are the same for every rule."""

from __future__ import annotations

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, PlainValidator, ValidationInfo, model_validator

from dq_task.check import Grouping
from dq_task.rules.fields import (
    NOT_EMPTY,
    ONE_OR_MORE,
    Column,
    Columns,
    Filter,
    Name,
    WholeNumber,
    filled,
    plain_text,
)
from dq_task.rules.fields import Truth as Truth


def _group_key(value: Any, info: ValidationInfo) -> tuple[str | None, ...]:
    return tuple(
        None if part is None else filled(part, info) for part in (value if isinstance(value, list) else [value])
    )


GroupKeys = Annotated[list[Annotated[tuple[str | None, ...], PlainValidator(_group_key)]], ONE_OR_MORE]


class Part(BaseModel):
    model_config = ConfigDict(defer_build=True, frozen=True)


class Parameters(Part):
    parameters: dict[str, Annotated[str, PlainValidator(plain_text)]] = {}


class Contents(Part):
    name: Name | None = None
    checks: list[Any]


class Datasource(Part):
    """Read first, since it decides whose SQL the rest is."""

    datasource: Name


class Rows(Part):
    table: Name
    filter: Filter = ""
    sensitive: Annotated[list[Column], ONE_OR_MORE] = []


class Groups(Part):
    group_by: Columns = []
    min_group_size: WholeNumber = 0
    include_groups: Annotated[GroupKeys, NOT_EMPTY] = []
    exclude_groups: GroupKeys = []

    @model_validator(mode="after")
    def _fit_together(self) -> Groups:
        if not self.group_by and self.model_fields_set:
            raise ValueError(f"{min(self.model_fields_set)} needs group_by")
        if any(len(key) != len(self.group_by) for key in (*self.include_groups, *self.exclude_groups)):
            raise ValueError(f"each group to include or exclude needs a value for each of {', '.join(self.group_by)}")
        return self

    def grouping(self) -> Grouping | None:
        included, excluded = tuple(self.include_groups), tuple(self.exclude_groups)
        return Grouping(tuple(self.group_by), self.min_group_size, included, excluded) if self.group_by else None


class Labels(Part):
    rule: Name
    name: Name | None = None
    tags: Annotated[list[Name], ONE_OR_MORE] = []
    series: Name | None = None
    error_columns: Columns = []
