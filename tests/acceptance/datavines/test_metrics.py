"""The 27 metrics, and how a job judges them."""

from datetime import datetime
from decimal import Decimal

import pytest

from dq_task.rules.datavines_metrics import METRICS
from tests.support.datavines import connector, job, metric
from tests.support.project import bad_rows, bad_values

COLUMNS = "id INT, name VARCHAR(20), amount DECIMAL(10, 2), seen DATETIME"
ROWS = [
    (1, "ab", Decimal(2), datetime(2024, 3, 12, 23, 59, 59)),
    (2, "ab", Decimal(4), datetime(2024, 3, 13)),
    (3, "杭州市", Decimal(6), datetime(2024, 3, 13, 23, 59, 59)),
    (4, "", None, datetime(2024, 3, 14)),
    (5, " ", None, None),
    (6, None, None, None),
]
DAY = {"begin_time": "'2024-03-13'", "deadline_time": "'2024-03-13'", "column": "seen"}
KEYS = {"table2": "u", "mappingColumns": [{"column": "id", "operator": "=", "column2": "ref"}]}
SUMS = {
    "table2": "u",
    "actual_execute_sql": "select sum(id) as actual_value from ${table}",
    "expected_execute_sql": "select sum(ref) as expected_value from ${table2}",
}
# A metric, and its value for ROWS and for an empty table.
CASES = [
    (metric("column_null", column="name"), 1, 0),
    (metric("column_not_null", column="name"), 5, 0),
    (metric("column_blank", column="name"), 2, 0),
    (metric("column_in_enums", column="name", enum_list="'ab','杭州市','AB'"), 3, 0),
    (metric("column_in_enums", column="amount", enum_list="2, 4.00, -1"), 2, 0),
    (metric("column_not_in_enums", column="name", enum_list="'ab'"), 4, 0),
    (metric("column_match_regex", column="name", regexp="b|州"), 3, 0),
    (metric("column_match_regex", column="name", regexp="^[[:lower:]]+$"), 2, 0),
    (metric("column_match_not_regex", column="name", regexp="^a"), 3, 0),
    (metric("column_length", column="name", comparator="<", length="3"), 4, 0),
    (metric("column_value_between", column="amount", min="2", max=4), 2, 0),
    (metric("column_value_between", column="amount", min="4.5", max=""), 1, 0),
    (metric("column_value_between", column="amount"), 6, 0),
    (metric("column_value_between", column="seen", min="'2024-03-13'", max="'2024-03-14'"), 3, 0),
    (metric("column_value_between", column="name", min="'a'", max="'b'"), 2, 0),
    (metric("column_value_between", column="id", min="1 + 1", max="3"), 2, 0),
    (metric("freshness", **DAY, datetime_format="%Y-%m-%d"), 2, 0),
    (metric("freshness", **DAY, datetime_format="yyyy-MM-dd HH:mm:ss"), 1, 0),
    (metric("column_unique", column="name"), 4, 0),
    (metric("column_duplicate", column="name"), 1, 0),
    (metric("column_duplicate", column="amount"), 0, 0),
    (metric("column_distinct", column="name"), 4, 0),
    (metric("column_avg", column="amount"), 4, None),
    (metric("column_sum", column="amount"), 12, None),
    (metric("column_min", column="amount"), 2, None),
    (metric("column_max", column="amount"), 6, None),
    (metric("column_std_dev", column="amount"), 2, None),
    (metric("column_variance", column="amount"), 4, None),
    (metric("column_avg_length", column="name"), Decimal("1.6"), None),
    (metric("column_max_length", column="name"), 3, None),
    (metric("column_min_length", column="name"), 1, None),
    (metric("column_histogram", column="amount"), 50, 0),
    (metric("table_row_count"), 6, 0),
    (metric("custom_aggregate_sql", actual_aggregate_sql="select count(name) as actual_value from ${table}"), 5, 0),
    (metric("multi_table_accuracy", **KEYS), 4, 0),
    (metric("multi_table_value_comparison", **SUMS), 21, None),
]


