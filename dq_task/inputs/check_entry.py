"""The keys that a suite's check may have, and how it takes defaults from further out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from dq_task.inputs.audience import AUDIENCE_KEYS
from dq_task.inputs.documents import Location
from dq_task.inputs.judgement import Judgement
from dq_task.inputs.problems import Inherited
from dq_task.inputs.suite_fields import Datasource, Groups, Labels, Rows

TABLE_KEYS = (*Datasource.model_fields, *Rows.model_fields)
DEFAULT_KEYS = (*TABLE_KEYS, "on_failure", "allow_empty", "data_lag", "series", "tags", "error_columns", *AUDIENCE_KEYS)
"""Those that may be given once for many checks."""
CHECK_KEYS = (
    *Labels.model_fields,
    "target",
    *TABLE_KEYS,
    *Groups.model_fields,
    *Judgement.model_fields,
    *AUDIENCE_KEYS,
)

_GATHERED = ("tags", "sensitive")
"""A check adds to these, and cannot take away."""


@dataclass(frozen=True)
class CheckEntry:
    """A check's keys, with those that it takes from further out."""

    values: dict[str, Any]
    at: Location
    inherited: Inherited = field(default_factory=dict)

    def within(self, own: Mapping[str, Any], at: Location) -> CheckEntry:
        """`own`, with these values as its defaults."""
        values = {**self.values, **own}
        for key in (key for key in _GATHERED if self.values.get(key) and key in own):
            values[key] = [*_listed(self.values[key]), *_listed(own[key])]
        return CheckEntry(values, at, {key: self.inherited.get(key, self.at) for key in self.values if key not in own})

    @property
    def own(self) -> dict[str, Any]:
        return {key: value for key, value in self.values.items() if key not in self.inherited}

    def place_of(self, key: str) -> Location:
        return (*self.inherited.get(key, self.at), key)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
