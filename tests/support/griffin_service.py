"""Measures and jobs on a `dq serve`, through Griffin's API."""

from uuid import uuid4

from tests.support.schedules import FAR_OFF, eventually


def hive(name, table, where="", **more):
    return {"name": name, "type": "HIVE", "config": {"table.name": table, "where": where}} | more


def accuracy(source, target, **more):
    rule = {"dsl.type": "griffin-dsl", "dq.type": "ACCURACY", "rule": "source.id = target.id"}
    return {
        "name": uuid4().hex,
        "measure.type": "griffin",
        "dq.type": "ACCURACY",
        "process.type": "BATCH",
        "data.sources": [{"name": "source", "connector": source}, {"name": "target", "connector": target}],
        "evaluate.rule": {"rules": [rule]},
    } | more


def segment(connector, begin="-1h", length="1h", is_baseline=True):
    span = {"begin": begin, "length": length}
    return {"data.connector.name": connector, "as.baseline": is_baseline, "segment.range": span}


def looks(interval, repeat):
    return {"predicate.config": {"checkdonefile.schedule": {"interval": interval, "repeat": repeat}}}


def job_form(measure_id, name=None, cron=FAR_OFF, segments=None, **more):
    return {
        "job.type": "batch",
        "job.name": name or uuid4().hex,
        "measure.id": measure_id,
        "cron.expression": cron,
        "cron.time.zone": "GMT+8:00",
        "data.segments": [segment("source")] if segments is None else segments,
    } | more


class GriffinClient:
    def __init__(self, client):
        self.client = client

    def send(self, method, path, json=None, **query):
        return self.client.request(method, f"/api/v1{path}", json=json, params=query)

    def ask(self, method, path, json=None, **query):
        return self.client.ask(method, f"/api/v1{path}", json, **query)

    def refusal(self, method, path, json=None, **query):
        """Its code and its message."""
        answer = self.send(method, path, json, **query)
        assert 400 <= answer.status_code < 500, answer.text
        assert int(answer.json()["code"]) // 100 == answer.status_code
        return int(answer.json()["code"]), answer.json()["message"]

    def save(self, measure):
        return self.ask("POST", "/measures", measure)

    def add_job(self, measure_id, **form):
        return self.ask("POST", "/jobs", job_form(measure_id, **form))

    def trigger(self, job_id):
        """The instance's id."""
        key = self.ask("POST", f"/jobs/trigger/{job_id}")["triggerKey"]
        return self.ask("GET", f"/jobs/triggerKeys/{key}")[0]["id"]

    def instances(self, job_id):
        return self.ask("GET", "/jobs/instances", jobId=job_id, page=0, size=500)

    def instance_once(self, instance_id, is_ready):
        def find():
            instance = self.ask("GET", f"/jobs/instances/{instance_id}")
            return instance if is_ready(instance) else None

        return eventually(find)

    def ending(self, instance_id):
        return self.instance_once(instance_id, lambda each: each["state"] in ("SUCCESS", "DEAD", "NOT_FOUND"))

    def values(self, name):
        return self.ask("GET", "/metrics/values", metricName=name, size=100)
