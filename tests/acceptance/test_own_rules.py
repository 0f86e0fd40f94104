"""Rules that are written as SQL templates in dq.yaml."""

import json

import pytest

from dq_task import InputError
from tests.support.project import DQ, bad_values, suite

COLUMNS = "id INT, amount DECIMAL(8,2), name VARCHAR(40), nick VARCHAR(40), day DATE"
HOSTILE = "x') OR 1=1 -- \\"
ROWS = [
    (1, "10.00", "张三", None, "2024-03-01"),
    (2, "-0.50", "it's", "b", "2024-03-20"),
    (3, None, None, None, None),
    (4, "7.00", HOSTILE, None, "2024-03-15"),
]
COLUMN = {"column": "column"}
RULES = {
    "multiple_of": {
        "title": {"en": "Multiple of a step", "zh": "整倍数检查"},
        "description": "Flags what the step does not divide.",
        "dimension": "accuracy",
        "suits": "number",
        "parameters": {**COLUMN, "step": {"type": "number", "default": 5, "description": "The step"}},
        "bad_rows": "${column} % ${step} <> 0  -- NULL is not flagged",
    },
    "negative": {"suits": "number", "parameters": COLUMN, "bad_rows": "${column} < 0"},
    "banned": {"parameters": {**COLUMN, "values": "list"}, "bad_rows": "${column} IN (${values})"},
    "has_part": {"parameters": {**COLUMN, "select": "text"}, "bad_rows": "instr(${column}, ${select}) > 0"},
    "all_missing": {"parameters": {"columns": "columns"}, "bad_rows": "coalesce(${columns}) IS NULL"},
    "in_future": {
        "suits": "time",
        "parameters": {**COLUMN, "days": {"type": "integer", "default": 0}},
        "bad_rows": "${column} > date_add('$[yyyy-MM-dd]', ${days})",
    },
    "spread": {
        "suits": "number",
        "parameters": COLUMN,
        "aggregate": "max(${column}) - min(${column})",
        "fail_when": "actual > 5",
    },
}


def test_a_template_means_the_same_on_every_source(project, source):
    project.config["rules"] = RULES
    source.create("t", COLUMNS, ROWS)
    source.create("nothing", COLUMNS)
    checks = [
        {"rule": "multiple_of", "column": "amount"},
        {"rule": "multiple_of", "column": "amount", "step": 0.5},
        {"rule": "negative", "column": "amount"},
        {"rule": "banned", "column": "name", "values": ["张三", HOSTILE]},
        {"rule": "has_part", "column": "name", "select": " "},
        {"rule": "all_missing", "columns": ["name", "nick"]},
        {"rule": "in_future", "column": "day"},
        {"rule": "in_future", "column": "day", "days": 1},
        {"rule": "spread", "column": "amount"},
        {"rule": "spread", "column": "id"},
        {"rule": "negative", "column": "amount", "group_by": "nick"},
        {"rule": "compare", "of": "spread", "column": "id", "target": {"table": "t"}},
        {"rule": "negative", "column": "amount", "table": "nothing", "allow_empty": True},
    ]
    results = project.run(suite(*checks), on=source, time="2024-03-14").checks

    assert [check.actual for check in results] == [2, 0, 1, 2, 1, 1, 2, 1, 10.5, 3, 1, 3, 0]
    assert [check.outcome for check in results[8:]] == ["failed", "passed", "failed", "passed", "passed"]
    assert [bad_values(check, "id") for check in (results[0], results[3])] == [["2", "4"], ["1", "4"]]
    assert results[0].name == "multiple_of(amount)"
    assert results[0].message == "2 rows fail “Multiple of a step” on amount; fails when actual > 0"


def test_a_column_that_does_not_suit_never_passes(project, parquet):
    project.config["rules"] = RULES
    parquet.create("t", COLUMNS, ROWS)
    checks = [
        {"rule": "negative", "column": "day"},
        {"rule": "spread", "column": "day"},
        {"rule": "spread", "column": "name"},
        {"rule": "max", "column": "day", "fail_when": "actual < 0"},
        {"rule": "between", "column": "day", "min": 0},
        {"rule": "negative", "column": "name"},
        {"rule": "in_future", "column": "amount"},
    ]
    results = project.run(suite(*checks), on=parquet).checks

    assert [check.outcome for check in results] == ["error"] * 5 + ["failed"] * 2
    assert results[2].message == "3 values are not numbers"
    assert [check.actual for check in results[5:]] == [3, 3]


def test_templates_share_the_scan_of_built_in_rules(embedded, postgres):
    embedded.config["rules"] = RULES
    postgres.create("t", COLUMNS, ROWS)
    checks = [{"rule": rule, "column": "amount"} for rule in ("not_null", "negative", "spread")]
    results = embedded.run(suite(*checks), on=postgres, error_rows=0).checks

    assert [check.actual for check in results] == [1, 1, 10.5]
    assert [len(check.statements) for check in results] == [1, 1, 1]
    assert len({check.statements[0].sql for check in results}) == 1


def test_history_starts_again_when_what_is_measured_changes(embedded, parquet):
    parquet.create("t", COLUMNS, ROWS)
    check = {"rule": "total", "column": "id", "expected": "last_7_days_avg", "fail_when": "deviation > 1%"}
    days = iter(range(10, 20))

    def outcome(sql, factor=2, given=None, **labels):
        parameters = {**COLUMN, "factor": {"type": "number", "default": factor}}
        embedded.config["rules"] = {"total": {"parameters": parameters, "aggregate": sql, **labels}}
        return embedded.check(suite(check | {"factor": given}), on=parquet, time=f"2024-03-{next(days)}").outcome

    assert outcome("sum(${column}) * ${factor}") == "no_baseline"
    assert outcome("SUM( ${column} )\n* ${factor} -- tidied", title="Total") == "passed"
    assert outcome("sum(${column}) * ${factor}", factor=3) == "no_baseline"
    assert outcome("sum(${column}) * ${factor}", factor=3, given=2) == "passed"
    assert outcome("max(${column}) * ${factor}") == "no_baseline"


