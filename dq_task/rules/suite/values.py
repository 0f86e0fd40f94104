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
    name = "row_count"

    def measure(self) -> Measure:
        return RowCount()

    def wording(self) -> Wording:
        return ROW_COUNT_WORDING


class NumericAggregate(ColumnRule):
    """Its name is also Spark's function."""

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
    name, kind = "min", Phrase("smallest", "最小值")


class Max(NumericAggregate):
    name, kind = "max", Phrase("largest", "最大值")


class Avg(NumericAggregate):
    name, kind = "avg", Phrase("average", "平均值")


class Sum(NumericAggregate):
    name, kind = "sum", Phrase("total", "总和")


RULES = (CountRows, Min, Max, Avg, Sum)
