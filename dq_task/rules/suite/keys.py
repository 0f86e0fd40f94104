"""Rules that judge a row by the others."""

from __future__ import annotations

from pydantic import AliasPath, Field, model_validator

from dq_task.check import Wording
from dq_task.rules import predicates
from dq_task.rules.fields import Columns
from dq_task.rules.measures import (
    SOURCE,
    TARGET,
    Measure,
    RepeatedValues,
    UnmatchedRows,
)
from dq_task.rules.rule import (
    ACCURACY,
    ColumnRule,
    Rule,
    repeated_values_of,
    unmatched_on,
)
from dq_task.rules.trees import all_of, column, count
from dq_task.text import Phrase


class Unique(ColumnRule):
    """Counts the values that are repeated, each once. NULL is not a value."""

    name, title, dimension = "unique", Phrase("Unique", "重复值检查"), "uniqueness"

    def measure(self) -> Measure:
        return RepeatedValues((column(self.column),), size=count(column(self.column)))

    def wording(self) -> Wording:
        return repeated_values_of(self.column)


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


RULES = (Unique, ExistsIn)
