"""When a metric passes, and what that says about which rows are bad."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto
from typing import Annotated, Any

from pydantic import PlainValidator

from dq_task.check import Comparison, FailWhen, Formula, Operator
from dq_task.inputs.suite_fields import Part
from dq_task.rules.fields import Number, choose, exact_number, read_with

_EXPECTED_TYPES = {
    "none": None,
    "fix_value": Comparison.FIXED,
    "table_total_rows": Comparison.SOURCE_ROWS,
    "target_table_total_rows": Comparison.TARGET_ROWS,
    "daily_avg": Comparison.DAILY_AVG,
    "weekly_avg": Comparison.WEEKLY_AVG,
    "monthly_avg": Comparison.MONTHLY_AVG,
    "last_7d_avg": Comparison.LAST_7_DAYS_AVG,
    "last_30d_avg": Comparison.LAST_30_DAYS_AVG,
}
_FORMULAS = {
    "count": Formula.ACTUAL,
    "diff": Formula.DIFFERENCE,
    "diff-actual-expected": Formula.ACTUAL_MINUS_EXPECTED,
    "percentage": Formula.RATIO,
    "diff-percentage": Formula.DEVIATION,
}
_OPERATORS = {
    "eq": Operator.EQUAL,
    "neq": Operator.NOT_EQUAL,
    "lt": Operator.LESS,
    "lte": Operator.AT_MOST,
    "gt": Operator.GREATER,
    "gte": Operator.AT_LEAST,
}
_HALF = 50


def _one_of(meanings: Mapping[str, Any], what: str) -> PlainValidator:
    return read_with(lambda word: meanings[choose(word, meanings, what)])


class Judgement(Part):
    expectedType: Annotated[Comparison | None, _one_of(_EXPECTED_TYPES, "an expected type")] = Comparison.SOURCE_ROWS
    resultFormula: Annotated[Formula, _one_of(_FORMULAS, "a formula")] = Formula.RATIO
    operator: Annotated[Operator, _one_of(_OPERATORS, "an operator")] = Operator.GREATER
    threshold: Number = Decimal(0)


class FixedValue(Part):
    expected_value: Annotated[Decimal, read_with(lambda text: exact_number(text.strip("'")))]


class Wish(Enum):
    """What a comparison asks of a count of rows."""

    FEW = auto()
    MOST = auto()
    """Of the table's rows."""
    SOME = auto()
    """At least so many, which says nothing against the others."""
    STEADY = auto()
    """Near some other number."""


@dataclass(frozen=True)
class Passing:
    condition: FailWhen
    comparison: Comparison
    fixed_value: Decimal = Decimal(0)

    @property
    def wish(self) -> Wish:
        formula, operator, threshold = self.condition.formula, self.condition.operator, self.condition.threshold
        is_equal = operator is Operator.EQUAL
        is_ceiling = operator in (Operator.LESS, Operator.AT_MOST) or (is_equal and threshold == 0)
        is_floor = operator in (Operator.GREATER, Operator.AT_LEAST) or (
            operator is Operator.NOT_EQUAL and not threshold
        )
        of_nothing = self.comparison is Comparison.FIXED and not self.fixed_value
        of_all = self.comparison is Comparison.SOURCE_ROWS
        if of_nothing:
            return Wish.FEW if is_ceiling else Wish.SOME if is_floor else Wish.STEADY
        if of_all and formula is Formula.RATIO:
            if is_ceiling:
                return Wish.FEW if threshold <= _HALF else Wish.STEADY
            return (
                Wish.MOST if threshold >= _HALF and (is_floor or is_equal) else Wish.SOME if is_floor else Wish.STEADY
            )
        if of_all and formula is Formula.ACTUAL_MINUS_EXPECTED:
            return Wish.MOST if is_equal or operator in (Operator.GREATER, Operator.AT_LEAST) else Wish.STEADY
        if of_all:  # the two formulas that are left measure the rows that were not counted
            is_most = formula is Formula.DEVIATION and threshold >= _HALF
            if is_ceiling:
                return Wish.SOME if is_most else Wish.MOST
            return Wish.FEW if is_most and operator is not Operator.NOT_EQUAL else Wish.STEADY
        if formula in (Formula.RATIO, Formula.ACTUAL_MINUS_EXPECTED) and operator in (
            Operator.GREATER,
            Operator.AT_LEAST,
        ):
            # Against a fixed 10, `actual - expected >= -10` asks for nothing.
            return Wish.SOME if threshold >= 0 else Wish.STEADY
        return Wish.STEADY
