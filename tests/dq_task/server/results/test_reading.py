import json
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from dq_task.areas import Area
from dq_task.configuration.config import load_config
from dq_task.store.store import Store


def test_filters_and_pages(lake):
    checks = [{"name": "Größe 100%"}, {"name": "id", "column": "id"}]
    runs = [lake.run(day, value, checks=checks) for day, value in ((1, None), (2, 1), (3, None))]

    def found(**filters):
        return [f"{each['time'][9]}.{each['check_number']}" for each in lake.listed(**filters)]

    assert found() == ["3.1", "3.2", "2.1", "2.2", "1.1", "1.2"]
    assert found(size=2, page=2) == found(run_id=runs[1].id) == ["2.1", "2.2"]
    assert found(outcome="failed") == ["3.1", "1.1"]
    assert found(name="GRÖ") == found(name="%") == ["3.1", "2.1", "1.1"]
    assert found(check_key=lake.listed()[1]["check_key"], size=2) == ["3.2", "2.2"]
    assert found(since="2024-03-02T17:00:00+08:00", until="2024-03-03T09:00:00") == ["2.1", "2.2"]
    assert found(run_id=runs[0].id, outcome="passed") == ["1.2"]
    assert found(datasource="finance") == []


def test_a_result_keeps_its_digits_words_and_sql(lake):
    big = "12345678901234567"
    run = lake.run(1, big, checks=[{"rule": "max", "fail_when": "actual > 0.1"}])
    detail = json.loads(lake.dq.admin.get(f"/api/results/{run.id}/1").text, parse_float=Decimal)

    assert detail["result"]["actual"] == Decimal(big)
    assert (detail["result"]["message"], detail["result"]["chinese_message"]) == (
        run.checks[0].message,
        run.checks[0].chinese,
    )
    assert detail["definition"]["fail_when"] == "actual > 0.1"
    assert [each["sql"] for each in detail["statements"]] == [each.sql for each in run.checks[0].statements] != []


def test_a_user_needs_grants_for_all_that_a_check_reads(lake):
    across = {"rule": "exists_in", "columns": ["id"], "target": {"datasource": "finance", "table": lake.table}}
    (lake.folder / f"data/{lake.table}.csv").write_text("id,v\n1,\n")
    run = lake.run_suite({"datasource": "shop", "checks": [{"rule": "not_null", "column": "v"}, across]})
    shop, finance, both = lake.dq.user("shop"), lake.dq.user("finance"), lake.dq.user("shop", "finance")

    for filters in ({}, {"run_id": run.id}):
        assert [len(lake.listed(user, **filters)) for user in (shop, finance, both)] == [1, 0, 2]
    assert [len(lake.failing(user)) for user in (shop, finance)] == [1, 0]
    assert lake.score(finance) is None
    assert lake.score(shop)["total"]["passed"] == 0
    for path in ("", "/history", "/rows", "/rows.csv"):
        assert [user.get(f"/api/results/{run.id}/1{path}").status_code for user in (shop, finance)] == [200, 404]
    assert shop.get(f"/api/results/{run.id}/2").status_code == 404


def test_a_statement_shared_with_a_hidden_check_is_withheld(lake):
    run, store = lake.run(1, 1), Store(load_config(lake.config).store)
    hidden = replace(run.checks[0], areas=frozenset([Area("finance")]))
    with closing(store):
        store.record(replace(run, id=lake.table, checks=(run.checks[0], hidden)))

    def sql(user):
        return [each["sql"] for each in user.ask("GET", f"/api/results/{lake.table}/1")["statements"]]

    assert set(sql(lake.dq.user("shop"))) == {None}
    assert all(sql(lake.dq.user("shop", "finance")))


def test_history_ends_at_the_result_and_is_bounded(lake):
    runs = [lake.run(day, *[None] * day) for day in (1, 2, 3, 4)]
    points = lake.dq.admin.ask("GET", f"/api/results/{runs[2].id}/1/history", size=2)["points"]

    assert [(point["time"], point["actual"]) for point in points] == [
        ("2024-03-02T09:00:00", 2),
        ("2024-03-03T09:00:00", 3),
    ]


def test_a_waiver_lets_the_check_through_until_it_is_ended(lake, webhook):
    run, user, other = lake.run(1, None), lake.dq.user("shop"), lake.dq.user("finance")
    lake.configure(alerts={"default": [{"type": "webhook", "url": webhook.url}]})
    path = f"/api/results/{run.id}/1/waiver"
    form = {"reason": "late load", "until": (datetime.now(UTC) + timedelta(hours=1)).isoformat()}

    assert other.post(path, json=form).status_code == 404
    for wrong in ({"reason": " "}, {"until": "2020-01-01T00:00:00"}, {"until": "9999-12-31T23:59:59-12:00"}):
        assert user.post(path, json=form | wrong).status_code == 422
    user.ask("POST", path, form)
    assert "late load" in webhook.bodies[0]
    assert lake.failing()[0]["waiver"]["by"] == user.name
    assert [len(each.ask("GET", "/api/waivers")["items"]) for each in (user, other)] == [1, 0]
    assert lake.run(1, None).exit_status == 0

    assert other.post(f"{path}/end", json={"reason": "fixed"}).status_code == 404
    assert [user.post(f"{path}/end", json={"reason": "fixed"}).status_code for _ in range(2)] == [204, 409]
    assert lake.run(1, None).exit_status == 1
    assert [entry[:2] for entry in lake.dq.audited()[:2]] == [(user.name, "waiver.end"), (user.name, "waiver.create")]
    assert user.post(f"/api/results/{lake.run(2, 1).id}/1/waiver", json=form).status_code == 409


@pytest.mark.parametrize(
    "path",
    [
        "results?since=0001-01-01T00:00:00%2B12:00",
        "results?page=100000",
        "results?outcome=good",
        f"results?name={'x' * 1001}",
        "scores?days=0",
        "scores?last_day=0001-01-01",
        "results/x/99999999999999999999",
    ],
    ids=range(7),
)
def test_bad_input_is_refused(dq, path):
    assert dq.admin.get(f"/api/{path}").status_code == 422
