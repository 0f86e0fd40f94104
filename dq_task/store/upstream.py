"""A result in the columns and codes of DolphinScheduler's two tables."""

import math
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from typing import Any

from dq_task.check import Series
from dq_task.fail_when import Comparison, FailWhen, Formula
from dq_task.results import CheckResult, Outcome, SchedulerIds
from dq_task.store.tables import NAME_LENGTH

STATES = {Outcome.NO_BASELINE: 0, Outcome.PASSED: 1, Outcome.FAILED: 2}


def result_row(result: CheckResult, ids: SchedulerIds, now: datetime) -> dict[str, Any]:
    check, (fail_when, comparison, expected) = result.check, _as_recorded(result)
    return {
        "process_definition_id": _integer(ids.workflow_id),
        "process_instance_id": _integer(ids.workflow_instance_id),
        "task_instance_id": _integer(ids.task_instance_id),
        "rule_type": check.rule_type,
        "rule_name": check.rule_name[:NAME_LENGTH],
        "statistics_value": _double(result.actual),
        "comparison_value": _double(expected),
        "comparison_type": comparison.value,
        "check_type": fail_when.formula.value,
        "operator": fail_when.operator.value,
        "threshold": _double(fail_when.threshold),
        "failure_strategy": int(check.blocks),
        "state": STATES[result.outcome],
        "error_output_path": result.error_rows,
        "create_time": now,
        "update_time": now,
    }


def _as_recorded(result: CheckResult) -> tuple[FailWhen, Comparison, Decimal | None]:
    """A check type and an expected value that give the same verdict."""
    check, actual, expected = result.check, result.actual, result.expected
    condition = (result.crossed == "alert_when" and check.alert_when) or check.fail_when
    if condition.formula is Formula.ACTUAL:
        return condition.as_check_type(), Comparison.FIXED, Decimal(0)
    if condition.formula is Formula.SHARE:
        return condition.as_check_type(), Comparison.SOURCE_ROWS, Decimal(result.rows_checked or 0)
    is_below = actual is not None and expected is not None and actual < expected
    if condition.formula is Formula.UNUSUAL and result.band and expected is not None:
        is_below = is_below if check.band_side == "both" else check.band_side == "below"
        condition = replace(condition, threshold=abs(result.band[0 if is_below else 1] - expected))
    return condition.as_check_type(is_below), check.comparison, expected


def history_row(
    result: CheckResult, series: Series, ids: SchedulerIds, time: datetime, now: datetime
) -> dict[str, Any]:
    return {
        "process_definition_id": _integer(ids.workflow_id),
        "task_instance_id": _integer(ids.task_instance_id),
        "rule_id": result.check.rule_id,
        "unique_code": series.unique_code,
        "statistics_name": series.statistics_name[:NAME_LENGTH],
        "statistics_value": _double(result.actual),
        "data_time": time,
        "create_time": now,
        "update_time": now,
    }


def _integer(given: str | None) -> int | None:
    """A 64-bit code, or another scheduler's text, does not fit, and stays in dq_run alone."""
    return int(given) if given and given.isdecimal() and int(given) < 2**31 else None


def _double(number: Decimal | None) -> float | None:
    return float(number) if number is not None and math.isfinite(float(number)) else None
