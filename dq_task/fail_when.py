"""When a check fails: a formula of its actual and expected values, an operator and a threshold."""

from dataclasses import dataclass, replace
from decimal import Decimal
from enum import IntEnum


class Formula(IntEnum):
    """What is compared with the threshold. 0 to 3 are DolphinScheduler's check types; ratios are in percent."""

    EXPECTED_MINUS_ACTUAL = 0
    ACTUAL_MINUS_EXPECTED = 1
    RATIO = 2
    DEVIATION = 3
    SHORTFALL = 4
    """(expected - actual) / expected, with its sign."""
    ACTUAL = 5
    DIFFERENCE = 6
    """actual - expected, without its sign."""
    SHARE = 7
    """actual / the rows checked."""
    UNUSUAL = 8
    """How far the actual value lies outside the band of Comparison.USUAL, on a side that is watched."""

    @property
    def uses_expected(self) -> bool:
        return self not in (Formula.ACTUAL, Formula.SHARE)

    @property
    def is_percentage(self) -> bool:
        return self in (Formula.RATIO, Formula.DEVIATION, Formula.SHORTFALL, Formula.SHARE)


class Operator(IntEnum):
    """DolphinScheduler's codes."""

    EQUAL = 0
    LESS = 1
    AT_MOST = 2
    GREATER = 3
    AT_LEAST = 4
    NOT_EQUAL = 5

    @property
    def mirrored(self) -> Operator:
        """With its two sides swapped."""
        return {
            Operator.LESS: Operator.GREATER,
            Operator.AT_MOST: Operator.AT_LEAST,
            Operator.GREATER: Operator.LESS,
            Operator.AT_LEAST: Operator.AT_MOST,
        }.get(self, self)


class Comparison(IntEnum):
    """Where the expected value comes from, by DolphinScheduler's codes."""

    TARGET_QUERY = 0
    FIXED = 1
    DAILY_AVG = 2
    WEEKLY_AVG = 3
    MONTHLY_AVG = 4
    LAST_7_DAYS_AVG = 5
    LAST_30_DAYS_AVG = 6
    SOURCE_ROWS = 7
    TARGET_ROWS = 8
    EARLIER = 9
    """Ours: the same measure of the same table, for an earlier business time."""
    USUAL = 10
    """Ours: the middle of a band that is learnt from history."""

    @property
    def uses_history(self) -> bool:
        return Comparison.DAILY_AVG <= self <= Comparison.LAST_30_DAYS_AVG or self is Comparison.USUAL


@dataclass(frozen=True)
class FailWhen:
    """The check fails when `formula operator threshold` is true, or with `inverted` when it is false."""

    formula: Formula
    operator: Operator
    threshold: Decimal
    inverted: bool = False
    is_duration: bool = False
    """The threshold is whole seconds, to be said as `6h`."""

    def as_check_type(self, is_below: bool = False) -> FailWhen:
        """The same condition by one of DolphinScheduler's four formulas.

        ACTUAL goes with an expected value of 0, and SHARE with the rows checked. `is_below` says that the actual value
        is less than the expected one.
        """
        if self.formula in (Formula.DIFFERENCE, Formula.UNUSUAL) and is_below:
            return replace(self, formula=Formula.EXPECTED_MINUS_ACTUAL)
        if self.formula in (Formula.ACTUAL, Formula.DIFFERENCE, Formula.UNUSUAL):
            return replace(self, formula=Formula.ACTUAL_MINUS_EXPECTED)
        if self.formula is Formula.SHARE:
            return replace(self, formula=Formula.RATIO)
        if self.formula is Formula.SHORTFALL:
            return FailWhen(Formula.RATIO, self.operator.mirrored, 100 - self.threshold, self.inverted)
        return self


ANY_BAD_ROW = FailWhen(Formula.ACTUAL, Operator.GREATER, Decimal(0))
OUTSIDE_THE_BAND = FailWhen(Formula.UNUSUAL, Operator.GREATER, Decimal(0))
