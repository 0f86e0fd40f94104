"""No value of a sensitive column is shown, written or stored, and error rows hold the columns asked for."""

import pytest

from dq_task import InputError
from tests.support.forms import form
from tests.support.project import bad_rows, suite

PEOPLE = (
    "t",
    "id INT, phone VARCHAR(20), pay INT, city VARCHAR(8)",
    [(1, "13900001111", 73501, None), (2, "13900001111", 73502, "北京"), (3, None, 73503, None)],
)


def test_values_are_masked_everywhere(project, source, webhook):
    source.create(*PEOPLE)
    project.config["alerts"] = {"default": [{"type": "webhook", "url": webhook.url, "rows": 5}]}
    task = suite(
        {"rule": "not_null", "column": "city"},
        {"rule": "unique", "column": "phone"},
        {"rule": "max", "column": "pay", "expected": 70000, "fail_when": "actual - expected > 0"},
        {"rule": "sql", "query": "SELECT min(pay) FROM t", "fail_when": "actual < 1"},
        {"rule": "sql", "query": "SELECT count(pay) FROM t", "fail_when": "actual < 1"},
        sensitive=["PHONE", "pay"],
    )

    result = project.run(task, on=source)

    nulls, repeats, largest, smallest, counted = result.checks
    assert sorted(bad_rows(nulls), key=lambda row: row["id"]) == [
        {"id": "1", "phone": "***", "pay": "***", "city": ""},
        {"id": "3", "phone": "", "pay": "***", "city": ""},
    ]
    assert bad_rows(repeats) == [{"phone": "***"}]
    assert (largest.outcome, largest.message) == ("failed", "the largest pay is ***; fails when actual - expected > 0")
    assert [(check.outcome, check.actual) for check in (smallest, counted)] == [("passed", None), ("passed", 3)]
    files = [file.read_bytes().decode("latin-1") for file in project.folder.rglob("*") if file.is_file()]
    everything = " ".join([result.to_json(), str(webhook.bodies), *files])
    assert "***" in str(webhook.bodies)
    assert [secret for secret in ("13900001111", "73501", "73503", "73,503") if secret in everything] == []


def test_dq_yaml_masks_for_task_forms_too(embedded, parquet):
    parquet.create(*PEOPLE)
    place = {**parquet.datasource, "sensitive": ["phone", "of_another_table"]}

    check = embedded.check(form(1, src_table="t", src_field="city"), on=place)

    assert sorted(row["phone"] for row in bad_rows(check)) == ["", "***"]


def test_a_misspelt_sensitive_column_writes_nothing(project, parquet):
    parquet.create(*PEOPLE)

    (check,) = project.run(suite({"rule": "not_null", "column": "city"}, sensitive="phon"), on=parquet).checks

    assert (check.outcome, check.message) == ("error", "t has no column phon. Did you mean phone?")
    assert list(project.folder.rglob("part-*")) == []


def test_a_check_cannot_take_back_what_the_file_declares(embedded, parquet):
    parquet.create(*PEOPLE)
    task = suite({"rule": "not_null", "column": "city", "filter": "id = 1", "sensitive": "pay"}, sensitive="phone")

    assert bad_rows(embedded.check(task, on=parquet)) == [{"id": "1", "phone": "***", "pay": "***", "city": ""}]


def test_error_rows_hold_the_chosen_columns(project, source):
    source.create(*PEOPLE)
    task = suite(
        {"rule": "not_null", "column": "phone"},
        {"rule": "not_null", "column": "phone", "error_columns": ["pay", "id"], "sensitive": "pay"},
        {"rule": "unique", "column": "phone"},
        error_columns="id",
    )

    assert list(map(bad_rows, project.run(task, on=source).checks)) == [
        [{"id": "3"}],
        [{"pay": "***", "id": "3"}],
        [{"phone": "13900001111"}],
    ]


@pytest.mark.parametrize(
    ("check", "complaint"),
    [
        ({"rule": "not_null", "column": "id", "group_by": "phone"}, "group_by: phone is sensitive"),
        ({"rule": "max", "column": "phone", "expected": "daily_avg", "fail_when": "deviation > 1%"}, "needs history"),
        ({"rule": "row_count", "fail_when": "actual < 1", "error_columns": "id"}, "error_columns: would be ignored"),
    ],
)
def test_what_cannot_be_masked_is_refused(embedded, parquet, check, complaint):
    with pytest.raises(InputError, match=complaint):
        embedded.run(suite(check, sensitive="phone"), on=parquet)
