"""A suite's `fail_when`: a formula, an operator and a number."""

from __future__ import annotations

import re

from dq_application.errors import nearest
from dq_task.check import FailWhen, Formula, Operator
from dq_task.rules.fields import choose, exact_number

FORMULAS = {
    "actual": Formula.ACTUAL,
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
PERCENTAGES = (Formula.RATIO, Formula.SHORTFALL, Formula.DEVIATION)

_PARTS = re.compile(r"([^<>=!]+)([<>=!]+)([^<>=!%]+)(%?)")
_BY_SPELLING = {text.replace(" ", ""): formula for text, formula in FORMULAS.items()}


def parse_fail_when(text: str) -> FailWhen:
    parts = _PARTS.fullmatch(text.strip())
    if not parts:
        raise ValueError("must be a formula, an operator and a number, such as `actual > 0` or `deviation > 20%`")
    words, operator, number, percent = map(str.strip, parts.groups())
    formula = _BY_SPELLING.get("".join(words.lower().split()))
    if formula is None:
        raise ValueError(f"{words} is not a formula.{nearest(words, FORMULAS)}")
    if percent and formula not in PERCENTAGES:
        raise ValueError(
            f"{words} is not a percentage; for a share, use `actual / expected` with expected: source_rows"
        )
    if number.lower() == "expected":
        raise ValueError(f"must end in a number, as in `actual - expected {operator} 0`")
    try:
        threshold = exact_number(number)
    except ValueError as error:
        raise ValueError(f"the threshold {error}") from None
    return FailWhen(formula, OPERATORS[choose(operator, OPERATORS, "an operator")], threshold)


def percent_notes(fail_when: FailWhen, text: str) -> tuple[str, ...]:
    """Someone who writes `actual / expected < 0.8` may mean 80%."""
    if fail_when.formula not in PERCENTAGES or "%" in text or not 0 < abs(fail_when.threshold) <= 2:
        return ()
    return (f"The formula is in percent, so {fail_when.threshold} means {fail_when.threshold}%. Write % to say so.",)
