import json
from decimal import Decimal

import pytest

from dq_task.check import Table
from dq_task.fail_when import Comparison, FailWhen, Formula, Operator
from tests.dq_task.inputs.samples import complaint_about, read, read_one
from tests.support.forms import (
    ACCURACY,
    ENUM,
    LENGTH,
    NULL,
    REGEX,
    ROW_COUNT,
    accuracy,
    custom_sql,
    form,
    node,
    timeliness,
    value_comparison,
)

EMAIL = form(NULL, "orders", src_field="email")
PAIRS = '[{"src_field":"id","operator":"=","target_field":"id"}]'


def changed(params, **inputs):
    return params | {"ruleInputParameter": params["ruleInputParameter"] | inputs}


def code(params, **options):
    return read_one(params, **options).series.unique_code


@pytest.mark.parametrize(
    "params, unique_code",
    [
        (changed(EMAIL, src_database="shop"), "RR5ZC/NU3ZDF5E7SUOB4U0UGYK9UOXG0ZBB7OZH8QNE="),
        (
            form(REGEX, "orders", src_database="shop", src_field="order_no", regexp_pattern=r"^[A-Z]\d{3}$"),
            "BFTW88OLDGLIT5P16OAB6+0IHZMV2RXL7UA6URW8OWI=",
        ),
        (
            changed(
                accuracy("orders", "dw_orders", ["id"], src_database="shop", target_database="dw"),
                target_datasource_id=1,
                mapping_columns=PAIRS,
            ),
            "8RDLZXIFOIBYKNOBMBA5TYSAA+770TS75QR1CMSMBLY=",
        ),
        (changed(EMAIL, src_filter="dt = '$[yyyyMMdd-1]'"), "EKG4KSAJX4LPCYINLKTUBIMNF2ZULN1LYJOAK7RVAAQ="),
    ],
)
def test_unique_codes_are_upstreams(params, unique_code):
    assert code(params) == unique_code


@pytest.mark.parametrize(
    "inputs, is_same",
    [
        ({"threshold": 9, "operator": 1, "check_type": 2, "failure_strategy": 0, "comparison_type": 5}, True),
        ({"src_datasource_id": "1", "src_table": " orders\n", "src_filter": None}, True),
        ({"src_filter": ""}, False),
        ({"enum_list": "1,2"}, False),
    ],
)
def test_what_a_code_depends_on(inputs, is_same):
    assert (code(changed(EMAIL, **inputs)) == code(EMAIL)) is is_same


@pytest.mark.parametrize(
    "release, inverted, has_database_key",
    [
        (None, False, False),
        ("3.0.3", False, False),
        ("3.0.4", True, False),
        ("3.0.6", True, False),
        ("3.1.9", False, False),
        ("3.2", True, True),
        ("3.2.2", True, True),
    ],
)
def test_forms_from(release, inverted, has_database_key):
    check = read_one(EMAIL, forms_from=release)
    assert check.fail_when == FailWhen(Formula.ACTUAL_MINUS_EXPECTED, Operator.GREATER, Decimal(0), inverted)
    assert (check.series.unique_code == code(changed(EMAIL, src_database=None))) is has_database_key


def test_the_reading_is_never_guessed_from_the_keys():
    params = changed(EMAIL, src_database="shop")
    check = read_one(params)
    assert not check.fail_when.inverted
    assert check.notes[0].startswith("A true formula is read as failure")
    assert read_one(params, forms_from="3.1.9").notes == read_one(EMAIL).notes == ()


@pytest.mark.parametrize(
    "source, name",
    [(EMAIL, "null_check(orders.email)"), (node("邮箱", EMAIL), "邮箱"), (node("n", json.dumps(EMAIL)), "n")],
)
def test_params_or_a_whole_node(source, name):
    check = read_one(source)
    assert (check.name, check.table) == (name, Table("shop", "orders"))


def test_cleared_fields_take_upstreams_defaults():
    check = read_one(changed(EMAIL, check_type="", operator=None, failure_strategy=" ", src_filter=" "))
    assert check.fail_when == FailWhen(Formula.EXPECTED_MINUS_ACTUAL, Operator.EQUAL, Decimal(0))
    assert (check.blocks, check.table.filter) == (False, "")


def test_leftovers_are_ignored():
    leftovers = {"comparison_name": "${x}", "regexp_pattern": "(", "target_datasource_id": 9, "target_table": "old"}
    check = read_one(changed(EMAIL, comparison_type=5, **leftovers))
    assert (check.comparison, check.fixed_value, check.target, check.notes) == (Comparison(5), "", None, ())
    check = read_one(value_comparison("a", "b", "count(*)", src_filter="x = 1", comparison_type=5))
    assert (check.comparison, check.table.filter, check.series) == (Comparison.TARGET_QUERY, "", None)


