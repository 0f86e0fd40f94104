import json
from contextlib import ExitStack
from itertools import count

import pytest

import dq_task
from tests.support.dq_server import start_server

_serial = count(1)


class Lake:
    """Two datasources of CSV files, checked from outside the server."""

    def __init__(self, dq):
        self.dq, self.folder, self.config = dq, dq.folder, dq.folder / "dq.yaml"
        self.table = f"t{next(_serial)}"

    def run(self, day, *values, checks=({},), datasource="shop", **options):
        """Checks that no `v` is NULL."""
        rows = "".join(f"{number},{'' if value is None else value}\n" for number, value in enumerate(values))
        (self.folder / f"data/{self.table}.csv").write_text(f"id,v\n{rows}")
        checks = [{"rule": "not_null", "column": "v"} | check for check in checks]
        return self.run_suite({"datasource": datasource, "checks": checks}, day, **options)

    def run_suite(self, suite, day=1, time=None, **options):
        file = self.folder / f"{self.table}.json"
        file.write_text(json.dumps({"table": self.table} | suite))
        return dq_task.run(file, config=self.config, time=time or f"2024-03-{day:02} 09:00:00", **options)

    def configure(self, **settings):
        """Whole or not at all, since the server may read it at any moment."""
        draft = self.config.with_suffix(".draft")
        draft.write_text(json.dumps(json.loads(self.config.read_text()) | settings))
        draft.replace(self.config)

    def listed(self, client=None, **filters):
        return (client or self.dq.admin).ask("GET", "/api/results", **{"table": self.table} | filters)["items"]

    def failing(self, client=None):
        found = (client or self.dq.admin).ask("GET", "/api/failing")["items"]
        return [each for each in found if each["result"]["table"] == self.table]

    def score(self, client=None, **options):
        found = (client or self.dq.admin).ask("GET", "/api/scores", **{"last_day": "2024-03-04", "days": 4} | options)
        return next((each for each in found["tables"] if each["name"] == self.table), None)


@pytest.fixture(scope="package", params=["sqlite", "mariadb", "postgres"])
def dq(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    (folder / "data").mkdir()
    config = {"datasources": {"shop": {"path": "data"}, "finance": {"path": "data"}}}
    with ExitStack() as stack:
        if request.param != "sqlite":
            config["store"] = stack.enter_context(request.getfixturevalue(f"{request.param}_server").database()).url
        yield stack.enter_context(start_server(folder, config, workers=1))


@pytest.fixture
def lake(dq):
    """With a table of its own."""
    lake = Lake(dq)
    original = lake.config.with_suffix(".original")
    original.write_text(lake.config.read_text())
    yield lake
    original.replace(lake.config)
