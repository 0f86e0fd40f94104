"""What every rule has."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from pydantic import AliasPath, BaseModel, ConfigDict, Field, PrivateAttr

from dq_task.check import Wording
from dq_task.fail_when import ANY_BAD_ROW, FailWhen
from dq_task.rules.fields import Column, Scope
from dq_task.rules.measures import Measure, counts_bad_rows
from dq_task.text import Phrase, shorten

Dimension = Literal["completeness", "validity", "uniqueness", "timeliness", "consistency", "accuracy"]
ColumnKind = Literal["number", "text", "time", "boolean"]

# DolphinScheduler's rule types.
SINGLE_TABLE, CUSTOM_SQL, ACCURACY, VALUE_COMPARISON = range(4)

QUOTED_LENGTH = 80
"""How much of a pattern or a list a verdict repeats."""

ROW_COUNT_WORDING = Wording("there is {} row", "there are {} rows", "共 {} 行")


class Rule(BaseModel):
    """Its fields are what the user gives it. Its docstring and theirs are its entry in the reference."""

    # Building a validator takes time, and a run uses few rules.
    model_config = ConfigDict(defer_build=True, frozen=True)

    name: ClassVar[str]
    title: ClassVar[Phrase]
    dimension: ClassVar[Dimension] = "validity"
    suits: ClassVar[tuple[ColumnKind, ...]] = ()
    """The columns that it is meant for. By default, any."""
    rule_type: ClassVar[int] = SINGLE_TABLE
    has_target: ClassVar[bool] = False
    origin: ClassVar[str] = ""
    """For an own rule: dq.yaml, or its package."""

    _scope: Scope = PrivateAttr()
    """It holds the business time."""

    def model_post_init(self, context: Any, /) -> None:
        self._scope = context

    @classmethod
    def own_keys(cls) -> list[str]:
        """Less the fields that are read from inside another key."""
        return [key for key, field in cls.model_fields.items() if field.validation_alias is None]

    @classmethod
    def target_keys(cls) -> list[str]:
        """Those that it reads from inside `target`."""
        paths = (field.validation_alias for field in cls.model_fields.values())
        return [str(path.path[-1]) for path in paths if isinstance(path, AliasPath)]

    @classmethod
    def measuring_keys(cls) -> list[str]:
        """Those that say what is measured, and so file its history. A limit is none of them."""
        return cls.own_keys()

    @classmethod
    def identity(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """What files the history of a check with these values, as they were written."""
        return {key: values.get(key) for key in cls.measuring_keys()}

    @abstractmethod
    def measure(self) -> Measure: ...

    @abstractmethod
    def wording(self) -> Wording: ...

    def subject(self) -> str:
        """The columns that it looks at, for a check's default name."""
        return ""

    def notes(self) -> tuple[str, ...]:
        return ()

    def fails_when(self, measure: Measure) -> FailWhen | None:
        """Unless the check says. With None, it has to."""
        return ANY_BAD_ROW if counts_bad_rows(measure) else None


class ColumnRule(Rule):
    column: Column = Field(description="The column to check")

    def subject(self) -> str:
        return self.column


def rows_having(what: str, chinese: str) -> Wording:
    return Wording(f"{{}} row has {what}", f"{{}} rows have {what}", f"{{}} 行的 {chinese}")


def empty_values_of(column: str) -> Wording:
    return rows_having(f"an empty {column}", f"{column} 为空")


def mismatches_of(column: str, pattern: str) -> Wording:
    shown = shorten(pattern, QUOTED_LENGTH)
    return rows_having(f"{column} not matching {shown}", f"{column} 不匹配 {shown}")


def unmatched_on(columns: str) -> Wording:
    return rows_having(f"no match on {columns} in the target", f"{columns} 在目标表中找不到")


def repeated_values_of(what: str) -> Wording:
    return Wording(f"{{}} value of {what} is repeated", f"{{}} values of {what} are repeated", f"{{}} 个 {what} 值重复")


def value_of(what: str, chinese: str) -> Wording:
    return Wording(f"{what} is {{}}", f"{what} is {{}}", f"{chinese}为 {{}}")
