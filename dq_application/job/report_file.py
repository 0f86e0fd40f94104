"""A report as JSON, with every value exact, for the way back from a cluster."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import asdict
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from dq_application.errors import InvalidJobError
from dq_application.job.report import Failure, Files, Output, Report, Rows, Statement

_READERS: dict[str, Callable[[str], object]] = {
    "Decimal": Decimal,
    "date": date.fromisoformat,
    "datetime": datetime.fromisoformat,
    "bytes": bytes.fromhex,
}


def report_text(outcome: Report | InvalidJobError) -> str:
    return json.dumps(asdict(outcome) if isinstance(outcome, Report) else {"refusal": str(outcome)}, default=_tagged)


def parse_report(text: str) -> Report:
    """Raises the InvalidJobError that the application raised."""
    document = json.loads(text, object_hook=_untagged)
    if "refusal" in document:
        raise InvalidJobError(document["refusal"])
    statements = (Statement(**{**each, "writers": tuple(each["writers"])}) for each in document["statements"])
    return Report(document["engine"], document["reason"], tuple(map(_output, document["outputs"])), tuple(statements))


def _output(fields: dict[str, Any] | None) -> Output | None:
    if fields is None:
        return None
    if "columns" in fields:
        values = tuple(map(tuple, fields["values"]))
        return Rows(tuple(fields["columns"]), values, fields["truncated"], tuple(fields["notes"]))
    return Files(**fields) if "path" in fields else Failure(**fields)


def _tagged(value: object) -> dict[str, str]:
    return {"type": type(value).__name__, "text": value.hex() if isinstance(value, bytes) else str(value)}


def _untagged(fields: dict[str, Any]) -> object:
    return _READERS[fields["type"]](fields["text"]) if "type" in fields else fields
