"""The arithmetic of `fail_when`."""

import math
import operator
from fractions import Fraction

from dq_task.fail_when import FailWhen, Formula, Operator

Value = Fraction | float
"""The only floats are the two infinities."""

_COMPARISONS = {
    Operator.EQUAL: operator.eq,
    Operator.LESS: operator.lt,
    Operator.AT_MOST: operator.le,
    Operator.GREATER: operator.gt,
    Operator.AT_LEAST: operator.ge,
    Operator.NOT_EQUAL: operator.ne,
}


def evaluate(formula: Formula, actual: Fraction, expected: Fraction) -> Value:
    """For SHARE, `expected` is the count of rows checked, and for UNUSUAL the nearest value that is usual."""
    match formula:
        case Formula.ACTUAL:
            return actual
        case Formula.EXPECTED_MINUS_ACTUAL:
            return expected - actual
        case Formula.ACTUAL_MINUS_EXPECTED:
            return actual - expected
        case Formula.DIFFERENCE | Formula.UNUSUAL:
            return abs(actual - expected)
        case Formula.RATIO | Formula.SHARE:
            return percent(actual, expected)
        case Formula.SHORTFALL:
            return percent(expected - actual, expected)
        case Formula.DEVIATION:
            return percent(abs(expected - actual), abs(expected))


def fails(fail_when: FailWhen, value: Value | None) -> bool:
    """Without a value it cannot be said to, and the caller decides what that means."""
    if value is None:
        return False
    return bool(_COMPARISONS[fail_when.operator](value, Fraction(fail_when.threshold))) != fail_when.inverted


def percent(part: Fraction, whole: Fraction) -> Value:
    """0/0 is 0, and anything else over 0 is infinite, so that no threshold hides it."""
    if whole == 0 and part != 0:
        return math.inf if part > 0 else -math.inf
    return part / whole * 100 if whole else Fraction(0)
