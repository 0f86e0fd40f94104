"""A store with years of results, copied from one real run."""

import json
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import batched

from sqlalchemy import select

import dq_task
from dq_task.configuration.config import load_config
from dq_task.store.records import recency, strand_key
from dq_task.store.store import Store
from dq_task.store.tables import results, runs

DATASOURCES = {name: {"path": "data"} for name in ("shop", "finance", "logs", "crm", "hr")}
TABLES, COLUMNS = ("orders", "items"), "abcdefghij"
CHECKS = len(DATASOURCES) * len(TABLES) * len(COLUMNS)
SMALL_GRANT = "hr"


def write_long_history(folder, size, store=None):
    """Gives a result of the last run, in SMALL_GRANT. The checks ran daily for 100 days, and hourly before that.

    So every size has the same recent past, and the same pages. One check in ten always fails, others do now and then,
    and only the oldest run has errors.
    """
    config = {"timezone": "UTC", "datasources": DATASOURCES} | ({"store": store} if store else {})
    (folder / "dq.yaml").write_text(json.dumps(config))
    (folder / "data").mkdir()
    for table in TABLES:
        (folder / f"data/{table}.csv").write_text(",".join(COLUMNS) + "\n" + ",1" * (len(COLUMNS) - 1) + "\n")
    places = [(source, table, column) for source in DATASOURCES for table in TABLES for column in COLUMNS]
    checks = [
        {
            "name": f"{source} {table} {column}",
            "rule": "not_null",
            "datasource": source,
            "table": table,
            "column": column,
        }
        for source, table, column in places
    ]
    today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    last = dq_task.run({"name": "nightly", "checks": checks}, config=folder / "dq.yaml", time=today)
    assert last.exit_status == 1, last
    with closing(Store(load_config(folder / "dq.yaml").store)) as opened:
        opened.transact(lambda connection: _copy_last_run(connection, max(size // CHECKS, 2) - 1))
    return f"{last.id}/{CHECKS - len(COLUMNS) + 1}"


def _copy_last_run(connection, copies):
    run = dict(connection.execute(select(runs)).mappings().one())
    originals = list(map(dict, connection.execute(select(results)).mappings()))
    for ages in batched(range(copies, 0, -1), 100, strict=False):
        older = [_older_run(run, age) for age in ages]
        connection.execute(runs.insert(), older)
        pairs = zip(ages, older, strict=True)
        rows = [_older_result(row, each, age, age == copies) for age, each in pairs for row in originals]
        connection.execute(results.insert(), rows)


def _older_run(run, age):
    back = timedelta(days=min(age, 100), hours=max(age - 100, 0))
    times = {name: run[name] - back for name in ("business_time", "started_at", "finished_at")}
    return run | times | {"id": f"{age:016x}", "sequence_number": run["sequence_number"] - age}


def _older_result(row, run, age, is_oldest):
    row = row | {"run_id": run["id"], "business_time": run["business_time"], "data_day": run["business_time"].date()}
    row["recency"] = recency(run["sequence_number"], row["check_number"])
    if is_oldest or (age + row["check_number"]) % 23 == 0:
        row |= {"outcome": "error", "actual": None} if is_oldest else {"outcome": "failed", "actual": "1"}
    return row | {"strand_key": strand_key(row)}