def flagging(sql="${column} < 0", **keys):
    return {"parameters": COLUMN, "bad_rows": sql, **keys}


def taking(name, declared):
    return {"parameters": {name: declared}, "bad_rows": f"id > ${{{name}}}"}


@pytest.mark.parametrize(
    "template, complaint",
    [
        ("${column} < 0", "rules.mine: should be a mapping"),
        ({"parameters": COLUMN}, "rules.mine: needs either `bad_rows` or `aggregate`"),
        (flagging(dimention="validity"), "dimention is not a known key. Did you mean dimension?"),
        (flagging("${column} <"), "rules.mine.bad_rows: the SQL cannot be read at line 1, near `${column} <`"),
        (flagging("${column} < 0; DROP TABLE t"), "must be one statement"),
        (flagging("reflect('a', ${column})"), "must only read tables, but it calls reflect"),
        (flagging("${column} IN (SELECT 1)"), "no SELECT"),
        (flagging("${colum} < 0"), "${colum} is not declared under `parameters`. Did you mean column?"),
        (flagging("${column} = ${env:HOME}"), "only the rule's own parameters"),
        (flagging("id < 0"), "does not use the parameter column"),
        (flagging("name LIKE '%${column}%'"), "cannot stand in quotes"),
        (flagging("${column}_old < 0"), "cannot stand in quotes or inside a name"),
        (flagging("sum(${column}) < 0"), "cannot call the aggregate sum"),
        ({"parameters": COLUMN, "aggregate": "abs(${column})"}, "must make one value of many rows"),
        (flagging(suits="numbers"), "numbers is not a kind of column. Did you mean number?"),
        (flagging(suits={"other": "number"}), "other is not a parameter that names a column"),
        (flagging(dimension="speed"), "speed is not a dimension"),
        (flagging(fail_when="often"), "fail_when: must be a formula"),
        (taking("values", "list"), "${values} is a list"),
        (taking("low", "float"), "rules.mine.parameters.low.type: float is not a type of parameter"),
        (taking("low", {"type": "number", "default": "some"}), "the default of low must be a number, not some"),
        (taking("filter", "text"), "a parameter cannot be named filter"),
        (taking("title", "text"), "a parameter cannot be named title"),
    ],
)
def test_a_broken_template_is_named_and_stops_only_the_files_that_use_it(embedded, parquet, template, complaint):
    embedded.config["rules"] = {"mine": template, **RULES}
    parquet.create("t", COLUMNS, ROWS)

    with pytest.raises(InputError) as error:
        embedded.run(suite({"rule": "mine", "column": "id"}), on=parquet)

    assert "dq.yaml:1: rules.mine" in str(error.value) and complaint in str(error.value)
    assert embedded.check(suite({"rule": "negative", "column": "id"}), on=parquet).outcome == "passed"


@pytest.mark.parametrize(
    "check, complaint",
    [
        ({"rule": "multiple_of"}, "column: is missing"),
        ({"rule": "multiple_of", "column": "id", "step": "1 OR true"}, "step: must be a number"),
        ({"rule": "multiple_of", "column": "id", "stepp": 1}, "Did you mean step?"),
        ({"rule": "multiple_off", "column": "id"}, "multiple_off is not a rule. Did you mean multiple_of?"),
        ({"rule": "not_null", "column": "id"}, "rules.Not_Null: a built-in rule has that name"),
    ],
)
def test_a_check_of_an_own_rule_is_validated(embedded, parquet, check, complaint):
    embedded.config["rules"] = {**RULES, "Not_Null": flagging()}

    with pytest.raises(InputError) as error:
        embedded.run(suite(check), on=parquet)

    assert complaint in str(error.value)


def test_dq_rules_describes_a_template_and_gives_the_line_of_a_broken_one(embedded):
    text = f"rules:\n  multiple_of: {json.dumps(RULES['multiple_of'])}\n  odd:\n    bad_rows: id %\n"
    (embedded.folder / "dq.yaml").write_text(text)

    listing = embedded.command(DQ, "rules", "--format", "json")
    one = embedded.command(DQ, "rules", "multiple_of", "--language", "zh")

    assert listing.returncode == 2 and "dq.yaml:4: rules.odd.bad_rows: the SQL cannot be read" in listing.stderr
    assert json.loads(listing.stdout)["rules"][-1] == {
        "name": "multiple_of",
        "title": {"en": "Multiple of a step", "zh": "整倍数检查"},
        "dimension": "accuracy",
        "suits": ["number"],
        "description": "Flags what the step does not divide.",
        "origin": "dq.yaml",
        "fail_when": None,
        "keys": [
            {"name": "column", "type": "column", "required": True, "default": None, "description": ""},
            {"name": "step", "type": "number", "required": False, "default": "5", "description": "The step"},
        ],
    }
    assert one.returncode == 0
    assert one.stdout.splitlines() == [
        *("multiple_of: 整倍数检查", "", "Flags what the step does not divide.", ""),
        *("维度: 准确性", "适用列类型: 数值", "来源: dq.yaml", ""),
        *("参数    类型    默认值  说明", "column  column  必填", "step    number  5       The step"),
    ]
