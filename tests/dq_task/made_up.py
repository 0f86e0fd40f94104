"""Checks and results made directly, for tests that need no input file and no engine."""

import os
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

from dq_task.check import Check, Series, Table, Wording
from dq_task.fail_when import FailWhen, Formula, Operator
from dq_task.results import CheckResult, Outcome, RunResult
from dq_task.rules.measures import RowCount

THURSDAY = datetime(2024, 3, 14, 9, 30, tzinfo=ZoneInfo("Asia/Shanghai"))
SERIES = Series("CODE=", "null_count.nulls")


def a_check(formula=Formula.ACTUAL, operator=Operator.GREATER, threshold="0", **changes):
    check = Check(
        name="not_empty channel_id",
        table=Table("shop", "orders"),
        measure=RowCount(),
        wording=Wording(
            "{} row has an empty channel_id", "{} rows have an empty channel_id", "{} 行的 channel_id 为空"
        ),
        fail_when=FailWhen(formula, operator, Decimal(threshold)),
        identity="CODE=",
        series=SERIES,
        rule_name="not_empty",
        definition={"rule": "not_empty", "column": "channel_id"},
    )
    return replace(check, **changes)


def a_result(outcome="failed", actual="12", check=None, message="12 rows have an empty channel_id", **fields):
    return CheckResult(check or a_check(), Outcome(outcome), message, actual and Decimal(actual), **fields)


def a_run(*results, time=THURSDAY, name="orders", **fields):
    return RunResult(os.urandom(8).hex(), name, time, THURSDAY, "embedded", "asked for", results, "the store", **fields)
