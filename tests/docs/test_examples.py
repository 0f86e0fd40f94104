"""The manual's examples run as they are written, on a shop that has what they name."""

import json
import shlex
from datetime import date, timedelta
from pathlib import Path

import pandas
import pytest

from dq_task.inputs.yaml_values import parse_yaml
from tests.support.installation import CHECKOUT
from tests.support.manual import blocks

_COLUMNS = """id INT, amount DECIMAL(12, 2), paid DECIMAL(12, 2), quantity INT, customer_id INT, user_id INT,
    dt CHAR(8), day CHAR(10), loaded_at INT,
    channel TEXT, channel_id TEXT, event TEXT, app TEXT, email TEXT, phone TEXT"""
_ROW = (1, 2, 2, 6, 1, 1, "20240313", "2024-03-13", 1, *["web"] * 6)
_NEED_MORE = ("shards.md", "plugins.md")
"""One needs 64 tables, and the other rules of the user's own."""


def suites():
    for page, block in blocks("yaml"):
        values = parse_yaml(block)[0] or {}
        if isinstance(values, list) and "rule" in values[0]:
            yield page, f"datasource: shop\ntable: orders\nchecks:\n{block}"
        elif isinstance(values, dict) and values.keys() & {"checks", "tables"} and page not in _NEED_MORE:
            yield page, block


def on_pages(language, *names):
    return blocks(language, [CHECKOUT / "docs" / name for name in names])


@pytest.fixture
def shop(mariadb, tmp_path, monkeypatch):
    for table in ("orders", "customers", "events", "facts"):
        mariadb.create(table, _COLUMNS, [_ROW])
    datasources = {"shop": {"id": 1, "url": mariadb.url}, "dw": mariadb.url}
    monkeypatch.chdir(tmp_path)
    Path("dq.yaml").write_text(json.dumps({"datasources": datasources}))
    return mariadb.database


def outcomes(dq, text):
    Path("example").write_text(text, encoding="utf-8")
    status = dq("run", "example", "--time", "2024-03-14", "--format", "json")
    assert status in (0, 1), f"{text}{dq.out}{dq.err}"
    return [check["outcome"] for check in json.loads(dq.out)["checks"]]


def test_each_suite_gets_its_verdicts(shop, dq):
    found = [(page, outcomes(dq, text)) for page, text in suites()]

    assert len(found) >= 10
    assert ("suites.md", ["passed", "no_baseline", "passed", "passed"]) in found
    assert ("comparing.md", ["passed", "passed", "no_baseline", "failed"]) in found


def test_the_task_form_and_the_datavines_job_pass(shop, dq):
    (_, form), (_, text) = on_pages("json", "task-forms.md", "datavines.md")
    job = json.loads(text)
    login = {"host": shop.host, "port": shop.port, "database": shop.name, "user": shop.user, "password": shop.password}
    job["parameter"]["connectorParameter"]["parameters"] |= login

    assert outcomes(dq, form) + outcomes(dq, json.dumps(job)) == ["passed", "passed"]


def test_the_python_examples_run(shop, capsys):
    (_, running), (_, checking), (_, profiling) = on_pages("python", "running.md", "python.md")
    Path("orders.yaml").write_text(on_pages("yaml", "suites.md")[0][1], encoding="utf-8")
    with pytest.raises(SystemExit, match=r"^0$"):
        exec(running, {})
    frames = {"orders": pandas.DataFrame({"id": [1, 1], "customer_id": 1}), "customers": pandas.DataFrame({"id": [1]})}
    with pytest.raises(SystemExit, match="1 value of id is repeated"):
        exec(checking, frames)
    exec(profiling, {})

    printed = capsys.readouterr().out
    assert "not_empty(channel_id) passed 0 " in printed
    assert "\nphone 0 1 *** ***\n" in printed


@pytest.mark.parametrize("readme", ["README.md", "README.zh.md"])
def test_the_first_screen_runs(readme, dq, mariadb, tmp_path, monkeypatch):
    page, database = [CHECKOUT / readme], mariadb.database
    (_, config), (_, suite) = blocks("yaml", page)
    (command,) = (line for _, block in blocks("sh", page) for line in block.splitlines() if line.startswith("dq run"))
    days = [f"{date(2024, 3, 13) - timedelta(days):%Y%m%d}" for days in (0, 0, 1)]
    mariadb.create(
        "orders", "id INT, channel_id VARCHAR(9), dt CHAR(8)", list(zip((1, 2, 2), ("web", "", ""), days, strict=True))
    )
    address = f"{database.user}@{database.host}:{database.port}/{database.name}"
    (tmp_path / "dq.yaml").write_text(config.replace("reader@db:3306/shop", address))
    (tmp_path / "orders.yaml").write_text(suite)
    monkeypatch.setenv("SHOP_PASSWORD", database.password)
    monkeypatch.chdir(tmp_path)

    assert dq(*shlex.split(command, comments=True)[1:], "--format", "json") == 1
    found = [(check["outcome"], check["actual"]) for check in json.loads(dq.out)["checks"]]
    assert found == [("failed", 1), ("passed", 0), ("no_baseline", 2)]
