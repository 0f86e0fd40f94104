import sys

import pytest

from dq_task.errors import InputError
from tests.support.griffin import definition, rule


def test_shards_in_two_databases(griffin, mariadb_server):
    with mariadb_server.database("east_0") as first, mariadb_server.database("east_1") as second:
        for database in (first, second):
            for number in range(2):
                database.create(f"orders_{number}", "id INT PRIMARY KEY", [(number,), (9,)])
        names = {"database": "east_{0..1}", "tablename": "orders_${0..1}", "where": "id < 9"}
        connector = {"type": "jdbc", "config": {"url": first.url, **names}}
        value = griffin.value(definition({"src": connector}, rules=[rule("distinct", "id")]))
    assert value == {"total": 4, "distinct": 2}


def test_only_the_functions_that_are_called_are_loaded(griffin, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (griffin.folder / "shop_udfs.py").write_text("def doubled(number: int) -> int: return 2 * number")
    griffin.config["griffin"] = {"functions": {"twice": "shop_udfs:doubled", "broken": "shop_udfs:absent"}}
    sources = {"src": griffin.table({"id": [1, 2, None]})}
    assert griffin.value(definition(sources, rules=[rule("profiling", "sum(twice(id)) as n")])) == {"n": 6}
    with pytest.raises(InputError, match=r"griffin\.functions\.broken"):
        griffin.run(definition(sources, rules=[rule("profiling", "sum(broken(id)) as n")]))
