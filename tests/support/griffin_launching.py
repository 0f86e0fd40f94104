"""Measures put straight into a real server's queue, as its jobs would put them."""

import json
import sqlite3
from contextlib import closing, contextmanager

from dq_task.server.access.principal import principal_of
from dq_task.server.running.griffin_calls import GriffinCall
from dq_task.server.running.orders import Order
from dq_task.server.running.runs import Runs
from dq_task.server.site import Site
from tests.support.dq_server import SECRET_KEY, start_server
from tests.support.griffin import definition, rule
from tests.support.queued_runs import ended


def hive(table, **config):
    return {"type": "hive", "config": {"database": "main", "table.name": table, **config}}


def accuracy(source=None, **keys):
    """Of three orders, the copy lacks the last."""
    sources = {"source": source or hive("orders"), "target": hive("copies")}
    rules = [rule("accuracy", "source.id = target.id", **{"out.dataframe.name": "accu"})]
    return definition(sources, rules=rules, **{"sinks": ["ELASTICSEARCH", "HDFS"]} | keys)


def make_shop(folder):
    """Gives dq.yaml's values."""
    with closing(sqlite3.connect(folder / "shop.db")) as shop:
        shop.executescript(
            "CREATE TABLE orders (id INTEGER, phone TEXT);"
            "INSERT INTO orders VALUES (1, 'a'), (2, 'b'), (3, '555-0199');"
            "CREATE TABLE copies (id INTEGER); INSERT INTO copies VALUES (1), (2);"
        )
    shop = {"url": "sqlite:///shop.db", "sensitive": ["phone"]}
    return {"timezone": "UTC", "datasources": {"shop": shop}, "griffin": {"hive": "shop"}}


class Launcher:
    def __init__(self, dq, config):
        self.dq, self.config = dq, config
        self.site = Site(str(dq.folder / "dq.yaml"), SECRET_KEY)
        self._runs = Runs(self.site, 0)
        dq.admin.id = dq.admin.ask("GET", "/api/me")["id"]

    def configure(self, griffin=(), **keys):
        values = self.config | keys | {"griffin": self.config["griffin"] | dict(griffin)}
        (new := self.dq.folder / "new.yaml").write_text(json.dumps(values))
        new.replace(self.dq.folder / "dq.yaml")

    def principal(self, client):
        return self.site.transact(lambda connection: principal_of(connection, client.id))

    def start(self, values, client=None, author=None):
        who, call = (
            self.principal(client or self.dq.admin),
            GriffinCall(definition=values, author_id=author and author.id),
        )
        return self.site.transact(lambda connection: self._runs.enqueue(connection, who, Order(griffin=call)))

    def answer(self, id):
        ended(self.dq.admin, id)
        return self.dq.admin.ask("GET", f"/api/runs/{id}/answer")

    def run(self, values, client=None, author=None):
        return self.answer(self.start(values, client, author))


@contextmanager
def start_launcher(folder, workers=2):
    config = make_shop(folder)
    with start_server(folder, config, workers) as dq:
        yield Launcher(dq, config)
