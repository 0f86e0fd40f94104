from datetime import date
from decimal import Decimal

import pytest

from dq_application.job.report import Failure, Files, Report, Rows, Statement
from dq_task.compiler import CheckWriters
from dq_task.verdict.measurement import read_measurement
from tests.dq_task.made_up import a_check

WRITERS = CheckWriters(result=0, history=None, facts=1, error_rows=2)
OURS, ANOTHERS = Statement("DuckDB", "SELECT 1", "", (1, 3)), Statement("DuckDB", "SELECT 2", "", (3,))


def measure(*actuals, unreadable=0, files=None, limit=None):
    result = Rows(("statistics_value", "comparison_value"), tuple((actual, 0) for actual in actuals))
    facts = Rows(("checked", "unreadable"), ((100, unreadable),))
    return read_measurement(
        a_check(), Report("embedded", "", (result, facts, files, Failure("")), (OURS, ANOTHERS)), WRITERS, limit
    )


@pytest.mark.parametrize(
    "value, number", [(7, "7"), (0.1, "0.1"), (" 1.50 ", "1.50"), ("1e3", "1000"), (10**37 + 1, str(10**37 + 1))]
)
def test_numbers_keep_their_digits(value, number):
    measured = measure(value)
    assert (measured.actual, measured.rows_checked, measured.statements) == (Decimal(number), 100, (OURS,))


@pytest.mark.parametrize(
    "value", ["alice@example.com", "1_0", "１２", "1e9999", True, float("nan"), float("-inf"), date(2024, 3, 14)]
)
def test_anything_else_is_an_error_that_does_not_show_it(value):
    error = measure(value).error
    assert error.startswith("the actual value is not a number")
    assert str(value) not in error


def test_no_row_is_null_and_several_are_an_error():
    assert (measure().actual, measure().error) == (None, None)
    assert "several rows" in measure(1, 2).error


def test_values_that_an_aggregate_skipped_are_an_error():
    assert measure(5, unreadable=3).error == "3 values are not numbers"


def test_error_rows_that_could_not_be_written_are_an_error():
    assert measure(5, files=Failure("the disk is full")).error == "the disk is full"


@pytest.mark.parametrize("limit, actual", [(None, 3), (100, 3), (3, 5)])
def test_the_rows_written_are_the_actual_value_unless_the_cap_was_reached(limit, actual):
    assert measure(5, files=Files("/bad", 3), limit=limit).actual == actual