def test_parameters_given_at_the_start_win_over_local_ones():
    local = [{"prop": "a", "direct": "IN", "value": "1"}, {"prop": "b", "direct": None, "value": 2}]
    params = changed(EMAIL, src_filter="x IN (${a}, ${b}) -- ${gone}", threshold="${threshold}")
    check = read_one(params | {"localParams": local}, a="7", threshold="0.1")
    assert (check.table.filter, check.fail_when.threshold) == ("x IN (7, 2)", Decimal("0.1"))
    assert check.series.parameters == {"a": "7", "b": "2"}


def test_data_time_files_the_history():
    assert str(read(changed(EMAIL, data_time="'$[yyyy-MM-dd-1]'")).time) == "2024-03-13 00:00:00+08:00"


@pytest.mark.parametrize(
    "params, note",
    [
        (changed(EMAIL, src_fitler="x = 1"), "is ignored. Did you mean src_filter?"),
        (form(LENGTH, src_field="s", field_length=3), "counts rows whose length equals 3"),
        (form(ENUM, src_field="s", enum_list="'a', NULL"), "only NULLs are counted"),
        (timeliness("t", "2025", "2024", "yyyy"), "no row can be inside the window"),
    ],
)
def test_notes(params, note):
    (only,) = read_one(params).notes
    assert note in only


@pytest.mark.parametrize(
    "params, complaint",
    [
        (form(NULL), "src_field: is missing"),
        (form(ROW_COUNT, expected=None), "comparison_type: is missing"),
        (form(ROW_COUNT, expected="target rows"), "comparison_type: table_count_check has no target table"),
        (form(ROW_COUNT, expected="amount"), "comparison_name: must be a number, or a constant"),
        (form(ROW_COUNT, operator=">"), "operator: > is not a known code. Choose from: 0 (equal), 1 (less)"),
        (form(ROW_COUNT, threshold="5%"), "threshold: must be a number, not 5%"),
        (form(ROW_COUNT, src_datasource_id=7), "src_datasource_id: no datasource in dq.yaml has the id 7"),
        (form(ROW_COUNT, data_time="now()"), "data_time: must be a time in quotes"),
        (form(ROW_COUNT, src_filter="dt = '${day}'"), "src_filter: ${day} has no value"),
        (form(ROW_COUNT, src_filter="a = 1) OR (1 = 1"), "src_filter: the SQL cannot be read"),
        (
            form(ROW_COUNT, src_filter="a = ${a}") | {"localParams": [{"prop": "a", "value": "${a}"}]},
            "src_filter: ${a} is defined in terms of itself",
        ),
        (form(REGEX, src_field="s", regexp_pattern="(a"), "regexp_pattern: "),
        *(
            (form(ENUM, src_field="s", enum_list=values), "enum_list: must be SQL values with commas between them")
            for values in ("a,b", "'a'，'b'", "'a','b',", "1,,2", "('a','b')", "1) OR x IN (2", "SELECT 1")
        ),
        (timeliness("t", "2024-03-01", "2024-03-02 00:00:00"), "begin_time: 2024-03-01 is not a time in the format"),
        (form(ACCURACY, target_datasource_id=2, target_table="t", mapping_columns="id"), "mapping_columns: must be"),
        (custom_sql("SELECT 1 AS mm"), "statistics_name: statistics_execute_sql selects no column named m. Did you"),
        (custom_sql("DELETE FROM t"), "statistics_execute_sql: the SQL must only read"),
        (custom_sql("SELECT 1 m; SELECT 2 m"), "statistics_execute_sql: the SQL must be one statement"),
        (
            custom_sql("SELECT 1 m FROM ${target_table}", target_table="left_over"),
            "statistics_execute_sql: ${target_table} has no value",
        ),
    ],
)
def test_wrong_inputs(params, complaint):
    assert complaint_about(params).startswith(f"input: ruleInputParameter.{complaint}")


@pytest.mark.parametrize(
    "source, complaint",
    [
        (node("n", form(11)), "taskParams.ruleId: 11 is not a known code. Choose from: 1 (null_check)"),
        (node("n", "{"), "taskParams: must be a JSON object"),
        (node("n", EMAIL) | {"taskType": "SHELL"}, "taskType: is SHELL"),
        ({"ruleId": 1}, "ruleInputParameter: is missing"),
    ],
)
def test_wrong_nodes(source, complaint):
    assert complaint_about(source).startswith(f"input: {complaint}")
