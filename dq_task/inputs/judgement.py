"""The keys of a suite's check that say when it fails, and what follows."""

from __future__ import annotations

from dataclasses import replace
from decimal import Decimal
from typing import Annotated, Any

from dq_task.check import Check, Comparison, FailWhen, Formula
from dq_task.inputs.fail_when import parse_fail_when, percent_notes
from dq_task.inputs.suite_fields import Part, Truth
from dq_task.rules.fields import choose, exact_number, is_number, read_with

COMPARISONS = {
    comparison.name.lower(): comparison
    for comparison in Comparison
    if comparison > Comparison.FIXED and comparison is not Comparison.EARLIER
}


class JudgementError(ValueError):
    def __init__(self, key: str, complaint: str) -> None:
        super().__init__(complaint)
        self.key = key


def _expected(text: str) -> Decimal | Comparison:
    if is_number(text):
        return exact_number(text)
    return COMPARISONS[choose(text, COMPARISONS, "a number or a known expected value")]


class Judgement(Part):
    expected: Annotated[Decimal | Comparison | None, read_with(_expected)] = None
    fail_when: Annotated[FailWhen | None, read_with(parse_fail_when)] = None
    on_failure: Annotated[str, read_with(lambda text: choose(text, ("block", "alert"), "a strategy"))] = "block"
    allow_empty: Truth = False

    def applied_to(self, check: Check, default: FailWhen | None, written: dict[str, Any]) -> Check:
        """`default` is the rule's own `fail_when`. A check with a counterpart has its expected value already."""
        fail_when = self.fail_when or default
        if fail_when is None:
            example = "deviation > 30%" if check.counterpart else "actual < 1"
            complaint = f"is missing; {check.rule_name} counts no bad rows, so say when it fails, as in `{example}`"
            raise JudgementError("fail_when", complaint)
        expected = self._expectation(check, fail_when)
        check = replace(
            check,
            fail_when=fail_when,
            comparison=expected if isinstance(expected, Comparison) else Comparison.FIXED,
            fixed_value="" if isinstance(expected, Comparison) else format(expected or Decimal(0), "f"),
            blocks=self.on_failure == "block",
            allow_empty=self.allow_empty,
            notes=(*check.notes, *percent_notes(fail_when, str(written.get("fail_when", "%")))),
        )
        if check.hides_value and check.comparison.uses_history:
            raise JudgementError("expected", "needs history, and no value of a sensitive column is recorded")
        return check

    def _expectation(self, check: Check, fail_when: FailWhen) -> Decimal | Comparison | None:
        if check.counterpart:
            if self.expected is not None:
                raise JudgementError("expected", f"would be ignored, since {check.rule_name} measures it")
            if fail_when.formula is Formula.ACTUAL:
                raise JudgementError("fail_when", "must compare the two values, as `deviation > 30%` does")
            if self.fail_when and check.definition.get("tolerance") is not None:
                raise JudgementError("tolerance", "would be ignored; give either it or fail_when")
            return check.comparison
        if fail_when.formula is Formula.ACTUAL and self.expected is not None:
            raise JudgementError(
                "expected", "would be ignored; give a fail_when that uses it, such as `deviation > 20%`"
            )
        if fail_when.formula is not Formula.ACTUAL and self.expected is None:
            complaint = "is missing, and fail_when needs it: a number, or a name such as last_7_days_avg or source_rows"
            raise JudgementError("expected", complaint)
        return self.expected
