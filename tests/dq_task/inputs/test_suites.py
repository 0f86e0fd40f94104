from datetime import timedelta
from decimal import Decimal

import pytest

from dq_task.check import Table
from dq_task.fail_when import Comparison, FailWhen, Formula, Operator
from tests.dq_task.inputs.samples import complaint_about, read, read_one, suite
from tests.dq_task.made_up import THURSDAY

NOT_NULL = {"rule": "not_null", "column": "id"}
FILTERED = NOT_NULL | {"filter": "dt = '$[yyyyMMdd-1]' AND region = '${region}' AND day = '${day}'"}


def code(*checks, time=THURSDAY, region="east", day="2024-03-13"):
    return read(suite(*checks), time=time, region=region, day=day).checks[-1].series.unique_code


def test_defaults():
    check = read_one(suite(NOT_NULL))
    assert check.fail_when == FailWhen(Formula.ACTUAL, Operator.GREATER, Decimal(0))
    assert (check.name, check.blocks, check.allow_empty, check.audience.block) == (
        "not_null(id)",
        True,
        False,
        "default",
    )


def test_a_check_overrides_the_top_of_the_file():
    own = {"datasource": "lake", "table": "t", "filter": None, "on_failure": "block"}
    top = {"filter": "r = ${r} AND n = ${n}", "on_failure": "alert", "parameters": {"r": 1, "n": 2}}
    checks = read(suite(NOT_NULL, NOT_NULL | own, **top), n="3").checks
    assert [(check.table, check.blocks) for check in checks] == [
        (Table("shop", "orders", filter="r = 1 AND n = 3", own_sql=True), False),
        (Table("lake", "t"), True),
    ]


def test_default_names_give_way():
    checks = read(suite(NOT_NULL, NOT_NULL | {"name": "not_null(id)"}, NOT_NULL | {"table": "items"})).checks
    assert [check.name for check in checks] == ["not_null(id) #2", "not_null(id)", "not_null(items.id)"]


@pytest.mark.parametrize(
    "text, formula, operator, threshold",
    [
        ("expected - actual != 0", Formula.EXPECTED_MINUS_ACTUAL, Operator.NOT_EQUAL, "0"),
        ("Actual-Expected<=-1e-6", Formula.ACTUAL_MINUS_EXPECTED, Operator.AT_MOST, "-0.000001"),
        ("actual / expected < 80 %", Formula.RATIO, Operator.LESS, "80"),
        ("(expected - actual) / expected >= 0.1%", Formula.SHORTFALL, Operator.AT_LEAST, "0.1"),
        ("deviation > 20", Formula.DEVIATION, Operator.GREATER, "20"),
    ],
)
def test_fail_when(text, formula, operator, threshold):
    check = read_one(suite({"rule": "row_count", "expected": "last_7_days_avg", "fail_when": text}))
    assert check.fail_when == FailWhen(formula, operator, Decimal(threshold))
    assert (check.comparison, check.notes) == (Comparison.LAST_7_DAYS_AVG, ())


def test_a_ratio_that_looks_like_a_fraction_gets_a_note():
    check = read_one(suite({"rule": "row_count", "expected": 10, "fail_when": "actual / expected < 0.8"}))
    assert check.notes == ("The formula is in percent, so 0.8 means 0.8%. Write % to say so.",)


def test_a_series_code_never_changes():
    """A new code would cut every user off from their history."""
    assert code(FILTERED) == "CP+2NTEZGI2NSQVCNGHYB0P4N5P+62H82DFEWAVKVCG="


@pytest.mark.parametrize(
    "change, is_same",
    [
        ({"name": "ids", "fail_when": "actual > 5", "on_failure": "alert", "allow_empty": True}, True),
        ({"datasource": "shop", "table": "orders"}, True),
        ({"datasource": "replica"}, False),
        ({"table": "items"}, False),
        ({"rule": "not_empty"}, False),
        ({"column": "email"}, False),
        ({"filter": None}, False),
        ({"series": "hourly"}, False),
    ],
)
def test_a_series_is_what_is_measured(change, is_same):
    assert (code(FILTERED | change) == code(FILTERED)) is is_same


