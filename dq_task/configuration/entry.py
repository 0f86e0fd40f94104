"""What every mapping in dq.yaml has in common. Its values may be secrets, so no complaint repeats one."""

from dataclasses import dataclass
from typing import Any, Literal, get_origin

from pydantic import BaseModel, ConfigDict, model_validator

from dq_application.errors import nearest


@dataclass(frozen=True, eq=False)
class Unread:
    """A part that is read only when a run uses it, so that a mistake in it stops no other run."""

    values: Any


class Entry(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _know_every_key(cls, entry: Any) -> Any:
        if isinstance(entry, str) and "url" in cls.model_fields:
            return {"url": entry}
        if not isinstance(entry, dict):
            raise ValueError(f"should be a mapping with keys among {', '.join(cls.model_fields)}")
        entry = cls._in_usual_case(entry)
        for key in entry.keys() - cls.model_fields.keys():
            # Inside braces, a comma in an unquoted password makes a key of the rest of it.
            if entry[key] is None:
                raise ValueError("has a key with no value. Put quotes around any value that holds a comma")
            raise ValueError(f"{key} is not a known key.{nearest(str(key), cls.model_fields)}")
        return {key: value for key, value in entry.items() if value is not None}

    @classmethod
    def _in_usual_case(cls, entry: dict[Any, Any]) -> dict[Any, Any]:
        """Its keys, and the values that are one of a few fixed words."""
        usual: dict[Any, Any] = {}
        for written, value in entry.items():
            key = str(written).lower() if str(written).lower() in cls.model_fields else written
            if key in usual:
                raise ValueError(f"{key} is given twice, in different letter case")
            is_word = key in cls.model_fields and get_origin(cls.model_fields[key].annotation) is Literal
            usual[key] = value.lower() if is_word and isinstance(value, str) else value
        return usual

    def __repr_args__(self) -> list[tuple[str, Any]]:
        return []
