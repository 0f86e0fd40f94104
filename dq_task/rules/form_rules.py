"""DolphinScheduler's ten rules, with its definitions and its field names."""

import json
import re
from itertools import pairwise
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainValidator, ValidationInfo, field_validator
from sqlglot import TokenType, exp

from dq_application.errors import InvalidJobError, nearest
from dq_application.sql.parsing import tokenize
from dq_task.check import Wording
from dq_task.placeholders.date_parsing import check_parsing_pattern, parse_time
from dq_task.rules import predicates
from dq_task.rules.fields import (
    NOT_EMPTY,
    Column,
    Columns,
    Name,
    Regex,
    Sql,
    WholeNumber,
    choose,
    filled_sql,
    read_with,
)
from dq_task.rules.measures import (
    SOURCE,
    TARGET,
    MatchingRows,
    Measure,
    Query,
    QueryPair,
    RepeatedValues,
    RowCount,
    UnmatchedRows,
)
from dq_task.rules.rule import (
    ACCURACY,
    CUSTOM_SQL,
    QUOTED_LENGTH,
    ROW_COUNT_WORDING,
    VALUE_COMPARISON,
    Dimension,
    Rule,
    empty_values_of,
    mismatches_of,
    repeated_values_of,
    rows_having,
    unmatched_on,
    value_of,
)
from dq_task.rules.trees import COMPARISONS, all_of, any_of, column, count, is_in, is_null, negate, verbatim
from dq_task.rules.user_sql import expression_tree, query_tree
from dq_task.text import shorten

_NOT_VALUES = (exp.Column, exp.Query, exp.Tuple)


def _has_spare_comma(sql: str) -> bool:
    """SQLGlot passes over one, and Spark does not."""
    commas = [True, *(token.token_type == TokenType.COMMA for token in tokenize(sql)), True]
    return (True, True) in pairwise(commas)


def _literals(value: Any, info: ValidationInfo) -> str:
    sql = filled_sql(value, info)
    try:
        tree = expression_tree(f"x IN ({sql})")
    except InvalidJobError:
        tree = exp.Null()
    is_one_list = isinstance(tree, exp.In) and isinstance(tree.this, exp.Column) and tree.expressions
    if not is_one_list or _has_spare_comma(sql) or any(item.find(*_NOT_VALUES) for item in tree.expressions):
        raise ValueError("must be SQL values with commas between them, such as 'paid','new' or 1,2")
    return sql


def _json_list(value: Any) -> Any:
    try:
        return json.loads(value)
    except ValueError, RecursionError:
        raise ValueError('must be JSON such as [{"src_field":"id","operator":"=","target_field":"id"}]') from None


def _names_a_column_of(query_field: str, name: str, info: ValidationInfo) -> str:
    columns = query_tree(info.data[query_field]).selects if query_field in info.data else []
    are_named = columns and all(isinstance(item, exp.Alias | exp.Column) and not item.is_star for item in columns)
    names = [item.alias_or_name for item in columns]
    if are_named and name.lower() not in map(str.lower, names):
        raise ValueError(f"{query_field} selects no column named {name}.{nearest(name, names)}")
    return name


SqlOperator = Annotated[str, read_with(lambda text: choose(text, COMPARISONS, "an operator"))]


class FormRule(Rule):
    id: ClassVar[int]
    statistic: ClassVar[str] = ""
    """Its `statistics_name`, unless the user gives one."""


class FieldRule(FormRule):
    src_field: Column

    def subject(self) -> str:
        return self.src_field


class NullCheck(FieldRule):
    id, name, statistic = 1, "null_check", "null_count.nulls"
    dimension = "completeness"

    def measure(self) -> Measure:
        return MatchingRows(predicates.is_empty(column(self.src_field)))

    def wording(self) -> Wording:
        return empty_values_of(self.src_field)


class CustomSql(FormRule):
    id, name, rule_type = 2, "custom_sql", CUSTOM_SQL
    dimension: ClassVar[Dimension] = "accuracy"
    statistics_execute_sql: Sql
    statistics_name: Column

    @field_validator("statistics_name")
    @classmethod
    def _is_selected(cls, name: str, info: ValidationInfo) -> str:
        return _names_a_column_of("statistics_execute_sql", name, info)

    def measure(self) -> Measure:
        return Query(self.statistics_execute_sql, self.statistics_name)

    def wording(self) -> Wording:
        return value_of(self.statistics_name, f"{self.statistics_name} 的值")

    def subject(self) -> str:
        return self.statistics_name


class ColumnPair(BaseModel):
    model_config = ConfigDict(defer_build=True)

    src_field: Column
    operator: SqlOperator = "="
    target_field: Column


class MultiTableAccuracy(FormRule):
    id, name, rule_type, statistic = 3, "multi_table_accuracy", ACCURACY, "miss_count.miss"
    dimension = "accuracy"
    has_target = True
    mapping_columns: Annotated[list[ColumnPair], BeforeValidator(_json_list), NOT_EMPTY]

    def measure(self) -> Measure:
        conditions = [
            predicates.compares_with_null_as_empty(
                column(pair.src_field, SOURCE), pair.operator, column(pair.target_field, TARGET)
            )
            for pair in self.mapping_columns
        ]
        keys = [column(pair.src_field) for pair in self.mapping_columns]
        return UnmatchedRows(all_of(*conditions), counts=predicates.has_any_value(keys))

    def wording(self) -> Wording:
        return unmatched_on(self.subject())

    def subject(self) -> str:
        return ", ".join(pair.src_field for pair in self.mapping_columns)


