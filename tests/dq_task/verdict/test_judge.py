from dataclasses import replace
from datetime import datetime
from decimal import Decimal

import pytest

from dq_application.job.report import Files
from dq_task.check import PastValue, Wording
from dq_task.fail_when import Comparison, Formula, Operator
from dq_task.verdict.judge import judge
from dq_task.verdict.measurement import Measurement
from tests.dq_task.made_up import THURSDAY, a_check

BIG = "123456789012345678901234567890123456"


def judged(check, actual, expected=None, history=(), rows_checked=100, **measured):
    numbers = [None if number is None else Decimal(number) for number in (actual, expected)]
    return judge(check, Measurement(*numbers, rows_checked, **measured), THURSDAY, history, "sqlite:///store.db")


def on_earlier_days(*values):
    return [PastValue(datetime(2024, 3, 10 + day), Decimal(value)) for day, value in enumerate(values)]


@pytest.mark.parametrize(
    "formula, actual, expected, value",
    [
        (Formula.ACTUAL, "7", "100", "7"),
        (Formula.EXPECTED_MINUS_ACTUAL, "0.1", "0.3", "0.2"),
        (Formula.ACTUAL_MINUS_EXPECTED, f"{BIG}.01", BIG, "0.01"),
        (Formula.RATIO, "7", "100", "7"),
        (Formula.RATIO, "5", "-10", "-50"),
        (Formula.RATIO, "0", "0", "0"),
        (Formula.DEVIATION, "120", "100", "20"),
        (Formula.DEVIATION, "-12", "-10", "20"),
        (Formula.DEVIATION, "0", "0", "0"),
        (Formula.SHORTFALL, "120", "100", "-20"),
    ],
)
def test_formulas_are_exact(formula, actual, expected, value):
    failing = {each for each in Operator if judged(a_check(formula, each, value), actual, expected).outcome == "failed"}
    assert failing == {Operator.EQUAL, Operator.AT_MOST, Operator.AT_LEAST}


@pytest.mark.parametrize(
    "formula, actual, operator, threshold",
    [
        (Formula.RATIO, "4", Operator.GREATER, "1e400"),
        (Formula.RATIO, "-4", Operator.LESS, "-1e400"),
        (Formula.DEVIATION, "-4", Operator.GREATER, "1e400"),
        (Formula.SHORTFALL, "4", Operator.LESS, "-1e400"),
    ],
)
def test_anything_else_over_zero_is_infinite(formula, actual, operator, threshold):
    result = judged(a_check(formula, operator, threshold), actual, "0")
    assert result.outcome == "failed"
    assert "infinit" in result.message


def test_an_inverted_check_fails_when_its_formula_is_false():
    check = a_check(operator=Operator.EQUAL)
    check = replace(check, fail_when=replace(check.fail_when, inverted=True))
    assert [judged(check, actual).outcome for actual in ("0", "1", None)] == ["passed", "failed", "failed"]
    assert judged(check, "1").message == "1 row has an empty channel_id; passes only when actual = 0"


@pytest.mark.parametrize("formula", [Formula.ACTUAL, Formula.ACTUAL_MINUS_EXPECTED])
def test_the_usual_verdict_is_one_plain_sentence(formula):
    assert judged(a_check(formula), "12", "0").message == "12 rows have an empty channel_id; fails when actual > 0"


def test_a_comparison_with_history_shows_its_working():
    check = a_check(
        Formula.DEVIATION,
        threshold="20",
        comparison=Comparison.LAST_7_DAYS_AVG,
        wording=Wording("", "{} rows in {t}", ""),
    )
    assert judged(check, "12000", history=on_earlier_days("20000", "20001")).message == (
        "12,000 rows in {t}; expected 20,000.5 (the last 7 days' average, of 2 runs); "
        "deviation is 40%; fails when deviation > 20%"
    )


def test_rounding_never_hides_the_reason_for_a_verdict():
    assert "is 20.0001%" in judged(a_check(Formula.RATIO, threshold="20"), "200001", "1000000").message
    difference = a_check(Formula.EXPECTED_MINUS_ACTUAL, Operator.NOT_EQUAL)
    assert "is -0.00000000447;" in judged(difference, "0.30000000447", "0.30").message


def test_an_endless_average_is_compared_exactly():
    check = a_check(Formula.RATIO, Operator.NOT_EQUAL, "300", comparison=Comparison.LAST_7_DAYS_AVG)
    assert judged(check, "1", history=on_earlier_days("0", "0", "1")).outcome == "passed"


def test_missing_history_names_the_store_and_does_not_block():
    result = judged(a_check(Formula.DEVIATION, comparison=Comparison.LAST_7_DAYS_AVG), "12", expected="0")
    assert (result.outcome, result.actual, result.expected, result.blocks) == ("no_baseline", 12, None, False)
    assert "sqlite:///store.db has no history from 2024-03-07 to 2024-03-13" in result.message


def test_history_that_could_not_be_read_is_not_missing_history():
    result = judged(a_check(Formula.DEVIATION, comparison=Comparison.DAILY_AVG), "12", history=None)
    assert (result.outcome, result.actual) == ("error", 12)


def test_a_formula_without_an_expected_value_waits_for_no_baseline():
    assert judged(a_check(comparison=Comparison.LAST_7_DAYS_AVG), "12").outcome == "failed"


@pytest.mark.parametrize("comparison", list(Comparison))
def test_a_null_actual_value_fails(comparison):
    assert judged(a_check(Formula.RATIO, comparison=comparison), None, "5").outcome == "failed"


@pytest.mark.parametrize("comparison", [Comparison.FIXED, Comparison.TARGET_QUERY])
def test_a_null_expected_value_fails(comparison):
    assert judged(a_check(Formula.RATIO, comparison=comparison), "0", None).outcome == "failed"


@pytest.mark.parametrize("allow_empty, outcome", [(False, "failed"), (True, "passed")])
def test_no_rows_fail_unless_allowed(allow_empty, outcome):
    result = judged(a_check(allow_empty=allow_empty), "0", rows_checked=0)
    assert result.outcome == outcome
    assert "0 rows checked" in result.message


@pytest.mark.parametrize("written, words", [(12, "12 error rows in /bad"), (5, "a sample of 5 error rows in /bad")])
def test_capped_error_rows_are_called_a_sample(written, words):
    assert judged(a_check(), "12", error_rows=Files("/bad", written)).error_rows_in_words == words
