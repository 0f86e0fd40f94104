"""What an editor accepts, by a real validator."""

import json
import re

import pytest
from jsonschema import Draft7Validator

from dq_task.inputs.check_entry import CHECK_KEYS
from dq_task.inputs.documents import json_value
from dq_task.inputs.suites import FILE_KEYS
from dq_task.inputs.yaml_values import parse_yaml
from dq_task.reference.suite_schema import suite_schema
from dq_task.rules.registry import built_in_rules
from tests.support.installation import CHECKOUT
from tests.support.project import DQ, Project


def loaded(text):
    return json_value(parse_yaml(text)[0])


def yaml_in(page):
    return re.findall(r"^```yaml\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def shipped_suites():
    """Each as a whole file, though the docs also show lists of checks."""
    files = (
        file for folder in ("benchmarks", "deploy", "dq_task/demo") for file in (CHECKOUT / folder).rglob("*.yaml")
    )
    pages = [CHECKOUT / "README.md", *(page for page in CHECKOUT.glob("docs/*.md") if page.name != "plugins.md")]
    texts = [(file.name, file.read_text(encoding="utf-8")) for file in files]
    for name, text in texts + [(page.name, text) for page in pages for text in yaml_in(page)]:
        if re.search(r"^(checks|tables|sets):", text, re.MULTILINE):
            yield name, loaded(text)
        elif re.match(r"\s*- \{?rule:", text):
            yield name, {"checks": loaded(text)}


def complaints(schema, suite):
    return [error.message for error in Draft7Validator(schema).iter_errors(suite)]


@pytest.fixture(scope="module")
def schema():
    return suite_schema(built_in_rules())


def test_it_is_a_schema_with_every_key(schema):
    Draft7Validator.check_schema(schema)

    assert set(schema["properties"]) == set(FILE_KEYS)
    assert [key for key in CHECK_KEYS if "description" not in schema["definitions"][f"key.{key}"]] == []


def test_the_suites_that_we_ship_pass(schema):
    suites = list(shipped_suites())

    assert {"orders-suite.yaml", "customers.yaml", "suites.md", "groups.md"} <= {name for name, _ in suites}
    assert [(name, complaint) for name, suite in suites for complaint in complaints(schema, suite)] == []


def test_placeholders_sets_and_short_forms_pass(schema):
    suite = """
    parameters: {most: 5}
    include: shared.yaml
    sets:
      plain: [{rule: row_count, fail_when: actual<1}]
      keyed:
        parameters: [key, allowed, other]
        checks:
          - {rule: one_of, column: "${key}", values: "${allowed}"}
          - {rule: exists_in, columns: "${key}", target: "${other}"}
    tables:
      - table: 2024
        tags: daily
        alerts: {block: pager}
        checks:
          - {use: keyed, key: id, allowed: [1, 是], other: {table: b}, on_failure: alert}
          - {rule: length, column: 名称, min: "1", max: "${most}", filter: null, allow_empty: yes}
          - {rule: between, column: dt, min: 2024-03-14, max: "$[yyyy-MM-dd]", alert_when: share > 0.5%}
          - {rule: fluctuation, of: sum, column: a, fail_when: (expected - actual) / expected >= 20%}
          - {rule: compare, of: max, column: a, target: {table: b, column: c}, tolerance: 1%}
          - {rule: diff, key: id, tolerance: {a: 0.01}, target: {table: b, key: k, columns: {a: c}}}
          - {rule: schema, columns: {id: int}}
          - {rule: row_count, expected: usual, band_side: below, fail_when: unusual}
          - {rule: not_null, column: a, group_by: [a, b], exclude_groups: [[x, null]]}
    """
    assert complaints(schema, loaded(suite)) == []


@pytest.mark.parametrize(
    "check, complaint",
    [
        ("not_null", "is not of type 'object'"),
        ("{column: id}", "'rule' is a required property"),
        ("{rule: not_nul, column: id}", "'not_nul' is not valid"),
        ("{rule: not_null}", "'column' is a required property"),
        ("{rule: not_null, column: id, pattern: x}", "'pattern' does not match"),
        ("{rule: not_null, column: [a, b]}", "is not of type"),
        ("{rule: not_null, column: id, on_failure: warn}", "'warn' is not valid"),
        ("{rule: not_null, column: id, allow_empty: maybe}", "'maybe' does not match"),
        ("{rule: length, column: id, max: ten}", "'ten' does not match"),
        ("{rule: length, column: id, max: 1.5}", "is not of type"),
        ("{rule: one_of, column: id, values: []}", "[] should be non-empty"),
        ("{rule: one_of, column: id, values: paid}", "'paid' does not match"),
        ("{rule: row_count, fail_when: count > 0}", "'count > 0' does not match"),
        ("{rule: row_count, expected: last_week, fail_when: deviation > 1%}", "'last_week' is not valid"),
        ("{rule: exists_in, columns: id}", "'target' is a required property"),
        ("{rule: exists_in, columns: id, target: {table: b, colums: a}}", "'colums' does not match"),
        ("{rule: fluctuation, of: sum, fail_when: deviation > 1%}", "'column' is a required property"),
    ],
)
def test_a_mistake_in_a_check_is_found_wherever_it_stands(schema, check, complaint):
    checks = [loaded(check)]
    for suite in ({"checks": checks}, {"tables": [{"table": "t", "checks": checks}]}, {"sets": {"mine": checks}}):
        (found,) = complaints(schema, suite)
        assert complaint in found


@pytest.mark.parametrize(
    "suite",
    [
        "table: t",
        "checks: []",
        "{tabel: t, checks: [{rule: row_count}]}",
        "tables: [{table: t}]",
        "sets: {a: {check: 1}}",
    ],
)
def test_a_mistake_around_the_checks_is_found(schema, suite):
    assert complaints(schema, loaded(suite)) != []


def test_dq_schema_has_the_users_own_rules(schema, tmp_path):
    rules, suite = yaml_in(CHECKOUT / "docs" / "plugins.md")[:2]
    project = Project(tmp_path / "project", "embedded")
    (project.folder / "dq.yaml").write_text(rules, encoding="utf-8")

    own = json.loads(project.command(DQ, "schema").stdout)

    assert complaints(own, loaded(suite)) == []
    assert len(complaints(own, loaded(suite.replace("step: 6", "step: six")))) == 1
    assert len(complaints(schema, loaded(suite))) == 2
