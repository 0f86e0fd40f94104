import json
import socket
from pathlib import Path

import pytest

from tests.support.datavines import job, metric
from tests.support.project import suite

NOT_NULL = {"rule": "not_null", "column": "id"}
NO_HEADER = "Its columns' names look like a row's values, so they are not listed. Is the header missing?"


def test_all_mistakes_come_at_once_each_with_its_line(dq, save):
    save(
        "checks/a.yaml",
        """\
datasource: lake
table: orders
checks:
  - {rule: not_nul, column: id}
  - {rule: not_null, column: id, table: ../orders}
  - {rule: sql, query: "SELECT max(id) FROM old.${src_table}", fail_when: actual > 0}
  - {rule: not_null, column: id}
""",
    )
    save("checks/b.json", json.dumps(suite(NOT_NULL, NOT_NULL | {"filter": "id >"}), indent="\t"))
    save("checks/sets.yaml", "sets:\n  key:\n    - {rule: uniqe, column: id}\n")
    save("checks/many.yaml", suite(*[NOT_NULL | {"colour": "red"}] * 25))
    assert dq("validate", "checks", "--format", "json") == 2
    mistakes = [(each["file"], each["line"], each["field"]) for each in json.loads(dq.out)["mistakes"]]
    assert mistakes[:5] == [
        ("checks/sets.yaml", 3, "sets.key[0].rule"),
        ("checks/a.yaml", 4, "checks[0].rule"),
        ("checks/a.yaml", 5, "checks[1]"),
        ("checks/a.yaml", 6, "checks[2]"),
        ("checks/b.json", 12, "checks[1].filter"),
    ]
    assert (len(mistakes), Path(".dq").exists()) == (30, False)


def test_it_says_how_a_datavines_job_will_be_read(dq, save):
    source = {"type": "file", "parameters": {"path": "t.csv"}}
    metrics = metric("table_row_count") | {"treshold": 9}, metric("column_null", "", column="v")
    save("job.json", job(source, *metrics, retryTimes=2))
    assert dq("validate", "job.json") == 0
    unused, backwards, _ = dq.out.splitlines()
    assert unused.startswith("Note: job.json: Not acted on: retryTimes, treshold.")
    assert backwards.startswith("Note: job.json, column_null(t.v): It passes only when there ARE such rows")


@pytest.mark.parametrize("command", ["validate", "run"])
def test_a_fault_that_shows_only_in_the_compiled_sql_has_its_line(dq, save, command):
    huge = {"rule": "one_of", "column": "channel", "values": [f"{number:01000}" for number in range(1001)]}
    save("a.yaml", f"datasource: shop\ntable: orders\nchecks:\n- {json.dumps(NOT_NULL)}\n- {json.dumps(huge)}")
    assert dq(command, "a.yaml") == 2
    assert "a.yaml:5: checks[1]: bad_rows: the SQL is longer than the limit" in dq.out + dq.err


@pytest.mark.parametrize(
    "first_line, hint",
    [
        ("13800138000,张三", NO_HEADER),
        ("li@example.com,张三", NO_HEADER),
        ("30日留存,姓名", "Choose from: 30日留存, 姓名."),
        ("2024,phones", "Did you mean phones?"),
        (",".join(f"c{number}" for number in range(23)), "c18, c19 and 3 more."),
    ],
)
def test_a_missing_column_is_told_without_the_values_of_a_first_row(dq, save, first_line, hint):
    save("data/people.csv", f"{first_line}\n{first_line}\n")
    save("a.yaml", suite({"rule": "not_null", "column": "phone"}, datasource="lake", table="people"))
    assert dq("validate", "a.yaml", "--connect") == 2
    assert dq.out.splitlines()[0].endswith(hint)


def test_it_needs_no_secret_and_contacts_nothing(dq, save):
    with socket.create_server(("127.0.0.1", 0)) as server:
        login = f"${{env:NO_USER}}:${{file:absent}}@127.0.0.1:{server.getsockname()[1]}"
        datasources = {"shop": f"mysql://{login}/shop", "dw": "${env:NO_URL}", "lake": {"path": "${env:NO_PATH}"}}
        save("dq.yaml", {"store": f"postgresql://{login}/dq", "datasources": datasources})
        tables = [suite(NOT_NULL, datasource=name, filter="id > 0") for name in datasources]
        save("a.yaml", {"tables": [*tables, suite(NOT_NULL, datasource="dw", table="u", filter="name ~* '^订'")]})
        assert dq("validate", ".") == 0
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert dq.out.splitlines() == [
        "Note: a secret holds the URL of dw, so any database's SQL is accepted there",
        "OK: no mistake in 4 checks in 1 file. Exit status 0.",
    ]


@pytest.mark.parametrize(
    "text, places",
    [
        (
            "store: redis://c/1\ndatasources:\n  a: mysq://db/a\n  b:\n    path: .\n    cluster: big\ninclude: n.yml",
            [(1, "store"), (3, "datasources.a.url"), (6, "datasources.b.cluster"), (7, "include[0]")],
        ),
        ("datasources:\n  a: {}\n  b:\n    path: .\n    encodng: gbk", [(2, "datasources.a"), (5, "datasources.b")]),
        ("\ntimezon: UTC", [(2, None)]),
        ("\ntimezone: Asia/Shangai", [(2, "timezone")]),
    ],
)
def test_the_configuration_is_validated_too(dq, save, text, places):
    save("dq.yaml", text)
    assert dq("validate", "--format", "json") == 2
    assert [(each["line"], each["field"]) for each in json.loads(dq.out)["mistakes"]] == places


@pytest.mark.parametrize("shop", ["sqlite", "mariadb", "postgres"], indirect=True)
def test_connecting_finds_missing_tables_and_columns(dq, save):
    save("data/people.csv", "id,姓名\n1,张三\n")
    save(
        "a.yaml",
        """\
datasource: shop
table: orders
checks:
  - {rule: not_null, column: id, filter: dt > '2024'}
  - {rule: not_null, column: chanel}
  - {rule: not_null, column: id, table: ordrs}
  - {rule: unique, column: id, table: ordrs}
  - {rule: not_null, column: dt, filter: dtt > '2024'}
  - {rule: condition, sql: idd > 0}
  - {rule: not_null, column: 性别, datasource: lake, table: people}
""",
    )
    assert (dq("validate", "a.yaml"), dq("validate", "a.yaml", "--connect")) == (0, 2)
    *mistakes, summary = dq.out.splitlines()
    assert [line.split(":")[1] for line in mistakes] == ["5", "6", "8", "9", "10"]
    assert mistakes[1].endswith("(likewise for 1 more check)")
    assert (summary, Path(".dq").exists()) == ("INVALID: 5 mistakes. Exit status 2.", False)


@pytest.mark.parametrize("shop", ["postgres"], indirect=True)
def test_connecting_reads_no_row(dq, save, shop):
    shop.execute("CREATE VIEW explosive AS SELECT id, dt FROM orders WHERE 1 / (id - id) = 1")
    query = {"rule": "sql", "query": "SELECT max(id) FROM explosive", "fail_when": "actual > 0"}
    save("a.yaml", suite(NOT_NULL, query, table="explosive", filter="dt > '2024'"))
    assert (dq("validate", "a.yaml", "--connect"), dq("run", "a.yaml")) == (0, 3)
