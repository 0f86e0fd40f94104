"""From dq.yaml to the verdict and the error rows, a table gives the same result however it was saved."""

from datetime import date
from decimal import Decimal

import openpyxl
import pytest

import dq_task
from tests.support.project import bad_values, suite

CHECKS = suite(
    {"rule": "between", "column": "day", "min": "2024-02-01", "max": "2024-02-29"},
    {"rule": "between", "column": "amount", "max": 1000},
    {"rule": "row_count", "filter": "day >= '2024-02-02'", "fail_when": "actual < 1"},
)


def test_a_german_export(project, tmp_path):
    rows = "Umsatz;\r\n;\r\n Day ;AMOUNT\r\n01.02.2024;1.234,56\r\n;\r\n02.02.2024;12,5\r\n01.03.2024;1.000\r\n"
    (tmp_path / "t.csv").write_text(rows, encoding="utf-8-sig", newline="")
    place = {"path": str(tmp_path / "t.csv")}

    days, amounts, count = project.run(CHECKS, on=place).checks
    assert [check.outcome for check in (days, amounts, count)] == ["error"] * 3
    assert "`date_order`" in days.message
    assert "`decimal_mark`" in amounts.message

    days, amounts, count = project.run(CHECKS, on={**place, "date_order": "dmy", "decimal_mark": ","}).checks
    assert (bad_values(days, "Day"), bad_values(amounts, "AMOUNT"), count.actual) == (["01.03.2024"], ["1.234,56"], 2)
    assert [note.partition(".csv, ")[2][:26] for note in count.to_dict()["notes"]] == [
        "line 3 is taken for the he",
        "1 row with no value at all",
    ]


@pytest.mark.parametrize(("table", "options"), [("t", {"sheet": "2024"}), ("t.xlsx#2024", {"sheet": "Sheet"})])
def test_a_sheet_is_named_by_the_datasource_or_the_table(project, tmp_path, table, options):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("2024")
    for row in (["day", "amount"], [date(2024, 2, 1), 1234.56], [date(2024, 3, 1), "#N/A"]):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")

    days, amounts, count = project.run({**CHECKS, "table": table}, on={"path": str(tmp_path), **options}).checks

    assert bad_values(days, "day") == ["2024-03-01"]
    assert (bad_values(amounts, "amount"), count.actual) == (["#N/A", "1234.56"], 1)


@pytest.mark.parametrize(
    "times",
    [
        ("2024-02-29 23:00:00", "2024-03-01 13:30:00"),
        ("29.02.2024 23:00", "01.03.2024 13:30"),
        ("2/29/2024 11:00 PM", "3/1/2024 1:30 PM"),
        ("29 Feb 2024 23:00", "2024/3/1 13:30"),
    ],
)
def test_freshness_is_the_same_in_each_spelling(project, tmp_path, times):
    (tmp_path / "t.csv").write_text("id,at\n" + "".join(f"{number},{at}\n" for number, at in enumerate(times)))
    freshness = suite({"rule": "freshness", "column": "at", "max_age": "1h"})

    check = project.check(freshness, on={"path": str(tmp_path)}, time="2024-03-01 14:00:00")

    assert (check.outcome, check.actual) == ("passed", 1800)


def test_a_diff_reads_each_files_numbers_in_its_own_spelling(project, tmp_path):
    (tmp_path / "t.csv").write_text('id,amount\n1,"1,234.50"\n2,12.5\n3,007\n4,n/a\n5,"2,000"\n')
    (tmp_path / "u.csv").write_text("id,amount\n1,1234.5\n2,12.5\n3,7\n4,n/a\n5,2\n")

    check = project.check(suite({"rule": "diff", "key": "id", "target": {"table": "u"}}), on={"path": str(tmp_path)})

    assert bad_values(check, "id") == ["3", "5"]


def test_a_note_tells_where_text_is_not_taken_for_a_date_or_a_number(embedded, tmp_path):
    rows = ["day,iso,serial,amount", "14.03.2024,2024-03-14,45365,9", "2024-03-14,2024-03-14,45365,10"]
    (tmp_path / "t.csv").write_text("\n".join(rows))
    measured = {"fail_when": "actual < 0"}
    cases = [
        ({"rule": "unique", "column": "day"}, "The dates in day"),
        ({"rule": "distinct_count", "column": "day", **measured}, "The dates in day"),
        ({"rule": "row_count", "group_by": "day", **measured}, "The dates in day"),
        ({"rule": "row_count", "filter": "day LIKE '2024-03%'", **measured}, "The dates in day"),
        ({"rule": "sql", "query": "SELECT max(amount) FROM t", **measured}, "amount is text, "),
        ({"rule": "between", "column": "serial", "min": "2024-01-01"}, "The column seria"),
        ({"rule": "between", "column": "serial", "min": 1}, ""),
        ({"rule": "unique", "columns": ["iso", "amount"]}, ""),
        ({"rule": "max", "column": "amount", **measured}, ""),
        ({"rule": "median", "column": "amount", **measured}, ""),
        ({"rule": "freshness", "column": "day", "max_age": "1d"}, ""),
    ]

    checks = suite(*({**check, "name": f"c{number}"} for number, (check, _) in enumerate(cases)))
    results = embedded.run(checks, on={"path": str(tmp_path)}).checks

    assert ["".join(note[:16] for note in each.check.notes) for each in results] == [start for _, start in cases]


