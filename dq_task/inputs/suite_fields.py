"""The keys of a suite that are the same for every rule."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PlainValidator, ValidationInfo, model_validator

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


def _group_key(value: Any, info: ValidationInfo) -> tuple[str | None, ...]:
    return tuple(
        None if part is None else filled(part, info) for part in (value if isinstance(value, list) else [value])
    )


GroupKeys = Annotated[list[Annotated[tuple[str | None, ...], PlainValidator(_group_key)]], ONE_OR_MORE]
Verbatim = Annotated[str, PlainValidator(plain_text)]


def _with_no_defaults(names: Any) -> Any:
    if isinstance(names, dict):
        return names
    return dict.fromkeys(map(plain_text, names if isinstance(names, list) else [names]))


class Part(BaseModel):
    model_config = ConfigDict(defer_build=True, frozen=True)


class Parameters(Part):
    parameters: dict[str, Verbatim] = Field({}, description="Values of `${name}`, which `-p` overrides.")


Checks = Annotated[list[Any], Field(description="Checks, and uses of sets.")]


class Contents(Part):
    name: Name | None = Field(None, description="What results, alerts and `dq wait` call it. Default: the file's name.")
    checks: Checks = []
    tables: list[Any] = Field([], description="Each a `table` with its `checks`, and any defaults for them.")


class TableEntry(Part):
    """An item of `tables`. Beside these it may have any key that can be given once for many checks."""

    name: Name | None = Field(None, description="Goes before its checks' names, to tell two parts of a table apart.")
    checks: Checks


class Sets(Part):
    """At the top of a suite. A file with no other keys is a file of sets."""

    sets: dict[str, Any] = Field({}, description="Sets of checks by name, for `use`: each a list, or a mapping.")
    include: Annotated[list[Verbatim], ONE_OR_MORE] = Field([], description="Files of sets, relative to this file.")


class SetEntry(Part):
    """A value of `sets`. One with no parameters may be just its list of checks."""

    parameters: Annotated[dict[str, Any], BeforeValidator(_with_no_defaults)] = Field(
        {}, description="What `${name}` stands for in its checks: a list of names, or each name's default, or null."
    )
    checks: Checks


class Use(Part):
    """In place of a check. Beside these it has the set's parameters, and any defaults for the set's checks."""

    use: Verbatim = Field(description="The name of a set of checks.")
    name: Name | None = Field(None, description="Goes before the names of the set's checks.")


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
