"""The parameters of an own rule, and their types."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated, Any

from pydantic import Field, PlainValidator, ValidationInfo

from dq_task.rules import fields
from dq_task.rules.fields import NOT_EMPTY, ONE_OR_MORE, filled, read_with
from dq_task.rules.rule import ColumnKind

REQUIRED: Any = ...


def _integer(text: str) -> int:
    if not re.fullmatch("-?[0-9]{1,18}", text):
        raise ValueError(f"must be a whole number, not {text or 'empty'}")
    return int(text)


def _time(value: Any, info: ValidationInfo) -> date:
    text = filled(value, info).strip()
    if re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9]{2}:[0-9:.]+)?", text):
        return datetime.fromisoformat(text) if ":" in text else date.fromisoformat(text)
    raise ValueError(f"must be a date (2024-03-14) or a time (2024-03-14 09:30:00), not {text or 'empty'}")


def list_of(item: Any) -> Any:
    return Annotated[list[item], ONE_OR_MORE, NOT_EMPTY]


TYPES: dict[str, Any] = {
    "column": fields.Column,
    "columns": fields.Columns,
    "number": fields.Number,
    "integer": Annotated[int, read_with(_integer)],
    "text": Annotated[str, PlainValidator(filled)],
    "pattern": fields.Regex,
    "time": Annotated[date, PlainValidator(_time)],
    "boolean": fields.Truth,
    "list": list_of(fields.Choice),
}


@dataclass(frozen=True)
class Parameter:
    type: Any
    """The annotation of its field."""
    default: Any = REQUIRED
    description: str = ""
    suits: tuple[ColumnKind, ...] = ()

    @property
    def names_columns(self) -> bool:
        return self.type is fields.Column or self.type is fields.Columns

    def field(self) -> tuple[Any, Any]:
        """A default is read as if the check had given it, so that it may hold placeholders."""
        settings = Field(self.default, description=self.description or None, validate_default=self.default is not None)
        return self.type, settings
