"""Narrowing the search for repeats changes no answer."""

import random
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dq_application.job.model import FileReader, JdbcReader, ReportWriter
from dq_application.planner import repeats
from tests.support.jobs import answer, run_job

EXTREMES = [None, None, 0, -1, 63, 64, -64, -(2**63), 2**63 - 1, 2**63 - 1]


@pytest.fixture(autouse=True)
def no_table_is_small(monkeypatch):
    monkeypatch.setattr(repeats, "FEWEST_BYTES", 0)
    monkeypatch.setattr(repeats, "FEWEST_ROWS", 0)


@pytest.mark.parametrize("key", ["n", "text"])
def test_a_key_without_suspects_has_no_repeats(tmp_path, engine, key):
    pq.write_table(pa.table({"n": range(200), "text": list(map(str, range(200)))}), tmp_path / "t.parquet")
    reader = FileReader("t", str(tmp_path / "t.parquet"), "parquet")
    repeated = f"SELECT {key} FROM t GROUP BY {key} HAVING count(*) > 1"

    assert answer(reader, repeated, engine) == []
    assert answer(reader, f"SELECT count(*), max({key}) FROM ({repeated})", engine) == [(0, None)]


@pytest.mark.parametrize("keys", [["n"], ["small"], ["text"], ["small", "text"]], ids=", ".join)
@pytest.mark.parametrize(
    ("engine", "has_room"), [("embedded", True), ("embedded", False), ("spark", True)], indirect=["engine"]
)
def test_the_repeats_are_those_of_a_plain_count(tmp_path, monkeypatch, engine, has_room, keys):
    if not has_room:
        monkeypatch.setattr("dq_application.engines.embedded.repeats.BYTES_FOR_A_NUMBER", 1 << 40)
    numbers = [*EXTREMES, *random.Random(7).choices(range(-900, 900), k=400)]
    columns = {
        "n": numbers,
        "small": pa.array([number and number % 256 - 128 for number in numbers], pa.int8()),
        "text": [None if number is None else "é" * (number % 2) + str(number // 2) for number in numbers],
    }
    pq.write_table(table := pa.table(columns), tmp_path / "t.parquet")
    sizes = Counter(tuple(row.values()) for row in table.select(keys).to_pylist())

    sql = f"SELECT {', '.join(keys)}, count(*) FROM t GROUP BY {', '.join(keys)} HAVING count(*) > 1"
    found = answer(FileReader("t", str(tmp_path / "t.parquet"), "parquet"), sql, engine)

    assert Counter(found) == Counter((*key, size) for key, size in sizes.items() if size > 1)


def test_a_database_sends_its_rows_once_for_both_passes(server, engine):
    server.create("t", "email VARCHAR(8), n INT", [("a", 1), ("A", 1), ("a", 2), ("a", 0), (None, 1), (None, 1)])
    sql = "SELECT email, count(*) FROM t WHERE n > 0 GROUP BY email HAVING count(*) > 1"

    report = run_job([JdbcReader("t", server.database, table="t")], [ReportWriter(sql)], engine)

    assert set(report.outputs[0].values) == {("a", 2), (None, 2)}
    assert ["://" in statement.place for statement in report.statements] == [True, False, False]
