"""How DolphinScheduler's callers write values."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from dq_task.inputs.documents import json_value, parse_json
from dq_task.server.values import Form, storable

TIME_FORMAT = "%Y-%m-%d %H:%M:%S"


class Fields(Form):
    """Scripts send back whole objects that they have read, so unknown keys pass. Null or empty means the default."""

    model_config = ConfigDict(
        extra="ignore", alias_generator=to_camel, validate_by_name=True, coerce_numbers_to_str=True
    )

    @model_validator(mode="before")
    @classmethod
    def _drop_blanks(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        return {key: value for key, value in values.items() if value not in (None, "")}


def from_json(value: Any) -> Any:
    return storable(json_value(parse_json(value))) if isinstance(value, str) else value


def local_time(text: Any) -> datetime:
    try:
        time = text if isinstance(text, datetime) else datetime.fromisoformat(str(text).strip())
    except ValueError:
        time = datetime.min
    if time.tzinfo or not 1900 <= time.year < 9000:
        raise ValueError("must be a time such as 2024-03-14 09:30:00")
    return time


def only(*honoured: object) -> AfterValidator:
    """For an option whose other values dq cannot honour."""

    def check(value: object) -> object:
        if value not in honoured:
            raise ValueError(f"dq does not support {value}; it takes only {' or '.join(map(str, honoured))}")
        return value

    return AfterValidator(check)


AS_JSON = BeforeValidator(from_json)

Code = Annotated[int, Field(ge=0, lt=2**63)]
Codes = Annotated[
    list[Code], BeforeValidator(lambda text: [*filter(None, text.split(","))] if isinstance(text, str) else text)
]
Minutes = Annotated[int, Field(ge=0, le=1_000_000)]
Note = Annotated[str, Field(max_length=2000)]
LocalTime = Annotated[datetime, BeforeValidator(local_time)]
ParameterName = Annotated[str, Field(pattern=r"^[^=]*[^=\s][^=]*$")]
