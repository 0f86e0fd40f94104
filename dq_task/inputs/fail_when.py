"""A suite's `fail_when` or `alert_when`: a formula, an operator and a number."""

import re
from decimal import Decimal

from dq_application.errors import nearest
from dq_task.durations import read_seconds
from dq_task.fail_when import OUTSIDE_THE_BAND, FailWhen, Formula, Operator
from dq_task.rules.fields import choose, exact_number

FORMULAS = {
    "actual": Formula.ACTUAL,
    "share": Formula.SHARE,
    "expected - actual": Formula.EXPECTED_MINUS_ACTUAL,
    "actual - expected": Formula.ACTUAL_MINUS_EXPECTED,
    "difference": Formula.DIFFERENCE,
    "actual / expected": Formula.RATIO,
    "(expected - actual) / expected": Formula.SHORTFALL,
    "deviation": Formula.DEVIATION,
}
OPERATORS = {
    "=": Operator.EQUAL,
    "==": Operator.EQUAL,
    "<": Operator.LESS,
    "<=": Operator.AT_MOST,
    ">": Operator.GREATER,
    ">=": Operator.AT_LEAST,
    "!=": Operator.NOT_EQUAL,
    "<>": Operator.NOT_EQUAL,
}

_PARTS = re.compile(r"([^<>=!]+)([<>=!]+)([^<>=!%]+)(%?)")
_BY_SPELLING = {text.replace(" ", ""): formula for text, formula in FORMULAS.items()}


def parse_fail_when(text: str, as_share: bool = False) -> FailWhen:
    """With `as_share`, the actual value is itself a percentage."""
    if text.strip().lower() == "unusual":
        return OUTSIDE_THE_BAND
    parts = _PARTS.fullmatch(text.strip())
    if not parts:
        raise ValueError("must be a formula, an operator and a number, such as `actual > 0` or `deviation > 20%`")
    words, operator, number, percent = map(str.strip, parts.groups())
    formula = _BY_SPELLING.get("".join(words.lower().split()))
    if formula is None:
        raise ValueError(f"{words} is not a formula.{nearest(words, FORMULAS)}")
    if percent and not (formula.is_percentage or as_share):
        meant = "deviation" if formula.uses_expected else "share"
        whole = "the expected value" if formula.uses_expected else "the rows checked"
        raise ValueError(f"{words} is not a percentage; for one of {whole}, write `{meant} {operator} {number}%`")
    if as_share and formula is Formula.SHARE:
        formula = Formula.ACTUAL
    if number.lower() == "expected":
        raise ValueError(f"must end in a number, as in `actual - expected {operator} 0`")
    comparison = OPERATORS[choose(operator, OPERATORS, "an operator")]
    if not (percent or formula.is_percentage) and (seconds := _seconds(number)) is not None:
        if seconds % 1:
            raise ValueError(f"the threshold {number} must be a whole number of seconds")
        return FailWhen(formula, comparison, Decimal(int(seconds)), is_duration=True)
    try:
        threshold = exact_number(number)
    except ValueError as error:
        raise ValueError(f"the threshold {error}") from None
    return FailWhen(formula, comparison, threshold)


def _seconds(text: str) -> Decimal | None:
    try:
        return read_seconds(text)
    except ValueError:
        return None


def percent_notes(fail_when: FailWhen, text: str) -> tuple[str, ...]:
    """Someone who writes `actual / expected < 0.8` may mean 80%."""
    if not fail_when.formula.is_percentage or "%" in text or not 0 < abs(fail_when.threshold) <= 2:
        return ()
    return (f"The formula is in percent, so {fail_when.threshold} means {fail_when.threshold}%. Write % to say so.",)
