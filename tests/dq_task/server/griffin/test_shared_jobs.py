"""Griffin's jobs on servers that share a store, and die."""

from itertools import pairwise

import pytest

from tests.support.dq_server import start_server
from tests.support.griffin_service import GriffinClient, accuracy, hive, looks
from tests.support.scheduler_tables import without_password
from tests.support.schedules import EVERY_SECOND, all_of, eventually


@pytest.mark.parametrize("kind", ["sqlite", "mariadb", "postgres"])
def test_each_firing_waits_and_runs_once_though_a_server_goes(kind, request, tmp_path):
    (tmp_path / "t.csv").write_text("id\n1\n")
    config = {"datasources": {"lake": {"path": "."}}, "griffin": {"hive": "lake"}}
    if kind != "sqlite":
        database = request.getfixturevalue(kind).database
        config["store"] = {"url": without_password(database), "password": database.password}
    source = hive("source", "t", predicates=[{"type": "file.exist", "config": {"path": "_DONE"}}])

    with start_server(tmp_path, config, workers=1) as second:
        other = GriffinClient(second.admin)
        with start_server(tmp_path, workers=1) as first:
            griffin = GriffinClient(first.admin)
            measure = griffin.save(accuracy(source, hive("target", "t")))["id"]
            job = griffin.add_job(measure, cron=EVERY_SECOND, **looks("1s", 1000))
            eventually(lambda: len(griffin.instances(job["id"])) >= 3)
            (schedule,) = all_of(first.admin, "/api/schedules")
            # Unlike Griffin's stop, this leaves the firings waiting.
            first.admin.ask("PATCH", f"/api/schedules/{schedule['id']}", {"is_enabled": False})
            assert {each["state"] for each in other.instances(job["id"])} == {"FINDING"}
        (tmp_path / "_DONE").touch()
        instances = [other.ending(each["id"]) for each in other.instances(job["id"])]
        runs, values = all_of(second.admin, "/api/runs"), other.values(job["job.name"])
        other.ask("DELETE", f"/measures/{measure}")

    assert {each["state"] for each in instances} == {"SUCCESS"}
    assert {later["timestamp"] - earlier["timestamp"] for later, earlier in pairwise(instances)} == {1000}
    assert sorted(each["runId"] for each in instances) == sorted(run["id"] for run in runs)
    assert [each["tmst"] for each in values] == [each["tmst"] for each in instances]
