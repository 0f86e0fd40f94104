"""Metric documents, in the shape that the sinks and `--format json` give them."""

import math
from base64 import b64encode
from collections.abc import Iterable
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from dq_task.griffin.env import Env
from dq_task.griffin.findings import Metrics, RunError

Document = dict[str, Any]


def documents_of(name: str, found: Iterable[Metrics], env: Env, application_id: str) -> list[Document]:
    """One for each measure, or for all the rules one for each time."""
    documents: list[Document] = []
    merged: dict[int, dict[str, Any]] = {}
    owners: dict[tuple[int, str], str] = {}
    for metrics in found:
        if not isinstance(metrics.values, dict):
            start = {"job_name": name, "tmst": metrics.tmst, "applicationId": application_id}
            documents.append({**start, **metrics.heading, "metrics": metrics.values})
            continue
        for key in metrics.values:
            if (metrics.tmst, key) in owners:
                raise RunError(
                    f"the rules {owners[metrics.tmst, key]} and {metrics.owner} both give the metric {key}; rename one"
                )
            owners[metrics.tmst, key] = metrics.owner
        merged.setdefault(metrics.tmst, {}).update(metrics.values)
    return documents + [
        {"name": name, "tmst": tmst, "value": _plain(values, env.names_its_sinks), "applicationId": application_id}
        for tmst, values in sorted(merged.items())
    ]


def _plain(value: Any, keeps_nulls: bool) -> Any:
    """JSON's values, but for exact decimals."""
    match value:
        case dict():
            return {key: _plain(item, keeps_nulls) for key, item in value.items() if keeps_nulls or item is not None}
        case list():
            return [_plain(item, keeps_nulls) for item in value]
        case float() if not math.isfinite(value):
            return str(Decimal(value))
        case datetime():
            return value.isoformat(timespec="milliseconds")
        case bytes():
            return b64encode(value).decode()
        case date():
            return value.isoformat()
    return value