def test_the_cases_cover_every_metric():
    assert {item["metricType"] for item, *_ in CASES} == set(METRICS)
    assert len(METRICS) == 27


@pytest.mark.parametrize("rows, answer", [(ROWS, 1), ([], 2)], ids=["rows", "empty"])
def test_each_metric_measures_what_datavines_defines(values, engine, place, rows, answer):
    place.create("t", COLUMNS, rows)
    place.create("u", "ref INT", [(1,), (2,), (9,)])
    task = job(connector(place), *(case[0] for case in CASES), target=connector(place, "u"))
    found = values(task, engine=engine)
    names = [case[0]["metricType"] for case in CASES]
    assert list(zip(names, found, strict=True)) == [(case[0]["metricType"], case[answer]) for case in CASES]


def test_a_true_comparison_passes(run, csv):
    csv.create("t", COLUMNS, ROWS)  # three of the six rows have no amount
    cases = {
        ("count eq 3", None): "passed",
        ("count neq 3", None): "failed",
        ("count lt 3", 10): "failed",
        ("count lte 3", None): "passed",
        ("count gt 3", None): "failed",
        ("COUNT GTE 3.0", None): "passed",
        ("diff eq 7", 10): "passed",
        ("diff eq 3", "none"): "passed",
        ("diff-actual-expected eq -7", 10): "passed",
        ("percentage eq 50", None): "passed",
        ("percentage eq 30", 10): "passed",
        ("diff-percentage eq 70", 10): "passed",
        ("diff-percentage lt 50", "table_total_rows"): "failed",
    }
    checks = run(job(connector(csv), *(metric("column_null", *case, column="amount") for case in cases))).checks
    assert dict(zip(cases, (check.outcome for check in checks), strict=True)) == cases
    assert checks[1].message == "3 rows have no amount; passes only when actual != 3"
    assert "uses no expected value" in checks[2].check.notes[0]
    assert [number for number, check in enumerate(checks) if "only when there ARE" in str(check.check.notes)] == [
        4,
        5,
        12,
    ]


def test_a_missing_value_fails(run, csv):
    csv.create("t", COLUMNS)
    assert run(job(connector(csv), metric("column_max", "count lt 5", column="amount"))).exit_status == 1


def test_error_rows_are_those_that_speak_against_the_check(run, engine, place):
    place.create("t", COLUMNS, ROWS)
    listed = {"column": "name", "enum_list": "'ab'"}
    cases = [
        (metric("column_null", "count eq 0", column="name"), ["6"]),
        (metric("column_null", "diff-percentage lt 20", 3, column="name"), ["6"]),
        (metric("column_null", "count gt 0", column="name"), []),
        (metric("column_not_null", "percentage gte 100", column="name"), ["6"]),
        (metric("column_not_null", "count lt 2", column="name"), []),
        (metric("column_in_enums", "percentage eq 100", **listed), ["3", "4", "5", "6"]),
        (metric("column_in_enums", "diff lte 0", **listed), ["3", "4", "5", "6"]),
        (metric("column_in_enums", "count eq 0", **listed), ["1", "2"]),
        (metric("column_in_enums", "count gte 5", **listed), []),
        (metric("column_in_enums", "", **listed), []),
        (metric("column_in_enums", "diff lt 1", 5, **listed), []),
        (metric("column_match_regex", "percentage gt 90", column="name", regexp="[a州]"), ["4", "5", "6"]),
        (metric("column_value_between", "percentage gt 90", column="amount", max="2 + 2"), ["3", "4", "5", "6"]),
        (metric("freshness", "count gt 0", **DAY, datetime_format="%Y%m%d"), []),
    ]
    keys = [
        metric("column_unique", "percentage eq 100", column="name"),
        metric("column_duplicate", "count eq 0", column="name"),
        metric("column_histogram", "percentage lt 40", column="name"),
    ]
    *checks, unique, duplicate, histogram = run(
        job(connector(place), *(c[0] for c in cases), *keys), engine=engine
    ).checks
    assert [bad_values(check, "id") for check in checks] == [ids for _, ids in cases]
    assert [check.actual for check in checks] == [1, 1, 1, 5, 5, 2, 2, 2, 2, 2, 2, 3, 2, 2]
    assert checks[5].message.startswith("2 rows have name among ab; 4 rows do not; ")
    assert (unique.actual, bad_rows(unique), bad_rows(duplicate)) == (4, [{"name": "ab"}], [{"name": "ab"}])
    assert (histogram.outcome, bad_rows(histogram)[0]) == ("passed", {"value": "ab", "count": "2", "percent": "33.33"})