def test_totals_are_noticed_in_any_file_of_a_table(embedded, tmp_path):
    (tmp_path / "t").mkdir()
    (tmp_path / "t/a.csv").write_text("city,n\nRome,1\n")
    (tmp_path / "t/b.csv").write_text("city,n\nOslo,2\nTotal,2\n")

    check = embedded.check(suite({"rule": "not_null", "column": "n"}), on={"path": str(tmp_path)})

    assert [note.partition(".csv")[0] for note in check.check.notes] == ["The last row of b"]


def test_a_bound_may_be_any_spelling_that_is_beyond_doubt(embedded, tmp_path):
    (tmp_path / "t.csv").write_text("day\n2024-01-31\n2024-02-01\n2024-02-29\n2024-03-01\n")
    check, place = {"rule": "between", "column": "day", "max": "29.02.2024"}, {"path": str(tmp_path)}

    result = embedded.check(suite({**check, "min": "1 Feb 2024"}), on=place)

    assert bad_values(result, "day") == ["2024-01-31", "2024-03-01"]
    with pytest.raises(dq_task.InputError, match="min: 01/02/2024 could be more than one day"):
        embedded.check(suite({**check, "min": "01/02/2024"}), on=place)


SUITE = """\
datasource: shop
table: t
parameters: {Least: 2}
checks:
  - {rule: one_of, column: city, values: [Rome], on_failure: alert}
  - {rule: row_count, expected: source_rows, fail_when: "actual - expected > ${Least}"}
"""
SHOUTED_SUITE = """\
DataSource: shop
TABLE: t
Parameters: {Least: 2}
CHECKS:
  - {Rule: ONE_OF, Column: city, VALUES: [Rome], On_Failure: Alert}
  - {RULE: Row_Count, Expected: SOURCE_ROWS, FAIL_WHEN: "Actual - Expected > ${Least}"}
"""
FORM = """{"taskParams": {"ruleId": 1, "ruleInputParameter": {"src_datasource_id": 1, "src_table": "t",
"src_field": "city", "comparison_type": 1, "comparison_name": 0, "check_type": 1, "operator": 3, "threshold": 0}}}"""
SHOUTED_FORM = FORM.upper().replace('"T"', '"t"').replace("CITY", "city")


@pytest.mark.parametrize(
    ("usual", "shouted", "verdicts"),
    [(SUITE, SHOUTED_SUITE, [("failed", 1), ("passed", 3)]), (FORM, SHOUTED_FORM, [("failed", 1)])],
    ids=["suite", "form"],
)
def test_letter_case_changes_neither_verdict_nor_series(tmp_path, usual, shouted, verdicts):
    (tmp_path / "t.csv").write_text("id,city\n1,Rome\n2,ROME\n3,\n")
    (config := tmp_path / "dq.yaml").write_text(
        "TimeZone: UTC\nDATASOURCES:\n  shop: {ID: 1, Path: ., Date_Order: DMY}"
    )
    saved = b"\xef\xbb\xbf" + shouted.replace("\n", "\r\n").encode()

    first, second = (dq_task.run(text, config=config).checks for text in (usual.encode(), saved))

    assert [(check.outcome, check.actual) for check in second] == verdicts
    assert [(each.name, each.check.identity) for each in second] == [(each.name, each.check.identity) for each in first]


@pytest.mark.parametrize(
    ("config", "checks", "complaint"),
    [
        ("", "table: t\nTable: u\nchecks: []", "input:2: table is given twice, in different letter case"),
        ("", "Table: t\nCHECKS: []", "input:2: checks: is an empty list"),
        ("timezone: UTC\nTimezone: UTC", SUITE, "timezone is given twice, in different letter case"),
        ("Datasources:\n  Shop:\n    PATH: .\n    Date_Order: x", SUITE, "dq.yaml:4: datasources.Shop.date_order"),
    ],
)
def test_mistakes_in_other_letter_case_keep_their_lines(tmp_path, config, checks, complaint):
    (tmp_path / "dq.yaml").write_text(config)

    with pytest.raises(dq_task.InputError, match=complaint):
        dq_task.run(checks.encode(), config=tmp_path / "dq.yaml")


@pytest.mark.parametrize(
    ("mark", "amounts"),
    [
        (".", ("1000000.10", "0.20", "-5.10")),
        (".", ("1,000,000.10", ".2", "(5.10)")),
        (",", ("1.000.000,10", "0,20", "5,10-")),
        (",", ("1 000 000,10", "0,20", "−5,10")),
    ],
)
def test_a_sum_is_exact_in_each_spelling(project, tmp_path, mark, amounts):
    (tmp_path / "t.csv").write_text("id;v\n" + "".join(f"1;{each}\n" for each in amounts * 3), encoding="utf-8")
    task = suite({"rule": "sum", "column": "v", "fail_when": "actual != 2999985.6"})
    check = project.check(task, on={"path": str(tmp_path), "decimal_mark": mark})
    assert (check.outcome, check.actual) == ("passed", Decimal("2999985.6"))
