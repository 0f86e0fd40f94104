from datetime import datetime
from types import SimpleNamespace

import pytest

from dq_task.configuration.config import load_config
from dq_task.inputs import read_checks
from dq_task.server.catalogue.rules import list_rules
from dq_task.server.page.drafts.choices import without_stale
from dq_task.server.page.drafts.draft import Draft
from dq_task.server.page.drafts.fitting import fitted
from dq_task.server.page.drafts.read_back import read_back
from dq_task.server.page.drafts.writing import written

HEAD = "datasource: shop\ntable: orders\nchecks:\n"


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    file = tmp_path_factory.mktemp("drafts") / "dq.yaml"
    file.write_text("datasources: {shop: {url: 'sqlite:///shop.db'}}")
    return load_config(file)


@pytest.fixture(scope="module")
def rules(config):
    return {rule.name: rule for rule in list_rules(SimpleNamespace(file_config=lambda: config))}


def check_of(text, config):
    (check,) = read_checks(text.encode(), config, datetime(2024, 3, 14, tzinfo=config.timezone), {}).checks
    return check


@pytest.mark.parametrize(
    "fields, keys",
    [
        ({"key.column": "no", "key.trim": "true", "key.pattern": "left over"}, {"column": "no", "trim": True}),
        (
            {"rule": "one_of", "key.column": "1", "key.values": "1, '2', 'a,b', 北京"},
            {"values": [1, "2", "a,b", "北京"]},
        ),
        ({"rule": "matches", "key.column": "a", "key.pattern": " #'\\d: "}, {"pattern": " #'\\d: "}),
        ({"rule": "condition", "key.sql": "a > 0\n  -- b: c\nAND d"}, {"sql": "a > 0\n  -- b: c\nAND d"}),
        ({"rule": "schema", "key.columns": "id: integer, b: text"}, {"columns": {"id": "integer", "b": "text"}}),
        ({"key.column": "a", "group_by": "city, shop"}, {"group_by": ["city", "shop"]}),
        (
            {"key.column": "a", "method": "share", "threshold": "5", "alert_threshold": "1"},
            {"fail_when": "share > 5%", "alert_when": "share > 1%"},
        ),
        ({"rule": "row_count", "method": "unusual", "threshold": "5"}, {"expected": "usual", "fail_when": "unusual"}),
        (
            {
                "rule": "row_count",
                "method": "deviation",
                "threshold": "20",
                "expected_value": "9",
                "on_failure": "alert",
            },
            {"expected": 9, "fail_when": "deviation > 20%", "on_failure": "alert"},
        ),
        (
            {"rule": "compare", "key.of": "sum", "key.column": "a", "key.target.column": "b", "target_table": "dw"},
            {"of": "sum", "column": "a", "target": {"table": "dw", "column": "b"}},
        ),
    ],
)
def test_fields_become_a_check_and_come_back(fields, keys, config, rules):
    text = written(Draft({"datasource": "shop", "table": "orders", **fields}, rules)).text
    assert check_of(text, config).definition.items() >= keys.items()
    assert written(fitted(text, rules)).text == text


@pytest.mark.parametrize(
    "checks",
    [
        "  - {rule: not_null, column: a}\n  - {rule: not_null, column: b}",
        "  - {rule: not_null, column: a}   # why",
        "  - {rule: not_null, column: a, group_by: city, min_group_size: 5}",
        "  - {rule: not_null, column: a, fail_when: share > 5%, alert_when: actual > 0}",
        "  - {rule: not_null, column: a, alert_when: actual > 0}",
        "  - {rule: not_null, column: a, name: mine}",
        "  - {rule: not_null, column: a, alerts: {block: night}}",
        "  - {rule: between, column: a, min: '1'}",
        "  - {rule: gone}",
        "  - oops: [",
    ],
)
def test_what_the_form_would_change_does_not_fit(checks, rules):
    assert fitted(HEAD + checks, rules) is None


def test_one_column_to_group_by_fits_without_brackets(rules):
    assert fitted(HEAD + "  - {rule: not_null, column: a, group_by: city}", rules)["group_by"] == "city"


@pytest.mark.parametrize("fields", [{"operator": "<"}, {"alert_threshold": "1"}])
def test_a_condition_that_is_begun_needs_its_threshold(fields, rules):
    assert written(Draft(fields, rules)).complaints.keys() == {"threshold"}


def test_another_database_drops_the_table_and_the_column():
    typed = {"was_database": "a", "database": "b", "table": "t", "key.column": "c", "target_table": "u"}
    assert without_stale(typed).keys() == {"was_database", "database", "target_table"}


@pytest.mark.parametrize(
    "check, english, chinese",
    [
        (
            "rule: not_empty, column: '{a}'",
            "Blocks the workflow when more than 0 rows have an empty {a}.",
            "当多于 0 行的 {a} 为空时，阻断工作流。",
        ),
        (
            "rule: row_count, fail_when: actual < 100, on_failure: alert",
            "Alerts, and lets the workflow go on, when there are less than 100 rows.",
            "当数据少于 100 行时发出告警，工作流继续。",
        ),
        (
            "rule: max, column: a, fail_when: actual >= 9",
            "Blocks the workflow when the largest a is at least 9.",
            "当 a 的最大值不小于 9 时，阻断工作流。",
        ),
        (
            "rule: row_count, expected: last_7_days_avg, fail_when: deviation > 20%",
            "Blocks the workflow when there are N rows, and N differs from the last 7 days' average by more than 20%.",
            "当共 N 行，且 N 偏离最近 7 天均值的幅度大于 20% 时，阻断工作流。",
        ),
    ],
)
def test_a_check_is_read_back(check, english, chinese, config):
    assert read_back(check_of(f"{HEAD}  - {{{check}}}", config)) == (english, chinese)