def test_a_cap_on_the_rows_that_are_not_counted_is_told(run, csv):
    csv.create("t", COLUMNS, ROWS)
    task = job(connector(csv), metric("column_not_null", "percentage eq 100", column="seen"))
    found = [run(task, error_rows=limit).checks[0] for limit in (1, 2)]
    assert [(c.actual, c.error_row_count, c.error_rows_capped) for c in found] == [(4, 1, True), (4, 2, False)]


def test_placeholders_are_filled_from_the_business_time_and_the_metric(values, place):
    place.create("t", COLUMNS, ROWS)
    today = {"begin_time": "${data_date}", "deadline_time": "${data_time}", "datetime_format": "%Y-%m-%d"}
    task = job(
        connector(place),
        metric("table_row_count", filter="seen >= ${data_date}"),
        metric("table_row_count", filter="seen < '$[yyyy-MM-dd-1]' OR id = ${last}"),
        metric("column_null", column="amount", filter="${column} IS NULL AND id > ${least}", least=4),
        metric("freshness", column="seen", **today),
    )
    assert values(task, time="2024-03-14 09:30:00", parameters={"last": 6}) == [1, 2, 2, 1]


def test_freshness_takes_the_databases_own_sql_for_its_window(values, mariadb):
    mariadb.create("t", COLUMNS, ROWS)
    window = {"begin_time": "date_sub(${data_time}, interval 1 day)", "deadline_time": "now()"}
    task = job(connector(mariadb), metric("freshness", column="seen", datetime_format="%Y-%m-%d", **window))
    assert values(task, time="2024-03-14 09:30:00") == [3]


def test_a_list_of_tables_and_another_database(run, mariadb, new_database):
    other = new_database(mariadb.server)
    mariadb.create("t", "id INT", [(1,)])
    mariadb.create("订单", "id INT", [(1,), (2,)])
    other.create("t", "id INT", [(1,), (2,), (3,)])
    query = "select max(id) as actual_value from ${database}.${table}"
    task = job(
        connector(mariadb),
        metric("table_row_count", table="t, 订单"),
        metric("custom_aggregate_sql", database=other.name, actual_aggregate_sql=query),
        metric("table_row_count", "diff eq 0", "target_table_total_rows", database2=other.name, table2="t"),
    )
    assert [(check.name, check.actual, check.expected) for check in run(task).checks] == [
        ("table_row_count(t)", 1, None),
        ("table_row_count(订单)", 2, None),
        ("custom_aggregate_sql(t)", 3, None),
        ("table_row_count(t) #2", 1, 3),
    ]


def test_the_connectors_schema_is_where_tables_are(values, postgres):
    postgres.execute("CREATE SCHEMA sales; CREATE TABLE sales.t AS SELECT 7 AS id")
    postgres.create("t", "id INT", [(1,)])
    query = metric("custom_aggregate_sql", actual_aggregate_sql="select max(id) from ${table}")
    assert values(job(connector(postgres, schema="sales"), metric("column_max", column="id"), query)) == [7, 7]


def test_an_unknown_metric_is_one_of_the_users_own_rules(run, place):
    place.create("t", COLUMNS, ROWS)
    rules = {
        "column_above": {"parameters": {"column": "column", "limit": "number"}, "bad_rows": "${column} > ${limit}"}
    }
    task = job(connector(place), metric("column_above", "count eq 0", column="id", limit="4"))
    (check,) = run(task, {"rules": rules}).checks
    assert (check.outcome, check.actual, bad_values(check, "id")) == ("failed", 2, ["5", "6"])
