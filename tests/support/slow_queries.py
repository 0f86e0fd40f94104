"""Queries that take minutes, and how to see them on the server."""

import time


def slow_table(server, rows):
    """Too many rows for the plain driver, and a filter under which they take minutes."""
    numbers = f"seq_1_to_{rows}" if server.kind == "mysql" else f"generate_series(1, {rows}) AS seq"
    server.execute(f"CREATE TABLE t AS SELECT seq AS id FROM {numbers}")
    server.execute("ANALYZE TABLE t" if server.kind == "mysql" else "ANALYZE t")
    return "SLEEP(id / 100) = 0" if server.kind == "mysql" else "pg_sleep(id / 100.0) IS NOT NULL"


def sleepers(server):
    if server.kind == "mysql":
        return server.rows("SELECT id FROM information_schema.processlist WHERE state = 'User sleep'")
    return server.rows("SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'")


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (found := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return found
