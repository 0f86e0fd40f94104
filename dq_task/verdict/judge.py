"""Decides one check. Nothing passes by accident: every missing piece has an outcome of its own."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from fractions import Fraction

from dq_task.check import Check, Comparison, Formula, PastValue
from dq_task.results import CheckResult, Outcome
from dq_task.rules.measures import Assessment
from dq_task.text import Phrase
from dq_task.verdict import sentences
from dq_task.verdict.baselines import Baseline, baseline
from dq_task.verdict.formulas import evaluate, fails
from dq_task.verdict.measurement import Measurement
from dq_task.verdict.numbers import to_decimal


def judge(
    check: Check,
    measured: Measurement,
    time: datetime,
    history: Sequence[PastValue] | None,
    store: str,
    assessment: Assessment | None = None,
) -> CheckResult:
    """`history` is the check's own series, or None if the store could not be read."""
    if measured.error is not None:
        return CheckResult(check, Outcome.ERROR, measured.error, statements=measured.statements)

    average = baseline(check.comparison, time, history or ()) if check.comparison.uses_history else None
    if check.comparison.uses_history:
        measured = replace(measured, expected=to_decimal(average.value) if average else None)
    elif check.comparison is Comparison.FIXED and check.fail_when.formula is Formula.ACTUAL:
        measured = replace(measured, expected=None)

    if check.comparison.uses_history and history is None:
        lacking = Outcome.ERROR, sentences.UNREADABLE_HISTORY
    elif check.comparison.uses_history:
        lacking = Outcome.NO_BASELINE, sentences.missing_history(check.comparison, time, store)
    elif check.comparison is Comparison.EARLIER and measured.rows_compared == 0:
        measured, lacking = replace(measured, expected=None), (Outcome.NO_BASELINE, sentences.NO_EARLIER_ROWS)
    else:
        lacking = Outcome.FAILED, sentences.NO_EXPECTED
    outcome, clauses = _decide(check, measured, average, lacking, assessment)
    if check.hides_value:
        measured = replace(measured, actual=None, expected=None)
    files = measured.error_rows
    return CheckResult(
        check,
        outcome,
        "; ".join(clause.english for clause in clauses),
        measured.actual,
        measured.expected,
        measured.rows_checked,
        error_rows=files.path if files else None,
        error_row_count=files.count if files else 0,
        error_rows_capped=bool(files and files.path and files.count < (measured.actual or 0)),
        statements=measured.statements,
        chinese="；".join(clause.chinese for clause in clauses),
    )


def _decide(
    check: Check,
    measured: Measurement,
    average: Baseline | None,
    without_expected: tuple[Outcome, Phrase],
    assessment: Assessment | None,
) -> tuple[Outcome, list[Phrase]]:
    if measured.rows_checked == 0 and not check.allow_empty:
        return Outcome.FAILED, [sentences.NO_ROWS, sentences.EMPTY_FAILS]
    empty = [sentences.NO_ROWS] if measured.rows_checked == 0 else []
    remarks = assessment.clauses if assessment else ()
    if assessment and assessment.lacks_history:
        return Outcome.NO_BASELINE, [*empty, *remarks]
    if measured.actual is None:
        return Outcome.FAILED, [*empty, *remarks, sentences.NO_ACTUAL]

    clauses = [sentences.finding(check, measured.actual), *remarks, *empty]
    fail_when, actual = check.fail_when, Fraction(measured.actual)
    compares_with_zero = check.comparison is Comparison.FIXED and measured.expected == 0
    if fail_when.formula is Formula.ACTUAL_MINUS_EXPECTED and compares_with_zero:
        fail_when = replace(fail_when, formula=Formula.ACTUAL)  # the same thing, in plainer words

    if fail_when.formula is Formula.ACTUAL:
        failed = fails(fail_when, actual)
    elif measured.expected is not None:
        expected = average.value if average else Fraction(measured.expected)
        value = evaluate(fail_when.formula, actual, expected)
        if not check.hides_value:
            clauses.append(sentences.expectation(check.comparison, expected, average))
            clauses.append(sentences.calculation(fail_when, value))
        failed = fails(fail_when, value)
    else:
        outcome, reason = without_expected
        return outcome, [*clauses, reason]
    return Outcome.FAILED if failed else Outcome.PASSED, [*clauses, sentences.rule(fail_when)]
