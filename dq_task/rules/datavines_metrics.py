"""Datavines' 27 metrics by name. Those that measure one value are the suites' rules."""

from typing import Annotated, ClassVar

from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator
from sqlglot import exp

from dq_task.check import Wording
from dq_task.rules import predicates
from dq_task.rules.datavines_rows import COUNTING_METRICS, Comparator
from dq_task.rules.fields import NOT_EMPTY, Column, Sql, scope_of
from dq_task.rules.measures import SOURCE, TARGET, Measure, Query, UnmatchedRows
from dq_task.rules.rule import ACCURACY, CUSTOM_SQL, VALUE_COMPARISON, Rule, unmatched_on, value_of
from dq_task.rules.suite import values
from dq_task.rules.suite.histogram import Histogram
from dq_task.rules.suite.keys import DistinctCount
from dq_task.rules.trees import all_of, column, compare
from dq_task.rules.user_sql import query_tree


class MinLength(values.MinLength):
    skip_empty: bool = True


class OwnSql(Rule):
    """Its one field is a query, whose value is its only column or else the one of a certain name."""

    dimension = "accuracy"
    result: ClassVar[str] = "actual_value"

    @field_validator("*")
    @classmethod
    def _gives_a_value(cls, sql: str, info: ValidationInfo) -> str:
        columns = query_tree(sql, scope_of(info).grammar).selects
        if len(columns) > 1 and not any(item.is_star or item.alias_or_name.lower() == cls.result for item in columns):
            raise ValueError(f"selects several columns, and none of them is named {cls.result}")
        return sql

    def measure(self) -> Measure:
        ((_, sql),) = self
        first, *others = query_tree(sql, self._scope.grammar).selects
        return Query(sql, self.result if others or first.is_star else "")

    def wording(self) -> Wording:
        return value_of("the query's value", "查询结果")


class CustomAggregateSql(OwnSql):
    name, rule_type = "custom_aggregate_sql", CUSTOM_SQL
    actual_aggregate_sql: Sql


class ValueComparison(OwnSql):
    name, rule_type, has_target = "multi_table_value_comparison", VALUE_COMPARISON, True
    actual_execute_sql: Sql


class ExpectedSide(OwnSql):
    """The other half of a ValueComparison."""

    name, result = ValueComparison.name, "expected_value"
    expected_execute_sql: Sql


class ColumnPair(BaseModel):
    model_config = ConfigDict(defer_build=True)

    column: Column
    operator: Comparator = "="
    column2: Column

    def holds(self, source: str, target: str) -> exp.Expr:
        ours, theirs = column(self.column, source), column(self.column2, target)
        return predicates.is_same_key(ours, theirs) if self.operator == "=" else compare(ours, self.operator, theirs)


class Accuracy(Rule):
    """NULL equals only NULL. A row whose mapped columns are all NULL is skipped."""

    name, dimension, rule_type, has_target = "multi_table_accuracy", "accuracy", ACCURACY, True
    mappingColumns: Annotated[list[ColumnPair], NOT_EMPTY]

    def measure(self) -> Measure:
        match = all_of(*(pair.holds(SOURCE, TARGET) for pair in self.mappingColumns))
        return UnmatchedRows(match, predicates.has_any_value([column(pair.column) for pair in self.mappingColumns]))

    def extra_rows(self) -> tuple[Measure, Wording]:
        """For a check that has the two tables swapped."""
        match = all_of(*(pair.holds(TARGET, SOURCE) for pair in self.mappingColumns))
        counts = predicates.has_any_value([column(pair.column2) for pair in self.mappingColumns])
        one, many = (f"{{}} target {rows} no match in the source" for rows in ("row has", "rows have"))
        return UnmatchedRows(match, counts), Wording(one, many, "目标表有 {} 行在源表中找不到")

    def wording(self) -> Wording:
        return unmatched_on(self.subject())

    def subject(self) -> str:
        return ", ".join(pair.column for pair in self.mappingColumns)


METRICS: dict[str, type[Rule]] = {
    **{rule.name: rule for rule in (*COUNTING_METRICS, CustomAggregateSql, Accuracy, ValueComparison)},
    "column_distinct": DistinctCount,
    "column_avg": values.Avg,
    "column_sum": values.Sum,
    "column_min": values.Min,
    "column_max": values.Max,
    "column_std_dev": values.StandardDeviation,
    "column_variance": values.Variance,
    "column_avg_length": values.AvgLength,
    "column_max_length": values.MaxLength,
    "column_min_length": MinLength,
    "column_histogram": Histogram,
    "table_row_count": values.CountRows,
}
