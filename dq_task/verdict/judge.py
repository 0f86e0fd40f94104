"""Decides one check. Nothing passes by accident: every missing piece has an outcome of its own."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from fractions import Fraction
from typing import NamedTuple

from dq_task.check import Check, PastValue
from dq_task.fail_when import Comparison, FailWhen, Formula
from dq_task.results import CheckResult, Outcome
from dq_task.rules.measures import Assessment, CountedRows
from dq_task.text import Phrase
from dq_task.verdict import sentences
from dq_task.verdict.baselines import Baseline, baseline
from dq_task.verdict.formulas import Value, evaluate, fails
from dq_task.verdict.measurement import Measurement
from dq_task.verdict.numbers import to_decimal
from dq_task.verdict.usual import TooFewRuns, usual_band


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

    past = _from_history(check, measured, time, history or ()) if check.comparison.uses_history else None
    average = past if isinstance(past, Baseline) else None
    if check.comparison.uses_history:
        measured = replace(measured, expected=to_decimal(average.value) if average else None)
    elif check.comparison is Comparison.FIXED and not any(c.formula.uses_expected for c in check.conditions.values()):
        measured = replace(measured, expected=None)

    if check.comparison.uses_history and history is None:
        lacking = Outcome.ERROR, sentences.UNREADABLE_HISTORY
    elif isinstance(past, TooFewRuns):
        lacking = Outcome.NO_BASELINE, sentences.too_few_runs(past, time, store)
    elif check.comparison.uses_history and not average:
        lacking = Outcome.NO_BASELINE, sentences.missing_history(check.comparison, time, store)
    elif check.comparison is Comparison.EARLIER and measured.rows_compared == 0:
        measured, lacking = replace(measured, expected=None), (Outcome.NO_BASELINE, sentences.NO_EARLIER_ROWS)
    elif _has_empty_target(check, measured):
        measured, lacking = replace(measured, expected=None), (Outcome.FAILED, sentences.EMPTY_TARGET)
    else:
        lacking = Outcome.FAILED, sentences.NO_EXPECTED
    outcome, clauses, decided_by, is_crossed = _decide(check, measured, average, lacking, assessment)
    only_alerts = decided_by == "alert_when"
    if check.excuse and outcome is Outcome.FAILED and check.looks_back(check.conditions[decided_by or "fail_when"]):
        only_alerts, clauses = True, [*clauses, sentences.excused(check.excuse)]
    if check.hides_value:
        measured = replace(measured, actual=None, expected=None)
    files = measured.error_rows
    bad_rows = measured.aside if check.error_rows_of == "aside" else measured.count or measured.actual
    return CheckResult(
        replace(check, blocks=False) if only_alerts else check,
        outcome,
        "; ".join(clause.english for clause in clauses),
        measured.actual,
        measured.expected,
        measured.rows_checked,
        error_rows=files.path if files else None,
        error_row_count=files.count if files else 0,
        error_rows_capped=bool(files and files.path and files.count < (bad_rows or 0)),
        statements=measured.statements,
        chinese="；".join(clause.chinese for clause in clauses),
        crossed=decided_by if is_crossed and check.alert_when else None,
        band=(average.band.low, average.band.high) if average and average.band else None,
    )


def _has_empty_target(check: Check, measured: Measurement) -> bool:
    """Else a target that has lost all its rows would match a table with no bad ones."""
    return measured.rows_compared == 0 and isinstance(check.measure, CountedRows) and not check.allow_empty


def _from_history(
    check: Check, measured: Measurement, time: datetime, history: Sequence[PastValue]
) -> Baseline | TooFewRuns | None:
    if check.comparison is not Comparison.USUAL:
        return baseline(check.comparison, time, history)
    one_row = (100 / measured.rows_checked if measured.rows_checked else 0) if check.as_share else None
    band = usual_band(time, history, check.band_width, one_row)
    return band if isinstance(band, TooFewRuns) else Baseline(Fraction(band.middle), band.runs, band)


class _Verdict(NamedTuple):
    outcome: Outcome
    clauses: list[Phrase]
    decided_by: str | None = None
    """The key of the condition that failed the check."""
    is_crossed: bool = False
    """That condition is true, and did not just lack a value."""


def _decide(
    check: Check,
    measured: Measurement,
    average: Baseline | None,
    without_expected: tuple[Outcome, Phrase],
    assessment: Assessment | None,
) -> _Verdict:
    if measured.rows_checked == 0 and not check.allow_empty:
        return _Verdict(Outcome.FAILED, [sentences.NO_ROWS, sentences.EMPTY_FAILS])
    empty = [sentences.NO_ROWS] if measured.rows_checked == 0 else []
    remarks = assessment.clauses if assessment else ()
    if check.aside and measured.aside:
        remarks = (*remarks, sentences.finding(check.aside, measured.aside))
    if assessment and assessment.lacks_history:
        return _Verdict(Outcome.NO_BASELINE, [*empty, *remarks])
    if measured.actual is None:
        return _Verdict(Outcome.FAILED, [*empty, *remarks, check.wording.lacking or sentences.NO_ACTUAL])

    compares_with_zero = check.comparison is Comparison.FIXED and measured.expected == 0
    if check.fail_when.formula is Formula.ACTUAL_MINUS_EXPECTED and compares_with_zero:
        check = replace(check, fail_when=replace(check.fail_when, formula=Formula.ACTUAL))  # in plainer words
    actual, rows = Fraction(measured.actual), measured.rows_checked or 0
    expected = average.value if average else None if measured.expected is None else Fraction(measured.expected)
    others: dict[Formula, Fraction | None] = {Formula.ACTUAL: actual, Formula.SHARE: Fraction(rows)}
    if average and average.band:
        others[Formula.UNUSUAL] = Fraction(average.band.nearest(measured.actual, check.band_side))
    values = {key: _value(each, actual, others.get(each.formula, expected)) for key, each in check.conditions.items()}
    crossed = next((key for key, value in values.items() if fails(check.conditions[key], value)), None)
    lacking = next((key for key, value in values.items() if value is None), None)

    count = measured.actual if measured.count is None else measured.count
    workings = [] if check.hides_value else _workings(check, values, crossed, actual, rows, expected, average)
    clauses = [sentences.finding(check, count), *remarks, *empty, *workings]
    outcome, reason = without_expected
    if lacking and (not crossed or (lacking == "fail_when" and outcome is not Outcome.NO_BASELINE)):
        return _Verdict(outcome, [*clauses, reason], lacking if outcome is Outcome.FAILED else None)
    clauses += [reason] * bool(lacking) + [sentences.rule(check, crossed)]
    return _Verdict(Outcome.FAILED if crossed else Outcome.PASSED, clauses, crossed, bool(crossed))


def _value(condition: FailWhen, actual: Fraction, other: Fraction | None) -> Value | None:
    return None if other is None else evaluate(condition.formula, actual, other)


def _workings(
    check: Check,
    values: dict[str, Value | None],
    crossed: str | None,
    actual: Fraction,
    rows: int,
    expected: Fraction | None,
    average: Baseline | None,
) -> list[Phrase]:
    """Each formula's value once, with enough digits to show its side of the threshold that was crossed."""
    shown = {check.conditions[key].formula: (check.conditions[key], values[key]) for key in (*values, crossed) if key}
    clauses = []
    if rows and (check.as_share or Formula.SHARE in shown):
        condition, value = shown.get(Formula.SHARE) or (check.conditions[crossed or "fail_when"], actual)
        clauses.append(sentences.share(value or Fraction(0), rows, condition.threshold))
    if shown.pop(Formula.UNUSUAL, None) and average and average.band:
        clauses.append(sentences.usual_range(check, average.band))
    compared = [(each, value) for each, value in shown.values() if each.formula.uses_expected and value is not None]
    if compared and expected is not None:
        clauses.append(sentences.expectation(check, expected, average))
    return clauses + [sentences.calculation(check, each, value) for each, value in compared]
