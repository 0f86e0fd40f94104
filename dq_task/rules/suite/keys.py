"""Rules that judge a row by the others."""

from pydantic import AliasPath, Field, model_validator
from sqlglot import exp

from dq_task.check import Wording
from dq_task.rules import predicates
from dq_task.rules.fields import Column, Columns
from dq_task.rules.measures import SOURCE, TARGET, Aggregate, Measure, RepeatedValues, UnmatchedRows
from dq_task.rules.rule import ACCURACY, ColumnRule, Rule, repeated_values_of, unmatched_on
from dq_task.rules.trees import all_of, case, column, count, literal
from dq_task.text import Phrase


class KeyRule(Rule):
    dimension = "uniqueness"

    column: Column | None = Field(None, description="The column whose values are compared")
    columns: Columns | None = Field(None, description="In place of `column`: several, whose values count together")

    @model_validator(mode="after")
    def _has_a_key(self) -> KeyRule:
        if (self.column is None) == (self.columns is None):
            raise ValueError("needs either column or columns")
        if len(set(map(str.lower, self.names()))) < len(self.names()):
            raise ValueError("columns names a column twice")
        return self

    def names(self) -> list[str]:
        return self.columns or [self.column or ""]

    def subject(self) -> str:
        return ", ".join(self.names())

    def key_name(self) -> str:
        return f"({self.subject()})" if len(self.names()) > 1 else self.subject()

    def values_by_size(self, are_bad: bool) -> RepeatedValues:
        keys = tuple(map(column, self.names()))
        counted = (
            keys[0] if len(keys) == 1 else case((predicates.has_any_value(keys), literal(1)), otherwise=exp.Null())
        )
        return RepeatedValues(keys, count(counted), are_bad)


class Unique(KeyRule):
    """Counts the values that are repeated, each once, and writes them as its error rows. NULL is not a value.

    Over several columns NULL equals NULL, so two rows of (1, NULL) are a repeat. A row with all of them NULL is
    skipped.
    """

    name, title = "unique", Phrase("Unique", "重复值检查")

    def measure(self) -> Measure:
        return self.values_by_size(are_bad=True)

    def wording(self) -> Wording:
        return repeated_values_of(self.key_name())


class UniqueCount(KeyRule):
    """Measures how many values occur exactly once. NULL is not a value; several columns count as for `unique`."""

    name, title = "unique_count", Phrase("Values seen once", "唯一值个数检查")

    def measure(self) -> Measure:
        return self.values_by_size(are_bad=False)

    def wording(self) -> Wording:
        key = self.key_name()
        return Wording(
            f"{{}} value of {key} occurs once", f"{{}} values of {key} occur once", f"{{}} 个 {key} 值只出现一次"
        )


class DistinctCount(ColumnRule):
    """Measures how many different values a column has, exactly. NULL is not a value."""

    name, title, dimension = "distinct_count", Phrase("Distinct values", "不同值个数检查"), "uniqueness"

    def measure(self) -> Measure:
        return Aggregate(count(exp.Distinct(expressions=[column(self.column)])))

    def wording(self) -> Wording:
        name = self.column
        return Wording(
            f"{name} has {{}} distinct value", f"{name} has {{}} distinct values", f"{name} 有 {{}} 个不同值"
        )


class ExistsIn(Rule):
    """Flags rows that no row of `target` equals in some columns.

    NULL equals only NULL. A row whose columns are all NULL refers to nothing, and so is not flagged.
    """

    name, title, dimension = "exists_in", Phrase("Exists in another table", "跨表准确性检查"), "accuracy"
    rule_type, has_target = ACCURACY, True
    columns: Columns = Field(description="The columns to look up")
    target_columns: Columns | None = Field(
        None,
        validation_alias=AliasPath("target", "columns"),
        description="Their names in the target, in the same order, if those differ",
    )

    @model_validator(mode="after")
    def _columns_pair_up(self) -> ExistsIn:
        if self.target_columns and len(self.target_columns) != len(self.columns):
            raise ValueError("target.columns must name as many columns as columns does")
        return self

    def measure(self) -> Measure:
        pairs = zip(self.columns, self.target_columns or self.columns, strict=True)
        keys = [predicates.is_same_key(column(ours, SOURCE), column(theirs, TARGET)) for ours, theirs in pairs]
        return UnmatchedRows(all_of(*keys), counts=predicates.has_any_value([column(name) for name in self.columns]))

    def wording(self) -> Wording:
        return unmatched_on(self.subject())

    def subject(self) -> str:
        return ", ".join(self.columns)


RULES = (Unique, UniqueCount, DistinctCount, ExistsIn)
