"""The suite on one partition of a Hive table: dq, and a script that sends one statement for each check."""

import json
import sys
from functools import cache
from pathlib import Path

import duckdb

from benchmarks.contestants.dq import Dq
from benchmarks.tables import Orders
from benchmarks.timing import Answer
from tests.support.fixtures.hive import start_hive

PARTITION = Orders("parquet", 2_000_000)
DAYS = ("20240229", "20240301")
FILTER = f"dt = '{DAYS[-1]}'"
COLUMNS = """id BIGINT, user_id BIGINT, channel_id STRING, email STRING, status STRING, amount DECIMAL(10,2),
    created_at TIMESTAMP, note STRING, dt STRING"""

_ROWS = f"FROM orders WHERE {FILTER}"
_REPEATS = f"SELECT count(*) FROM (SELECT {{0}} {_ROWS} AND {{0}} IS NOT NULL GROUP BY {{0}} HAVING count(*) > 1) r"
# The checks of the suite, in its order.
STATEMENTS = [
    f"SELECT count(*) {_ROWS}",
    f"SELECT count(*) {_ROWS} AND (channel_id IS NULL OR channel_id = '')",
    f"SELECT count(*) {_ROWS} AND email IS NULL",
    f"SELECT count(*) {_ROWS} AND user_id IS NULL",
    f"SELECT count(*) {_ROWS} AND NOT email RLIKE '^[a-z0-9]+@[a-z]+[.]com$'",
    f"SELECT count(*) {_ROWS} AND status NOT IN ('new', 'paid', 'shipped', 'done')",
    f"SELECT count(*) {_ROWS} AND length(note) <> 32",
    f"SELECT count(*) {_ROWS} AND amount NOT BETWEEN 0 AND 1000",
    f"SELECT max(amount) {_ROWS}",
    f"SELECT avg(amount) {_ROWS}",
    _REPEATS.format("id"),
    _REPEATS.format("email"),
]

_SCRIPT = """
import json, sys
from pyhive import hive
login, statements = json.loads(sys.argv[1])
cursor = hive.connect(**login).cursor()
for statement in statements:
    cursor.execute(statement)
    print(cursor.fetchone()[0])
"""


@cache
def hive_with_orders(workbench):
    """Each of two partitions holds the table of orders.sql, as Parquet."""
    rows = round(PARTITION.rows * workbench.scale)
    print(f"  loading {rows:,} rows into each of {len(DAYS)} Hive partitions", file=sys.stderr)
    server = workbench.stack.enter_context(start_hive(tiny=False))
    hive = workbench.stack.enter_context(server.database())
    hive.create("orders", COLUMNS, partitioned_by="dt")
    query = f"SELECT * EXCLUDE (dt) FROM ({PARTITION.query(workbench.scale)})"
    for day in DAYS:
        folder = workbench.new_folder()
        duckdb.execute(f"COPY ({query}) TO '{Path(folder, 'part-0.parquet')}'")
        hive.execute(f"ALTER TABLE orders ADD PARTITION (dt = '{day}') LOCATION '{folder}'")
    return hive


class DqOnHive(Dq):
    def __init__(self, workbench):
        task = {**PARTITION.suite(), "filter": FILTER}
        super().__init__(workbench, task, (), ("--error-rows", "0"))
        datasources = {"shop": hive_with_orders(workbench).datasource}
        (self.folder / "dq.yaml").write_text(json.dumps({"datasources": datasources}))


class StatementPerCheck:
    name = "one statement per check"

    def __init__(self, workbench):
        self.folder, self.environment = workbench.new_folder(), {}
        database = hive_with_orders(workbench).database
        self._login = {"host": database.host, "port": database.port, "database": database.name}

    def command(self):
        return [sys.executable, "-c", _SCRIPT, json.dumps([self._login, STATEMENTS])]

    def answer(self, done):
        if done.returncode:
            raise RuntimeError(f"the statements failed:\n{done.stderr}")
        return Answer(done.stdout.split())
