"""The codes under which a check's values are filed in history."""

import base64
import hashlib
import json
import struct
from collections.abc import Iterable, Mapping
from typing import Any

from dq_task.placeholders import Placeholders
from dq_task.rules.fields import plain_text

_NOT_HASHED = frozenset(
    {
        *("check_type", "operator", "threshold", "failure_strategy"),
        *("comparison_type", "comparison_name", "comparison_table", "data_time"),
        *("rule_type", "rule_name", "create_time", "update_time", "error_output_path"),
        *("process_definition_id", "process_instance_id", "task_instance_id"),
    }
)
_BUCKETS = 64
_JAVA_ESCAPES = {"\\": "\\\\", '"': '\\"', "\b": "\\b", "\t": "\\t", "\n": "\\n", "\f": "\\f", "\r": "\\r"}


def form_code(rule_id: int, defaults: Mapping[str, str | None], inputs: Mapping[str, str | None]) -> str:
    """DolphinScheduler's `unique_code`. `defaults` holds every key of the rule, and `inputs` what the form sent."""
    values = {**defaults, **inputs, "rule_id": str(rule_id)}
    if pattern := values.get("regexp_pattern"):
        values["regexp_pattern"] = _escape_for_java(_escape_for_java(pattern))
    # Upstream walks a HashMap: by bucket, and within one in the order of insertion.
    hashed = (values[key] for key in sorted(values, key=_bucket) if key not in _NOT_HASHED)
    return _digest("".join("null" if value is None else value for value in hashed))


def suite_code(identity: Mapping[str, Any], placeholders: Placeholders) -> str:
    """`identity` says what is measured, as the user wrote it. Order of keys, quotes and times take no part."""

    def canonical(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: canonical(item) for key, item in value.items() if item not in (None, "")}
        if isinstance(value, list):
            return canonical(value[0]) if len(value) == 1 else [canonical(item) for item in value]
        return placeholders.timeless(plain_text(value)).strip()

    return _digest(json.dumps(canonical(identity), sort_keys=True))


def _digest(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode(errors="replace")).digest()).decode().upper()


def _utf16_units(text: str) -> Iterable[int]:
    return (unit for (unit,) in struct.iter_unpack(">H", text.encode("utf-16-be")))


def _bucket(key: str) -> int:
    code = 0
    for unit in _utf16_units(key):
        code = (31 * code + unit) & 0xFFFFFFFF
    return (code ^ (code >> 16)) % _BUCKETS


def _escape_for_java(text: str) -> str:
    return "".join(
        _JAVA_ESCAPES.get(chr(unit)) or (chr(unit) if 0x20 <= unit <= 0x7F else f"\\u{unit:04X}")
        for unit in _utf16_units(text)
    )
