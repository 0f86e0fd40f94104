"""An answer does not depend on how the server was set up."""

from contextlib import closing
from datetime import UTC, datetime

import pytest

from dq_application.job.database import Database
from dq_application.job.model import FileWriter, JdbcReader
from dq_application.sources.databases import spool
from dq_application.sources.databases.drivers import connect
from dq_application.sources.databases.source import Source
from tests.support.jobs import answer, run_job
from tests.support.project import parts


@pytest.fixture
def set_globally(mariadb):
    changed = []

    def change(name, value):
        changed.append((name, mariadb.rows(f"SELECT @@GLOBAL.{name}")[0][0]))
        mariadb.execute(f"SET GLOBAL {name} = %s", value)

    yield change
    for name, value in changed:
        mariadb.execute(f"SET GLOBAL {name} = %s", value)


@pytest.mark.parametrize("few_values", [spool._FEW_VALUES, 0], ids=["driver", "bulk"])
def test_a_character_set_that_is_forced_at_login(mariadb, set_globally, monkeypatch, engine, few_values):
    monkeypatch.setattr(spool, "_FEW_VALUES", few_values)
    mariadb.create("t", "s VARCHAR(5)", [("好😀",), ("x",)])
    set_globally("init_connect", "SET NAMES utf8mb3")
    reader = JdbcReader("t", mariadb.reader("t"), "t")

    assert answer(reader, "SELECT s FROM t WHERE s <> 'x'", engine) == [("好😀",)]
    assert answer(reader, "SELECT s FROM t WHERE s <> '好😀'", engine) == [("x",)]


@pytest.mark.parametrize("flag", ["EXTENDED", "DOTALL", "MULTILINE"])
def test_mariadbs_flags_for_regular_expressions(mariadb, set_globally, flag):
    mariadb.create("t", "s VARCHAR(5)", [("a b",), ("ab",), ("ab",), ("a\nb",), ("a#",)])
    set_globally("default_regex_flags", flag)
    counts = ", ".join(f"count_if(s RLIKE '{pattern}')" for pattern in ("a b", "a.b", "^b", "a#"))

    assert answer(JdbcReader("t", mariadb.database, "t"), f"SELECT {counts} FROM t") == [(1, 1, 0, 1)]


def test_group_concat_is_not_cut(mariadb, set_globally):
    mariadb.create("t", "s TEXT", [("a" * 1000,), ("b" * 1000,)])
    set_globally("group_concat_max_len", 1024)
    reader = JdbcReader("t", mariadb.database, sql="SELECT length(group_concat(s)) AS n FROM t")

    assert answer(reader, "SELECT n FROM t") == [("2001",)]


def test_zerofill_is_not_data(mariadb, tmp_path):
    mariadb.create(
        "t", "i INT(5) ZEROFILL, s SMALLINT(4) ZEROFILL, b BIGINT(5) ZEROFILL, m DECIMAL(6,2) ZEROFILL", [(7, 7, 7, 7)]
    )
    reader = JdbcReader("t", mariadb.database, "t")
    counts = ", ".join(f"count_if(length({name}) = 1), count_if({name} RLIKE '^7$')" for name in "isb")

    assert answer(reader, f"SELECT {counts} FROM t") == [(1,) * 6]
    run_job([reader], [FileWriter(str(tmp_path / "rows"))])
    assert [part.read_text() for part in parts(tmp_path / "rows")] == ["7,7,7,7.00\n"]


def test_a_connection_that_the_server_may_have_dropped_is_not_used(mariadb, monkeypatch):
    with closing(Source(mariadb.database, connect, datetime.now(UTC))) as source:
        ((first,),) = source.ask("SELECT CONNECTION_ID()")
        assert source.ask("SELECT CONNECTION_ID()") == [(first,)]
        mariadb.execute(f"KILL {first}")
        monkeypatch.setattr("dq_application.sources.databases.source._LONGEST_IDLE_SECONDS", 0)

        assert source.ask("SELECT CONNECTION_ID()") != [(first,)]


def test_a_schema_in_the_url_keeps_the_other_options(postgres):
    database = Database.from_url(f"{postgres.url}?currentSchema=sales&options=-c%20work_mem%3D5MB")
    with closing(connect(database, read_only=True)) as connection:
        assert connection.ask("SELECT current_setting('search_path'), current_setting('work_mem')") == [
            ("sales", "5MB")
        ]
