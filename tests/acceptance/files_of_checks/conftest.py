"""A project as a user keeps one: dq.yaml, a database with a few days of orders, and files of checks."""

import json
from pathlib import Path

import pytest

ORDERS_BY_DAY = {"20240301": 4, "20240302": 4, "20240303": 1, "20240304": 4}


@pytest.fixture
def shop(request):
    database = request.getfixturevalue(getattr(request, "param", "sqlite"))
    days = [day for day, count in ORDERS_BY_DAY.items() for _ in range(count)]
    rows = [(number, day, None if number == 5 else "网页") for number, day in enumerate(days)]
    database.create("orders", "id INT, dt VARCHAR(8), channel VARCHAR(8)", rows)
    return database


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, shop, webhook):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.delenv("DQ_CONFIG", raising=False)
    datasources = {"shop": {"id": 1, **shop.datasource}, "lake": {"path": "data"}}
    alerts = {"default": [{"type": "webhook", "url": webhook.url}]}
    Path("dq.yaml").write_text(json.dumps({"timezone": "UTC", "datasources": datasources, "alerts": alerts}))


@pytest.fixture
def save():
    def save(name, content):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")

    return save
