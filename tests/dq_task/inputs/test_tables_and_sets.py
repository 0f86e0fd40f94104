import json
from pathlib import Path

import pytest

from dq_task.configuration.config import load_config
from dq_task.inputs import read_checks
from tests.dq_task.inputs.samples import complaint_about, read, suite
from tests.dq_task.made_up import THURSDAY

NOT_NULL = {"rule": "not_null", "column": "id"}
KEY = {"parameters": ["column"], "checks": [{"rule": rule, "column": "${column}"} for rule in ("not_null", "unique")]}
USE = {"use": "key", "column": "id"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def table(name, /, *checks, **keys):
    return {"table": name, **keys, "checks": list(checks or [NOT_NULL])}


def names(source):
    return [check.name for check in read(source).checks]


def test_each_table_layers_its_defaults_over_the_files():
    orders = table("orders", NOT_NULL, NOT_NULL | {"column": "v", "on_failure": "block"}, filter="paid", tags="订单")
    tables = [orders, table("items", on_failure="block", datasource="lake")]
    checks = read({"datasource": "shop", "on_failure": "alert", "tags": ["daily"], "tables": tables}).checks
    assert [(each.name, each.table.filter, each.blocks, each.tags) for each in checks] == [
        ("not_null(orders.id)", "paid", False, ("daily", "订单")),
        ("not_null(orders.v)", "paid", True, ("daily", "订单")),
        ("not_null(items.id) in lake", "", True, ("daily",)),
    ]


def test_names_do_not_depend_on_the_other_tables():
    tables = [table("orders"), table("orders", datasource="dw"), table("orders", filter="paid", name="已付")]
    expected = ["not_null(orders.id)", "not_null(orders.id) in dw", "已付: not_null(orders.id)"]
    assert names({"datasource": "shop", "tables": tables}) == expected
    assert names({"datasource": "shop", "tables": tables[::-1]}) == expected[::-1]
    assert [names({"datasource": "shop", "tables": [each]})[0] for each in tables] == expected


def test_a_check_keeps_its_history_when_it_moves_into_a_table_or_a_set():
    sources = [suite(NOT_NULL), {"datasource": "shop", "tables": [table("orders")]}, suite(USE, sets={"key": KEY})]
    assert len({read(source).checks[0].series.unique_code for source in sources}) == 1


def test_a_parameter_may_be_a_list_a_number_or_part_of_a_text():
    choice = {"rule": "one_of", "column": "${Column}_${region}", "values": "${values}", "fail_when": "actual > ${most}"}
    sets = {"Choice": {"parameters": {"Column": None, "values": None, "most": 5}, "checks": [choice]}}
    uses = [
        {"use": "choice", "Column": "状态", "values": [1, "b"]},
        {"use": "Choice", "column": "c", "values": [2], "most": 0},
    ]
    first, second = read(suite(*uses, sets=sets), region="east").checks
    assert (first.name, first.definition["values"], first.fail_when.threshold) == ("one_of(状态_east)", [1, "b"], 5)
    assert (second.name, second.definition["values"], second.fail_when.threshold) == ("one_of(c_east)", [2], 0)


def test_a_set_may_use_another_and_takes_defaults_from_its_use():
    sets = {
        "key": KEY,
        "standard": [USE | {"tags": "keys"}, {"rule": "not_null", "column": "at", "name": "has a time"}],
    }
    tables = [table(name, {"use": "standard", "on_failure": "alert", "tags": "core"}) for name in ("a", "b")]
    checks = read({"datasource": "shop", "sets": sets, "tables": tables}).checks
    assert [(each.name, each.blocks, each.tags) for each in checks[2:5]] == [
        ("has a time (a)", False, ("core",)),
        ("not_null(b.id)", False, ("core", "keys")),
        ("unique(b.id)", False, ("core", "keys")),
    ]


def test_sets_come_from_included_files_and_from_the_configuration():
    Path("lib").mkdir()
    Path("lib/a.yaml").write_text("include: b.json\nsets: {a: [{use: key, column: x}]}")
    Path("lib/b.json").write_text(json.dumps({"include": "a.yaml", "sets": {"key": KEY}}))
    Path("s.json").write_text(json.dumps(suite({"use": "a"}, include="lib/a.yaml")))
    assert names("s.json") == ["not_null(x)", "unique(x)"]

    Path("dq.yaml").write_text("include: lib/a.yaml\ndatasources: {shop: {path: .}}")
    sent = json.dumps(suite({"use": "a"})).encode()
    assert len(read_checks(sent, load_config("dq.yaml"), THURSDAY, {}).checks) == 2


@pytest.mark.parametrize("name", ["sets.yaml", "absent.yaml"])
def test_what_is_sent_learns_nothing_of_this_machines_files(name):
    Path("sets.yaml").write_text(json.dumps({"sets": {"key": KEY}}))
    assert complaint_about(json.dumps(suite(USE, include=str(Path(name).absolute()))).encode()) == (
        "input:1: include: works only in a saved file; list the file under `include` in dq.yaml instead"
    )


def test_a_mistake_is_told_where_it_was_written():
    Path("sets.yaml").write_text("""\
sets:
  key:
    parameters: [column]
    checks:
      - rule: not_null
        column: ${column}
        on_failure: alret
""")
    Path("s.yaml").write_text("""\
include: sets.yaml
datasource: shop
table: orders
checks:
  - {use: key, column: id}
  - use: key
    column: [a, b]
  - {use: key, colum: id}
  - {use: kye}
""")
    assert complaint_about("s.yaml").splitlines() == [
        "s.yaml:7: checks[1].column: must be one value, not a list",
        "s.yaml:8: checks[2].colum: is not a parameter of key. Did you mean column?",
        "s.yaml:8: checks[2]: key needs column",
        "s.yaml:9: checks[3].use: kye is not a set. Did you mean key?",
        "sets.yaml:7: sets.key.checks[0].on_failure: alret is not a strategy. Did you mean alert? (used at s.yaml:5)",
    ]


def chain(length, uses, **keys):
    """Each set uses the next one several times."""
    parameters = {"parameters": list(keys)}
    sets = {f"s{n}": parameters | {"checks": [{"use": f"s{n + 1}", **keys}] * uses} for n in range(length)}
    last = parameters | {"checks": [NOT_NULL | {"series": "${value}" * len(keys) or None}]}
    return suite({"use": "s0", **dict.fromkeys(keys, "x")}, sets=sets | {f"s{length}": last})


@pytest.mark.parametrize(
    "source, complaint",
    [
        ({"datasource": "shop", "tables": []}, "tables: is an empty list"),
        ({"datasource": "shop", "table": "t"}, "checks: is missing"),
        ({"datasource": "shop", "tables": {"t": []}}, "tables: must be a list"),
        ({"datasource": "shop", "tables": ["t"]}, "tables[0]: must be a mapping"),
        ({"datasource": "shop", "tables": [{"table": "t", "checks": []}]}, "tables[0].checks: is an empty list"),
        ({"datasource": "shop", "tables": [table("t", fliter="a")]}, "tables[0].fliter: is not a known key"),
        ({"datasource": "shop", "tables": [table("t"), table("t", filter="a")]}, "tables[1]: needs a `name`"),
        (suite(USE), "checks[0].use: key is not a set. Define it under `sets`"),
        (suite(NOT_NULL, sets={"a": []}), "sets.a: must be a list of checks"),
        (suite(NOT_NULL, sets={"a": KEY | {"parameters": ["column", "x"]}}), "sets.a.parameters.x: would be ignored"),
        (suite(NOT_NULL, sets={"a": KEY | {"parameters": ["table"]}}), "sets.a.parameters.table: already means"),
        (suite({"use": "a"}, sets={"a": [{"use": "b"}], "b": [{"use": "a"}]}), "cannot use itself: a → b → a"),
        (suite(*[{"use": "a"}] * 2, sets={"a": [NOT_NULL | {"name": "n"}]}), "give each use of the set a `name`"),
        (chain(11, 1), "to a depth of at most 10"),
        (chain(9, 100), "more than the limit of 10,000 checks"),
        (chain(9, 1, value="${value}" * 100), "too many values"),
        (chain(9, 1, value=["${value}"] * 100), "too many values"),
    ],
)
def test_wrong_tables_and_sets(source, complaint):
    (line,) = complaint_about(source).splitlines()
    assert complaint in line


@pytest.mark.parametrize(
    "text, complaint",
    [
        ("password: hunter2", "other.yaml is not a file of sets"),
        (json.dumps({"sets": {"key": KEY}}), "other.yaml:1: sets.key: another set has this name, at s.json:1"),
        ("sets: [", "other.yaml:2: this is not valid YAML"),
    ],
)
def test_wrong_included_files(text, complaint):
    Path("other.yaml").write_text(text)
    Path("s.json").write_text(json.dumps(suite(USE, sets={"key": KEY}, include="other.yaml")))
    assert complaint in complaint_about("s.json")
