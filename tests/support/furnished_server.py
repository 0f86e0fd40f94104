"""A server on which one user has one of everything, each with a marker of its own."""

import json
import re
import sqlite3
from contextlib import closing, contextmanager
from dataclasses import dataclass

from tests.support.dq_server import Client, DqServer, start_server
from tests.support.dq_workflows import Script, check
from tests.support.forms import NULL, form
from tests.support.griffin_service import GriffinClient, accuracy, hive
from tests.support.schedules import FAR_OFF
from tests.support.webhook import Webhook, start_webhook

DATASOURCE, TABLE, GROUP, JOB = "planted_datasource", "planted_table", "ops", "planted_job"
SUITE = json.dumps(
    {
        "name": "planted_suite",
        "datasource": DATASOURCE,
        "table": TABLE,
        "checks": [{"name": "planted_check", "rule": "not_null", "column": "planted_column"}],
    }
)
WEBHOOK_SECRET = "hushhushwebhook"
YEARLY = {"crontab": FAR_OFF, "startTime": "2024-01-01 00:00:00", "endTime": "2124-01-01 00:00:00"}


@dataclass
class Furnished:
    dq: DqServer
    owner: Client
    script: Script
    webhook: Webhook
    url: str
    """Of the private datasource."""
    ids: dict


def markers_in(text):
    return set(re.findall("planted_[a-z]+", text))


def node(name):
    return check(name, params=form(NULL, TABLE, src_field="planted_column"))


def measure(name):
    sides = hive("source", TABLE), hive("target", TABLE, where="id = 2")
    return accuracy(*sides, name=name, owner="ann", organization="sales")


@contextmanager
def furnished_server(folder, **config):
    """Its datasource `lake` is anybody's."""
    (folder / "lake").mkdir()
    (folder / "lake" / "t.csv").write_text("id\n1\n")
    with closing(sqlite3.connect(folder / "private.db")) as database:
        database.executescript(
            f"CREATE TABLE {TABLE} (id INT, planted_column TEXT, note TEXT);"
            f"INSERT INTO {TABLE} VALUES (1, NULL, 'planted_row'), (2, 'x', 'planted_row')"
        )
    config["datasources"] = {"lake": {"id": 2, "path": "lake"}}
    config["griffin"] = {"hive": DATASOURCE}
    with start_webhook() as webhook, start_server(folder, config) as dq:
        url = f"sqlite:///{folder / 'private.db'}"
        dq.admin.ask("POST", "/api/datasources", {"id": 1, "name": DATASOURCE, "url": url, "note": "planted_note"})
        channel = {"type": "webhook", "url": f"{webhook.url}/{WEBHOOK_SECRET}", "headers": {"key": WEBHOOK_SECRET}}
        signed = {"type": "dingtalk", "url": f"{webhook.url}?access_token={WEBHOOK_SECRET}", "secret": WEBHOOK_SECRET}
        dq.admin.ask("POST", "/api/alert-groups", {"name": GROUP, "channels": [channel, signed]})
        owner = dq.user(DATASOURCE, name="planted_owner")
        script = Script(owner, Script(owner, -1).ask("POST", "/projects", projectName="planted_project")["code"])
        ids = {"datasource": 1} | _checks(owner) | _workflows(script) | _measures(GriffinClient(owner))
        yield Furnished(dq, owner, script, webhook, url, ids)


def _checks(owner):
    def made(path, **form):
        return owner.ask("POST", f"/api/{path}", form)["id"]

    saved = made("checks", name="planted_saved", document=SUITE)
    answer = owner.post("/api/run", params={"saved_id": saved})
    assert answer.status_code == 409, answer.text
    result = owner.ask("GET", "/api/results")["items"][0]
    waiver = {"reason": "planted_waiver", "until": "2100-01-01T00:00:00"}
    owner.ask("POST", f"/api/results/{result['run_id']}/{result['check_number']}/waiver", waiver)
    return {key: result[key] for key in ("run_id", "check_number", "check_key")} | {
        "user": owner.id,
        "saved": saved,
        "run": int(answer.headers["dq-queued-run"]),
        "token": made("tokens", name="planted_token"),
        "schedule": made("schedules", name="planted_schedule", target_id=saved, cron=FAR_OFF),
        "deadline": made("deadlines", name="planted_deadline", saved_id=saved, cron=FAR_OFF, look_back="1h"),
    }


def _measures(griffin):
    measure_id = griffin.save(measure("planted_measure"))["id"]
    job = griffin.add_job(measure_id, name=JOB)["id"]
    instance = griffin.ending(griffin.trigger(job))
    assert instance["state"] == "SUCCESS", instance
    ids = {"measure": measure_id, "job": job, "job_instance": instance["id"]}
    return ids | {"trigger_key": instance["triggerKey"], "tmst": instance["tmst"]}


def _workflows(script):
    workflow = script.online(first := node("planted_node"), name="planted_workflow")
    trigger = script.ask("POST", "~/executors/start-process-instance", processDefinitionCode=workflow)
    (instance,) = (each["id"] for each in script.ask("GET", "~/process-instances/trigger", triggerCode=trigger))
    assert script.ending(instance)[0] == "FAILURE"
    return {
        "project": script.project,
        "workflow": workflow,
        "node": first["code"],
        "trigger": trigger,
        "instance": instance,
        "task": script.tasks(instance)[0]["id"],
        "workflow_schedule": script.ask("POST", "~/schedules", processDefinitionCode=workflow, schedule=YEARLY)["id"],
    }
