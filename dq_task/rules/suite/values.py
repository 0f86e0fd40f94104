"""Rules that measure one value of a table."""

from __future__ import annotations

from typing import ClassVar

from sqlglot import exp

from dq_task.check import Wording
from dq_task.rules.column_types import as_exact_number, as_number, is_text
from dq_task.rules.measures import (
    Aggregate,
    Measure,
    RowCount,
)
from dq_task.rules.rule import (
    ROW_COUNT_WORDING,
    ColumnRule,
    Rule,
    value_of,
)
from dq_task.rules.trees import all_of, call, case, column, count
from dq_task.text import Phrase


class CountRows(Rule):
    """Measures how many rows pass the filter."""

    name, title, dimension = "row_count", Phrase("Row count", "表行数检查"), "completeness"

    def measure(self) -> Measure:
        return RowCount()

    def wording(self) -> Wording:
        return ROW_COUNT_WORDING


class NumericAggregate(ColumnRule):
    """Its name is also Spark's function."""

    dimension, suits = "accuracy", ("number",)
    kind: ClassVar[Phrase]

    def measure(self) -> Measure:
        value = column(self.column)
        function, exact = self.name.upper(), as_exact_number(value)
        is_all_exact = all_of(is_text(call("MAX", value)), count(exact).eq(count(value)))
        return Aggregate(
            call(function, as_number(value)),
            unreadable=count(value) - count(as_number(value)),
            exact=case((is_all_exact, call(function, exact)), otherwise=exp.Null()),
        )

    def wording(self) -> Wording:
        return value_of(f"the {self.kind.english} {self.column}", f"{self.column} 的{self.kind.chinese}")


class Min(NumericAggregate):
    """Measures the smallest of a column of numbers. NULL is skipped, and with no value the check fails.

    Text is read exactly up to 20 digits before the point and 10 after it, else as doubles.
    """

    name, title, kind = "min", Phrase("Minimum", "最小值检查"), Phrase("smallest", "最小值")


class Max(NumericAggregate):
    """Measures the largest of a column of numbers. NULL is skipped, and with no value the check fails.

    Text is read exactly up to 20 digits before the point and 10 after it, else as doubles.
    """

    name, title, kind = "max", Phrase("Maximum", "最大值检查"), Phrase("largest", "最大值")


class Avg(NumericAggregate):
    """Measures the mean of a column of numbers. NULL is skipped, and with no value the check fails.

    Text is read exactly up to 20 digits before the point and 10 after it, else as doubles.
    """

    name, title, kind = "avg", Phrase("Average", "平均值检查"), Phrase("average", "平均值")


class Sum(NumericAggregate):
    """Measures the total of a column of numbers. NULL is skipped, and with no value the check fails.

    Text is read exactly up to 20 digits before the point and 10 after it, else as doubles.
    """

    name, title, kind = "sum", Phrase("Sum", "总和检查"), Phrase("total", "总和")


RULES = (CountRows, Min, Max, Avg, Sum)
