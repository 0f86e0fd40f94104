"""When a metric passes, and what that says about which rows are bad."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, auto
from fractions import Fraction
from typing import Annotated, Any

from pydantic import PlainValidator

from dq_task.fail_when import Comparison, FailWhen, Formula, Operator
from dq_task.inputs.suite_fields import Part
from dq_task.rules.fields import Number, choose, exact_number, read_with
from dq_task.verdict.formulas import evaluate, fails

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
_MANY = 10**18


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
        """Found by trying the comparison on a few counts."""
        if self.comparison is Comparison.SOURCE_ROWS:
            return self._wish_of_all()
        expected = Fraction(self.fixed_value) if self.comparison is Comparison.FIXED else Fraction(_MANY)
        none, countless = (self._passes(count, expected) for count in (0, _MANY**2))
        if countless and not none:
            return Wish.SOME
        return Wish.FEW if none and not countless and not expected else Wish.STEADY

    def _wish_of_all(self) -> Wish:
        none, few, most, every = (self._passes(count, _MANY) for count in (0, _MANY // 2 - 1, _MANY // 2 + 1, _MANY))
        if every and not none:
            return Wish.SOME if few else Wish.MOST
        return Wish.FEW if none and not most and not every else Wish.STEADY

    def _passes(self, actual: int, expected: Fraction | int) -> bool:
        return not fails(self.condition, evaluate(self.condition.formula, Fraction(actual), Fraction(expected)))
