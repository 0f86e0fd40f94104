"""The rule that compares two tables row by row."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Annotated, Any

from pydantic import AliasPath, Field, PlainValidator, ValidationInfo, model_validator

from dq_application.job.model import Diff
from dq_task.check import Wording
from dq_task.rules.fields import Columns, column_name, exact_number, filled
from dq_task.rules.measures import DifferingRows, Measure
from dq_task.rules.rule import ACCURACY, Rule
from dq_task.text import Phrase


def _column(value: Any, info: ValidationInfo) -> str:
    return column_name(filled(value, info).strip())


def _other_names(value: Any, info: ValidationInfo) -> list[str] | dict[str, str]:
    if isinstance(value, dict):
        return {_column(ours, info): _column(theirs, info) for ours, theirs in value.items()}
    return [_column(name, info) for name in (value if isinstance(value, list) else [value])]


def _tolerance(value: Any, info: ValidationInfo) -> Decimal | dict[str, Decimal]:
    def amount(written: Any) -> Decimal:
        if (number := exact_number(filled(written, info).strip())) < 0:
            raise ValueError("must not be negative")
        return number

    if isinstance(value, dict):
        return {_column(name, info): amount(written) for name, written in value.items()}
    return amount(value)


class DiffByKey(Rule):
    """Counts the rows that are missing from `target`, extra in it, or changed. It may be in another database or a file.

    NULL equals only NULL, in a key too. Rows of a repeated key are matched one to one. Unless `columns` are given, a
    column that only one side has is an error. The error rows name the columns that differ, and hold both sides' values.
    """

    name, title, dimension = "diff", Phrase("Tables compared row by row", "两表逐行比对"), "accuracy"
    rule_type, has_target = ACCURACY, True

    key: Columns = Field(description="The columns by which a row is matched with the target's.")
    columns: Columns = Field([], description="The columns to compare. By default, all.")
    ignore_columns: Columns = Field([], description="Columns of either side to leave out.")
    tolerance: Annotated[Decimal | dict[str, Decimal] | None, PlainValidator(_tolerance)] = Field(
        None, description="By how much numbers outside the key may differ: one amount, or one for each column named."
    )
    target_key: Columns = Field(
        [], validation_alias=AliasPath("target", "key"), description="The target's names for `key`."
    )
    target_columns: Annotated[list[str] | dict[str, str], PlainValidator(_other_names)] = Field(
        {},
        validation_alias=AliasPath("target", "columns"),
        description="The target's names for `columns`, or a mapping such as `{amount: total}`.",
    )

    @model_validator(mode="after")
    def _fit_together(self) -> DiffByKey:
        if self.columns and self.ignore_columns:
            raise ValueError("give either columns or ignore_columns")
        if self.target_key and len(self.target_key) != len(self.key):
            raise ValueError("target.key must name as many columns as key does")
        if isinstance(self.target_columns, list) and len(self.target_columns) != len(self.columns):
            raise ValueError("target.columns must name as many columns as columns does, or be like {amount: total}")
        for key, names in (("key", self.key), ("group_by", self._scope.group_by)):
            if both := _shared(names, self.ignore_columns):
                raise ValueError(f"{both} is in {key}, and so cannot be in ignore_columns")
        if isinstance(self.tolerance, dict) and (both := _shared(self.key, self.tolerance)):
            raise ValueError(f"{both} is in key, which is matched exactly, and so cannot have a tolerance")
        return self

    def measure(self) -> Measure:
        others, tolerance = self.target_columns, self.tolerance
        renamed = others if isinstance(others, dict) else dict(zip(self.columns, others, strict=True))
        tolerances = tolerance if isinstance(tolerance, dict) else {}
        diff = Diff(
            "",
            tuple(self.key),
            tuple(self.columns),
            tuple(self.ignore_columns),
            renamed=tuple({**renamed, **dict(zip(self.key, self.target_key, strict=False))}.items()),
            tolerance=f"{tolerance:f}" if isinstance(tolerance, Decimal) else "",
            tolerances=tuple((name, f"{amount:f}") for name, amount in tolerances.items()),
        )
        return DifferingRows(diff)

    def wording(self) -> Wording:
        return Wording("{} row differs from the target", "{} rows differ from the target", "{} 行与目标表不一致")

    def subject(self) -> str:
        return ", ".join(self.key)


def _shared(names: Iterable[str], others: Iterable[str]) -> str | None:
    lowered = {name.lower() for name in others}
    return next((name for name in names if name.lower() in lowered), None)


RULES = (DiffByKey,)
