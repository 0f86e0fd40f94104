"""Differences that random cases found, and values that only one database can hold."""

from decimal import Decimal

import pytest

from tests.support.project import bad_values, suite


def analyzed(server, column, values):
    """The planner takes a table for a small one by its statistics."""
    server.create("t", f"v {column}", [(value,) for value in values])
    server.execute("ANALYZE TABLE t" if server.kind == "mysql" else "ANALYZE t")


@pytest.mark.parametrize("stem", ["", "x" * 253, "😀" * 253], ids=["short", "long", "wide"])
def test_a_database_keeps_apart_keys_that_differ_only_at_the_end(embedded, server, stem):
    ends = ["", " ", "  ", "a", "A", "a ", "aa", "aA", "😀😀", "😀😁", "\t", "\1"]
    ends += ["\0", "\0\0", "a\0", " \0"] if server.kind == "mysql" else []
    analyzed(server, "VARCHAR(255)", [None, None, *(stem + end for end in [*ends, "a"])])
    once = {"rule": "unique_count", "column": "v", "fail_when": "actual = 0"}

    checks = [
        embedded.check(suite(check), on=server, error_rows=0) for check in (once, {"rule": "unique", "column": "v"})
    ]

    assert [check.actual for check in checks] == [len(ends) - 1, 1]
    assert all(any("GROUP BY" in s.sql and s.place != "DuckDB" for s in check.statements) for check in checks)


@pytest.mark.parametrize("cap", [None, 0])
def test_repeats_among_values_that_are_not_of_their_type_are_an_error(embedded, server, cap):
    column, value = ("DATE", "2024-00-00") if server.kind == "mysql" else ("NUMERIC(6,2)", "NaN")
    analyzed(server, column, [value, value, None])

    (check,) = embedded.run(suite({"rule": "unique", "column": "v"}), on=server, error_rows=cap).checks

    assert (check.outcome, "is not a valid" in check.message) == ("error", True)


@pytest.mark.parametrize("cap", [None, 0])
def test_a_zero_date_is_one_value_wherever_it_is_grouped(embedded, mariadb, cap):
    analyzed(mariadb, "DATE", ["0000-00-00", "0001-01-01", "2024-03-14"])

    assert embedded.check(suite({"rule": "unique", "column": "v"}), on=mariadb, error_rows=cap).actual == 1


def test_a_decimal_nan_is_flagged_whatever_else_is_checked(embedded, postgres):
    analyzed(postgres, "NUMERIC(6,2)", ["NaN", "1", None])
    checks = [{"rule": "between", "column": "v", "max": 5}, {"rule": "not_null", "column": "v"}]

    between, not_null = embedded.run(suite(*checks), on=postgres).checks

    assert (bad_values(between, "v"), not_null.actual) == (["NaN"], 1)


def test_a_decimal_of_38_digits_keeps_its_last_one(project, postgres):
    analyzed(postgres, "NUMERIC(38,10)", [Decimal("1e-10"), Decimal("1.0000000001")])
    checks = [{"rule": rule, "column": "v", "fail_when": "actual = 0"} for rule in ("min", "sum")]
    checks.append({"rule": "one_of", "column": "v", "values": [0, 1]})

    actuals = [check.actual for check in project.run(suite(*checks), on=postgres).checks]

    assert actuals == [Decimal("1e-10"), Decimal("1.0000000002"), 2]


@pytest.mark.parametrize("column", ["NUMERIC(12,2)", "NUMERIC(20,10)", "DOUBLE PRECISION"])
def test_zero_and_one_are_booleans_in_any_type_of_number(embedded, postgres, column):
    analyzed(postgres, column, [0, 1, 10, -1, 0.5, None])

    assert embedded.check(suite({"rule": "fits_type", "column": "v", "type": "boolean"}), on=postgres).actual == 3


@pytest.mark.parametrize("bound", ["min", "max"])
def test_either_infinity_is_outside_any_range(embedded, postgres, bound):
    analyzed(postgres, "DOUBLE PRECISION", ["Infinity", "-Infinity", "NaN", "0"])

    assert embedded.check(suite({"rule": "between", "column": "v", bound: 0}), on=postgres).actual == 3