class MultiTableValueComparison(CustomSql):
    id, name, rule_type = 4, "multi_table_value_comparison", VALUE_COMPARISON
    dimension = "consistency"
    has_target = True
    comparison_execute_sql: Sql
    comparison_name: Column

    @field_validator("comparison_name")
    @classmethod
    def _is_selected_from_target(cls, name: str, info: ValidationInfo) -> str:
        return _names_a_column_of("comparison_execute_sql", name, info)

    def measure(self) -> Measure:
        return QueryPair(
            actual=Query(self.statistics_execute_sql, self.statistics_name),
            expected=Query(self.comparison_execute_sql, self.comparison_name),
        )


class FieldLengthCheck(FieldRule):
    """Counts the rows whose length satisfies the comparison."""

    id, name, statistic = 5, "field_length_check", "invalid_length_count.valids"
    logic_operator: SqlOperator = "="
    field_length: WholeNumber

    def measure(self) -> Measure:
        return MatchingRows(predicates.has_length(column(self.src_field), self.logic_operator, self.field_length))

    def wording(self) -> Wording:
        test = f"{self.logic_operator} {self.field_length}"
        return rows_having(f"{self.src_field} with a length {test}", f"{self.src_field} 长度 {test}")

    def notes(self) -> tuple[str, ...]:
        if "logic_operator" in self.model_fields_set:
            return ()
        return (
            f"The form has no logic_operator, since DolphinScheduler's UI never saves it, so this counts rows whose "
            f"length equals {self.field_length}. Add logic_operator if you chose another.",
        )


class UniquenessCheck(FormRule):
    """NULL is a value. Upstream pastes the field into GROUP BY, so `a,b` is a key of two columns."""

    id, name, statistic = 6, "uniqueness_check", "duplicate_count.duplicates"
    dimension = "uniqueness"
    src_field: Annotated[Columns, BeforeValidator(lambda text: re.findall("(?:`[^`]*`|[^,])+", text))]

    def measure(self) -> Measure:
        return RepeatedValues(tuple(map(column, self.src_field)), size=count())

    def wording(self) -> Wording:
        return repeated_values_of(self.subject())

    def subject(self) -> str:
        return ", ".join(self.src_field)


class RegexpCheck(FieldRule):
    id, name, statistic = 7, "regexp_check", "regexp_count.regexps"
    regexp_pattern: Regex

    def measure(self) -> Measure:
        return MatchingRows(predicates.lacks_match(column(self.src_field), self.regexp_pattern))

    def wording(self) -> Wording:
        return mismatches_of(self.src_field, self.regexp_pattern)


class TimelinessCheck(FieldRule):
    """Counts the rows that are on time, which are not bad rows."""

    id, name, statistic = 8, "timeliness_check", "timeliness_count.timeliness"
    dimension = "timeliness"
    datetime_format: Name
    begin_time: Name
    deadline: Name

    @field_validator("datetime_format")
    @classmethod
    def _is_a_pattern(cls, pattern: str) -> str:
        check_parsing_pattern(pattern)
        return pattern

    @field_validator("begin_time", "deadline")
    @classmethod
    def _fits_the_format(cls, bound: str, info: ValidationInfo) -> str:
        if "datetime_format" in info.data:
            parse_time(info.data["datetime_format"], bound)
        return bound

    def measure(self) -> Measure:
        value = column(self.src_field)
        is_on_time = predicates.is_inside_window(value, self.begin_time, self.deadline, self.datetime_format)
        return MatchingRows(is_on_time, are_bad=False)

    def wording(self) -> Wording:
        field, begin, end = self.src_field, self.begin_time, self.deadline
        return rows_having(f"{field} from {begin} to {end}", f"{field} 在 {begin} 至 {end} 之间")

    def notes(self) -> tuple[str, ...]:
        if parse_time(self.datetime_format, self.begin_time) <= parse_time(self.datetime_format, self.deadline):
            return ()
        return ("begin_time is after deadline, so no row can be inside the window.",)


class EnumerationCheck(FieldRule):
    """NULL is outside every list."""

    id, name, statistic = 9, "enumeration_check", "enum_count.enums"
    enum_list: Annotated[str, PlainValidator(_literals)]

    def measure(self) -> Measure:
        value = column(self.src_field)
        return MatchingRows(any_of(negate(is_in(value, verbatim(self.enum_list))), is_null(value)))

    def wording(self) -> Wording:
        field, values = self.src_field, shorten(self.enum_list, QUOTED_LENGTH)
        return rows_having(f"{field} NULL or other than {values}", f"{field} 为 NULL 或不在 {values} 之中")

    def notes(self) -> tuple[str, ...]:
        if not any(isinstance(item, exp.Null) for item in expression_tree(f"x IN ({self.enum_list})").expressions):
            return ()
        return ("enum_list holds NULL, so by the rules of SQL no value is outside it, and only NULLs are counted.",)


class TableCountCheck(FormRule):
    id, name, statistic = 10, "table_count_check", "table_count.total"
    dimension = "completeness"

    def measure(self) -> Measure:
        return RowCount()

    def wording(self) -> Wording:
        return ROW_COUNT_WORDING


FORM_RULES: dict[int, type[FormRule]] = {
    rule.id: rule
    for rule in (
        *(NullCheck, CustomSql, MultiTableAccuracy, MultiTableValueComparison, FieldLengthCheck),
        *(UniquenessCheck, RegexpCheck, TimelinessCheck, EnumerationCheck, TableCountCheck),
    )
}
