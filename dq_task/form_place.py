"""Which tables a task form names.

A form's `unique_code` is the hash of its values joined with nothing between them, so a form on other data can have the
same one, or even a suite's. Two results are of one series only if this is the same too.
"""

import json
from collections.abc import Mapping
from typing import Any

_INPUTS = "ruleInputParameter"
_KEYS = [f"{side}_{part}" for side in ("src", "target") for part in ("datasource_id", "database", "table")]

FormPlace = tuple[str, ...]


def form_place(definition: Mapping[str, Any]) -> FormPlace:
    """As they are written, so that neither the day nor a datasource's new name changes it. Empty if it is no form."""
    if not isinstance(inputs := definition.get(_INPUTS), Mapping):
        return ()
    return tuple(
        str("" if value is None else value).strip() for value in (definition.get("ruleId"), *map(inputs.get, _KEYS))
    )


def recorded_form_place(definition: str) -> FormPlace:
    return form_place(json.loads(definition)) if _INPUTS in definition else ()