def test_a_long_id_in_a_list_equals_that_number_in_a_column_with_a_fraction(embedded, postgres):
    analyzed(postgres, "NUMERIC", [2**53, 2**53 + 1, None])

    check = embedded.check(suite({"rule": "none_of", "column": "v", "values": [2**53 + 1]}), on=postgres)

    assert list(map(Decimal, bad_values(check, "v"))) == [2**53 + 1]


@pytest.mark.parametrize(("column", "clock"), [("DATE", ""), ("TIMESTAMP", " 10:00"), ("TIMESTAMPTZ", " 10:00+00")])
def test_a_time_before_christ_is_not_taken_for_one_after(project, postgres, column, clock):
    analyzed(postgres, column, [f"0044-03-15{clock} BC", f"0044-03-15{clock}"])

    (check,) = project.run(suite({"rule": "unique", "column": "v"}), on=postgres).checks

    assert (check.outcome, "is not a valid" in check.message) == ("error", True)


@pytest.mark.parametrize(
    ("column", "values", "rule", "actual"),
    [
        ("BIGINT", [2**63 - 1, 2**63 - 1, 2], "sum", 2**64),
        ("VARCHAR(20)", ["9007199254740993", ".5", "1."], "sum", Decimal("9007199254740994.5")),
        ("DECIMAL(38,10)", [Decimal(10**26), Decimal(10**26 + 1)], "avg", Decimal(f"{10**26}.5")),
        ("DECIMAL(4,0)", [Decimal(1), *[Decimal(0)] * 31], "avg", Decimal("0.03125")),
    ],
)
def test_totals_and_means_keep_their_digits(project, postgres, column, values, rule, actual):
    postgres.create("t", f"v {column}", [(value,) for value in values])

    assert project.check(suite({"rule": rule, "column": "v", "fail_when": "actual < 0"}), on=postgres).actual == actual


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    "values", [[2**63 - 1, 2**63 - 1, 2], [10**9, -1], [5 * 10**18, -7], [999_999_999, 3], [4, -4]]
)
def test_sqlite_adds_integers_itself_however_large(embedded, sqlite, values, sign):
    sqlite.create("t", "v BIGINT", [(None,), *((sign * value,) for value in values)])

    check = embedded.check(suite({"rule": "sum", "column": "v", "fail_when": "actual < 0"}), on=sqlite)

    assert check.actual == sign * sum(values)
    assert [statement.place for statement in check.statements if "SUM" in statement.sql] not in ([], ["DuckDB"])


def test_null_is_inside_bounds_that_no_bigint_reaches(embedded, parquet):
    parquet.create("t", "v BIGINT", [(None,), (1,)])
    checks = [{"rule": "between", "column": "v", **bound} for bound in ({"min": 10**20}, {"max": -(10**20)})]

    assert [check.actual for check in embedded.run(suite(*checks), on=parquet).checks] == [1, 1]


def test_a_replacement_inside_an_emoji_is_not_guessed(embedded, parquet):
    parquet.create("t", "v VARCHAR(4)", [("😀 a",)])
    queries = [
        f"SELECT max(length(regexp_replace(v, {rest}))) FROM t" for rest in ("' *', ''", "'^', '_'", "' *', '_'")
    ]
    checks = [{"rule": "sql", "query": query, "fail_when": "actual < 0"} for query in queries]

    results = embedded.run(suite(*checks), on=parquet).checks

    assert [check.actual for check in results] == [2, 4, None]
    assert "halves of an emoji" in results[2].message


def test_a_group_has_the_mean_of_its_wide_decimals(embedded, parquet):
    parquet.create("t", "k INT, v DECIMAL(38,10)", [(1, Decimal(10**26)), (1, Decimal(10**26 + 2)), (2, Decimal(3))])
    check = {"rule": "avg", "column": "v", "group_by": "k", "fail_when": "actual > 0"}

    assert sorted(map(Decimal, bad_values(embedded.check(suite(check), on=parquet), "actual"))) == [3, 10**26 + 1]
