"""All that a package needs to add a rule or an alert channel. docs/plugins.md describes it."""

from dq_task.alerts.own_channels import Alert
from dq_task.alerts.refusals import UndeliveredError
from dq_task.rules.own.from_python import aggregate_rule, row_rule
from dq_task.rules.own.values import Column, Predicate, Value, sql

__all__ = ["Alert", "Column", "Predicate", "UndeliveredError", "Value", "aggregate_rule", "row_rule", "sql"]
