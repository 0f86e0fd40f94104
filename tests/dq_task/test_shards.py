"""Sharded tables in suites and task forms."""

import pytest

from dq_application.job.database import Database
from dq_application.job.model import HiveReader, JdbcReader, Job
from dq_task.areas import Area
from dq_task.check import Table
from dq_task.configuration.config import load_config
from dq_task.errors import InputError
from dq_task.launchers.metastore import through_metastore
from dq_task.reach.checks import area_of, areas_of
from tests.support.forms import form
from tests.support.project import Project, bad_values, suite


@pytest.fixture
def shops(mariadb_server):
    with mariadb_server.database("shop_0") as first, mariadb_server.database("shop_1") as second:
        rows = iter([[(1, "a"), (2, None)], [(3, "b")], [(1, "c"), (4, None)], [(-5, "d")]])
        for database in (first, second):
            for table in ("orders_00", "orders_01"):
                database.create(table, "id INT PRIMARY KEY, note VARCHAR(9)", next(rows))
        first.create("paid", "id INT", [(1,), (2,), (4,)])
        yield first


@pytest.fixture
def embedded(tmp_path):
    return Project(tmp_path / "embedded", "embedded")


def test_a_suite_across_databases(tmp_path, engine, shops):
    checks = suite(
        {"rule": "unique", "column": "id"},
        {"rule": "not_null", "column": "note"},
        {"rule": "exists_in", "columns": ["id"], "target": {"table": "paid"}},
        {"rule": "sql", "query": "SELECT sum(orders.id) FROM ${src_table}", "fail_when": "actual < 0"},
        table="shop_${0..1}.orders_{00..01}",
        filter="orders.id > 0",
    )
    results = Project(tmp_path / "project", engine).run(checks, on=shops).checks
    assert [check.actual for check in results] == [1, 2, 1, 11], [check.message for check in results]
    assert bad_values(results[1], "id") == ["2", "4"]


def test_a_form_with_a_range_of_databases(embedded, shops):
    task = form(1, "orders_$->{00..01}", src_database="shop_{0..1}", src_field="note", src_filter="orders.id > 2")
    assert embedded.check(task, on=shops).actual == 1


def test_a_query_too_needs_shards_that_are_alike(embedded, shops):
    shops.create("orders_02", "note VARCHAR(9), id INT")
    query = {"rule": "sql", "query": "SELECT max(id) FROM ${src_table}", "fail_when": "actual < 0"}
    (check,) = embedded.run(suite(query, table="orders_{00..02}"), on=shops).checks
    assert check.outcome == "error"
    assert "the shard orders_02 has other columns" in check.message


def test_too_many_shards_are_refused_before_anything_runs(embedded):
    with pytest.raises(InputError, match="limit of 1,024"):
        embedded.run(suite({"rule": "unique", "column": "id"}, table="t_{0..5000}"), on={"url": "sqlite:///none"})


def test_every_database_is_in_reach(tmp_path):
    (file := tmp_path / "dq.yaml").write_text("datasources: {shop: {url: 'mysql://reader@db/shop_0'}}")
    config, spread = load_config(file), Table("shop", "{shop_0,hr}.t_{0..1}")
    assert areas_of(spread, config) == {Area("shop", "shop_0"), Area("shop", "hr")}
    assert area_of(spread, config) == Area("shop")
    assert area_of(Table("shop", "t_{0..1}"), config) == Area("shop", "shop_0")
    assert Area("shop") in areas_of(Table("shop", "{shop_0,mysql}.user"), config)


def test_hive_shards_on_their_own_cluster():
    reader = JdbcReader("t", Database.from_url("hive://db/dw"), "dw_{0..1}.orders_{0..3}", "orders.id > 0")
    sql = "SELECT * FROM dq_shards AS orders WHERE (orders.id > 0)"
    assert through_metastore(Job("", (reader,), (), ())).readers == (
        HiveReader("t", "dw_{0..1}", "orders_{0..3}", sql),
    )
