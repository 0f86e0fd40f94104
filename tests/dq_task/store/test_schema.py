from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Barrier

import pytest
from sqlalchemy import inspect

from dq_task.store import tables
from dq_task.store.connection import open_engine
from dq_task.store.ddl import KINDS, ddl
from dq_task.store.errors import StoreError
from dq_task.store.store import Store
from tests.dq_task.made_up import a_result, a_run
from tests.support.upstream_tables import HISTORY, RESULTS, create_upstream_tables

SQL_FOLDER = Path(__file__).parents[3] / "sql"


@contextmanager
def connected(database):
    engine = open_engine(database.database)
    with engine.begin() as connection:
        yield connection
    engine.dispose()


def record_one(database):
    with closing(Store(database.database)) as store:
        store.record(a_run(a_result()))


def run_script(database):
    for statement in (SQL_FOLDER / f"{database.kind}.sql").read_text().split(";\n")[:-1]:
        database.execute(statement)


def upstream_shape(database):
    with connected(database) as connection:
        inspector = inspect(connection)
        looks = (inspector.get_columns, inspector.get_indexes, inspector.get_unique_constraints)
        return repr([look(table) for table in (RESULTS, HISTORY) for look in looks])


@pytest.mark.parametrize("kind", KINDS)
def test_the_ddl_files_are_current(kind):
    assert (SQL_FOLDER / f"{kind}.sql").read_text() == ddl(kind), "run: python -m dq_task.store.ddl sql"


def test_the_ddl_files_make_a_working_store(database):
    run_script(database)
    assert database.rows("SELECT version_num FROM dq_version") == [(tables.VERSION,)]
    record_one(database)
    assert database.rows(f"SELECT state FROM {RESULTS}") == [(2,)]


@pytest.mark.parametrize("set_up", [record_one, run_script])
def test_upstream_tables_are_never_altered(server, set_up):
    create_upstream_tables(server)
    before = upstream_shape(server)
    set_up(server)
    assert upstream_shape(server) == before


def test_upstream_tables_come_back_after_the_scheduler_drops_them(database):
    record_one(database)
    for table in (RESULTS, HISTORY):
        database.execute(f"DROP TABLE {table}")
    record_one(database)
    assert database.rows(f"SELECT count(*) FROM {HISTORY}") == [(1,)]


def test_history_that_we_made_has_an_index(sqlite):
    record_one(sqlite)
    ((*_, plan),) = sqlite.rows(
        f"EXPLAIN QUERY PLAN SELECT * FROM {HISTORY} WHERE unique_code = 'a' AND data_time > 'b'"
    )
    assert "USING INDEX" in plan


def test_first_runs_may_arrive_together(database):
    together = Barrier(8)

    def first_run(_):
        together.wait()
        record_one(database)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(first_run, range(8)))
    assert database.rows("SELECT count(*) FROM dq_result") == [(8,)]
    assert database.rows("SELECT count(*) FROM dq_version") == [(1,)]


def test_a_store_from_a_newer_release_is_left_alone(database):
    record_one(database)
    database.execute("UPDATE dq_version SET version_num = '9999'")
    with pytest.raises(StoreError, match="newer release"):
        record_one(database)
