import json

from tests.support.forms import UNIQUENESS, form


def test_a_check_that_is_taken_out_of_a_saved_suite_stops_failing(dq, lake):
    lake.run(1, 1)
    kept, dropped = {"rule": "not_null", "column": "v"}, {"rule": "between", "column": "v", "min": 5}
    suite = {"datasource": "shop", "table": lake.table}
    first = {"name": f"saved {lake.table}", "document": json.dumps(suite | {"checks": [kept, dropped]})}
    saved = dq.admin.ask("POST", "/api/checks", first)
    assert dq.admin.post("/api/run", params={"saved_id": saved["id"]}).status_code == 409
    assert len(lake.failing()) == 1

    second = first | {"document": json.dumps(suite | {"checks": [kept]}), "revision": saved["revision"]}
    dq.admin.ask("PATCH", f"/api/checks/{saved['id']}", second)
    dq.admin.ask("POST", "/api/run", saved_id=saved["id"])

    assert lake.failing() == []


def test_a_task_form_has_a_dimension(dq, lake):
    lake.run(1, 1)
    task = form(UNIQUENESS, lake.table, src_field="v")
    task["ruleInputParameter"]["src_datasource_id"] = dq.admin.ask("GET", "/api/datasources")["items"][0]["id"]

    dq.admin.ask("POST", "/api/run", task)

    assert lake.listed()[0]["dimension"] == "uniqueness"
