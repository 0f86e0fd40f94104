"""`histogram` lists a column's commonest values."""

from decimal import Decimal

import pytest

from dq_task import InputError
from tests.support.project import bad_rows, parts, suite


def histogram(column, **keys):
    return {"rule": "histogram", "column": column, "fail_when": "actual > 50", **keys}


def listed(check):
    return [tuple(row.values()) for row in bad_rows(check)]


def test_the_commonest_values_are_listed_with_null_as_one(project, source):
    cities = ["北京"] * 3 + [None] * 2 + ["", "xian", "Xian"]
    source.create("t", "city VARCHAR(8), app INT", [(city, 1 if city == "北京" else 2) for city in cities])
    source.create("none", "city VARCHAR(8)")
    checks = [
        histogram("city"),
        histogram("city", top=2, name="two"),
        histogram("app"),
        histogram("city", sensitive="city", top=2, name="masked"),
        histogram("city", group_by="app"),
        histogram("city", table="none", name="empty"),
        histogram("city", table="none", allow_empty=True, name="may be empty"),
    ]

    every, two, app, masked, by_app, empty, may_be_empty = project.run(suite(*checks), on=source).checks

    lines = [line for part in parts(every.error_rows) for line in part.read_text(encoding="utf-8").splitlines()]
    assert lines == ["value,count,percent", "北京,3,37.50", ",2,25.00", '"",1,12.50', "Xian,1,12.50", "xian,1,12.50"]
    assert (two.outcome, two.actual) == ("passed", Decimal("37.5"))
    assert two.message == (
        "37.5% of rows hold the commonest value of city; 2 values listed, for 5 of 8 rows; fails when actual > 50"
    )
    assert (app.outcome, listed(app)) == ("failed", [("2", "5", "62.50"), ("1", "3", "37.50")])
    assert listed(masked) == [("***", "3", "37.50"), ("", "2", "25.00")]
    assert [(row["app"], row["actual"]) for row in bad_rows(by_app)] == [("1", "100")]
    assert two.error_rows_in_words == f"2 listed values in {two.error_rows}"
    assert by_app.error_rows_in_words == f"1 error row in {by_app.error_rows}"
    assert (empty.outcome, may_be_empty.outcome, may_be_empty.actual) == ("failed", "passed", 0)


def test_fifty_values_are_listed_by_default(embedded, parquet):
    parquet.create("t", "n INT", [(number,) for number in (*range(60), 59)])

    check = embedded.check(suite(histogram("n")), on=parquet)

    assert [value for value, *_ in listed(check)] == ["59", *map(str, range(49))]


def test_a_list_of_no_values_is_refused(embedded, parquet):
    with pytest.raises(InputError, match=r"top: .* 1"):
        embedded.run(suite(histogram("n", top=0)), on=parquet)
