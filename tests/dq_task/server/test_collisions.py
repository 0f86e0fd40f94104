import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event

import pytest

from dq_task.server.site import Site
from dq_task.store.errors import StoreError
from tests.support.dq_server import PATIENCE_SECONDS, SECRET_KEY


@pytest.fixture
def site(server, tmp_path):
    server.execute("CREATE TABLE counts (id INT PRIMARY KEY, n INT)")
    server.execute("INSERT INTO counts VALUES (0, 0), (1, 0)")
    (tmp_path / "dq.yaml").write_text(json.dumps({"store": server.url}))
    with closing((site := Site(str(tmp_path / "dq.yaml"), SECRET_KEY)).store):
        yield site


def counts(connection):
    return connection.exec_driver_sql("SELECT n FROM counts ORDER BY id").scalars().all()


def add_to(connection, id):
    connection.exec_driver_sql(f"UPDATE counts SET n = n + 1 WHERE id = {id}")


def test_both_sides_of_a_deadlock_are_committed_once(site):
    has_own_row, tries = (Event(), Event()), []

    def cross(connection, own):
        tries.append(own)
        add_to(connection, own)
        has_own_row[own].set()
        assert has_own_row[1 - own].wait(PATIENCE_SECONDS)
        add_to(connection, 1 - own)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda own: site.transact(lambda connection: cross(connection, own)), (0, 1)))
    assert site.transact(counts) == [2, 2] and len(tries) > 2


def test_a_write_to_a_row_that_changed_since_it_was_read_is_repeated(site, server):
    seen = []

    def overtaken(connection):
        strictly = "TRANSACTION ISOLATION LEVEL REPEATABLE READ", "innodb_snapshot_isolation = ON"
        connection.exec_driver_sql(f"SET {strictly[server.kind == 'mysql']}")
        seen.append(counts(connection))
        if len(seen) == 1:
            site.transact(lambda other: add_to(other, 0))
        add_to(connection, 0)

    site.transact(overtaken)
    assert (seen, site.transact(counts)) == ([[0, 0], [1, 0]], [2, 0])


def test_another_fault_is_not_repeated(site):
    tries = []
    with pytest.raises(StoreError, match="missing"):
        site.transact(lambda connection: (tries.append(1), connection.exec_driver_sql("SELECT * FROM missing")))
    assert tries == [1]
