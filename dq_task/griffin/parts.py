"""What the objects in Griffin's JSON have in common."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from dq_task.errors import Mistake, MistakesError, Place, field_name

_MILLISECONDS = {"d": 86_400_000, "h": 3_600_000, "m": 60_000, "s": 1000, "ms": 1}
_UNITS = {"day": "d", "hr": "h", "hour": "h", "min": "m", "minute": "m", "sec": "s", "second": "s"}
_AMOUNT = r"([0-9]{1,15})\s*(ms|day|d|hour|hr|h|minute|min|m|second|sec|s)"
_PLAINER = {"missing": "is missing", "list_type": "must be a list", "model_type": "must be an object"}


def read_milliseconds(written: object) -> int:
    """`5m`, `-1h30m`, or a bare number of milliseconds. Raises ValueError."""
    text = str(written).strip().lower()
    amounts = text.removeprefix("-") if text.startswith("-") else text.removeprefix("+")
    amounts += "ms" * amounts.isdecimal()
    if not re.fullmatch(rf"(?:{_AMOUNT}\s*){{1,5}}", amounts):
        raise ValueError(f"must be a length of time, such as 500ms, 30s, 5m, 1h or 2d, not {text[:40] or 'empty'}")
    total = sum(int(number) * _MILLISECONDS[_UNITS.get(unit, unit)] for number, unit in re.findall(_AMOUNT, amounts))
    return -total if text.startswith("-") else total


Milliseconds = Annotated[int, BeforeValidator(read_milliseconds)]
Word = Annotated[str, BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)]
"""The name of a type, whose letter case means nothing."""


class Part(BaseModel):
    """A field's key has dots for its underscores. As in Griffin, other keys and NULLs are ignored."""

    model_config = ConfigDict(
        frozen=True,
        defer_build=True,
        hide_input_in_errors=True,
        coerce_numbers_to_str=True,
        alias_generator=lambda name: name.rstrip("_").replace("_", "."),
    )

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, values: Any) -> Any:
        return (
            {key: value for key, value in values.items() if value is not None} if isinstance(values, dict) else values
        )

    def __repr_args__(self) -> list[tuple[str, Any]]:
        return []  # any part may hold a password


def read_part[T: Part](kind: type[T], values: Mapping[str, Any], place: Place) -> T:
    """Raises InputError, which names each field within `place`."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise MistakesError(
            Mistake(
                within(place, *each["loc"]), _PLAINER.get(each["type"]) or each["msg"].removeprefix("Value error, ")
            )
            for each in error.errors()
        ) from None


def within(place: Place, *location: str | int) -> Place:
    return place._replace(field=field_name(filter(lambda part: part != "", (place.field, *location))))


def wrong(place: Place, complaint: str) -> MistakesError:
    return MistakesError([Mistake(place, complaint)])