def test_a_series_outlasts_days_and_positions_but_not_other_parameters():
    assert code(NOT_NULL, FILTERED, time=THURSDAY + timedelta(days=1), day="2024-03-14") == code(FILTERED)
    assert code(FILTERED, region="west") != code(FILTERED)


@pytest.mark.parametrize(
    "value, is_same", [("202403", True), ("2024-02", True), ("201105", False), ("20110312", False)]
)
def test_a_series_outlasts_months_and_keeps_ids_apart(value, is_same):
    assert (code(FILTERED, day=value) == code(FILTERED)) is is_same


@pytest.mark.parametrize(
    "check, complaint",
    [
        ("not_null", ": must be a mapping"),
        ({"rule": "row_count"}, ".fail_when: is missing; row_count counts no bad rows"),
        (NOT_NULL | {"fail_when": "actaul > 0"}, ".fail_when: actaul is not a formula. Did you mean actual?"),
        (NOT_NULL | {"fail_when": "actual => 0"}, ".fail_when: => is not an operator"),
        (NOT_NULL | {"fail_when": "actual > 5%"}, ".fail_when: actual is not a percentage"),
        (NOT_NULL | {"fail_when": "actual > expected"}, ".fail_when: must end in a number"),
        (NOT_NULL | {"fail_when": "deviation > 5%"}, ".expected: is missing"),
        (NOT_NULL | {"expected": 5}, ".expected: would be ignored"),
        (NOT_NULL | {"expected": "last_7_day_avg"}, ".expected: last_7_day_avg is not a number or a known expected"),
        (NOT_NULL | {"alerts": "oncall"}, ".alerts: oncall is not an alert group"),
        (NOT_NULL | {"column": ["a", "b"]}, ".column: must be one value, not a list"),
        (NOT_NULL | {"target": {"table": "t"}}, ".target: not_null uses it only with expected: target_rows"),
        (NOT_NULL | {"filter": "${nothing}"}, ".filter: is empty once its placeholders are filled"),
        (NOT_NULL | {"filter": "1 = 1 /*! OR 2 */"}, ".filter: /*! … */ comments are refused"),
        (NOT_NULL | {"rule": "length"}, ": needs min, max or both"),
        (NOT_NULL | {"rule": "between", "min": 2, "max": 1}, ": min, 2, is above max, 1"),
        (NOT_NULL | {"rule": "between", "min": 2, "max": "2024-03-14"}, ": min and max must both be numbers"),
        (NOT_NULL | {"rule": "one_of", "values": []}, ".values: is an empty list"),
        (NOT_NULL | {"rule": "one_of", "values": ["a", None]}, ".values[1]: is empty; if you mean the word null"),
        ({"rule": "exists_in", "columns": "id"}, ".target: is missing"),
        ({"rule": "exists_in", "columns": "a", "target": {"table": "t", "columns": ["a", "b"]}}, ": target.columns"),
        ({"rule": "sql", "query": "SELECT 1, 2", "fail_when": "actual > 0"}, ".query: must select one value, not 2"),
    ],
)
def test_wrong_checks(check, complaint):
    assert complaint_about(suite(check), nothing="").startswith(f"input: checks[0]{complaint}")


@pytest.mark.parametrize(
    "source, complaint",
    [
        (suite(), "checks: is an empty list"),
        (suite(NOT_NULL, filters="a = 1"), "filters: is not a known key. Did you mean filter?"),
        (suite(NOT_NULL, NOT_NULL, filter="a = ${a}"), "filter: ${a} has no value"),
        (suite(*[NOT_NULL | {"name": "n"}] * 2), "checks[1].name: an earlier check is named n too"),
    ],
)
def test_wrong_suites(source, complaint):
    (line,) = complaint_about(source).splitlines()
    assert line.startswith(f"input: {complaint}")


def test_a_long_list_of_mistakes_is_cut():
    assert complaint_about(suite(*[{"rule": "not_null"}] * 25)).splitlines()[19:] == [
        "input: checks[19].column: is missing",
        "… and 5 more",
    ]
