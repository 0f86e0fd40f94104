"""`kill -9` at each stage of a run."""

import os
from contextlib import closing

import pytest
from sqlalchemy import inspect

from dq_application.engines.embedded.engine import EmbeddedEngine
from dq_application.job.database import Database
from dq_application.job.model import Job
from dq_application.sources.files.scratch_folders import new_scratch_folder
from dq_task.store.schema import all_metadata
from dq_task.store.store import Store
from tests.support.project import parts, read_csv

CHECKS = (
    {"rule": "not_null", "column": "v"},
    {"rule": "row_count", "expected": "daily_avg", "fail_when": "deviation > 20%"},
)
BEFORE_THE_COMMIT = {
    "looking at the table": "dq_application.session:Session.describe",
    "fetching": "dq_application.sources.databases.spool:spool",
    "writing error rows": "dq_application.sources.files.stores:LocalStore.move_in",
    "with error rows in place": "dq_application.sources.files.stores:LocalStore.rename",
    "reading history": "dq_task.store.store:read_history",
    "recording": "dq_task.store.store:write_run",
}


def test_a_killed_run_is_recorded_whole_or_not_at_all(pipeline, shop):
    pipeline.define(*CHECKS, on=shop)
    assert pipeline.outcomes() == ([("failed", 2), ("no_baseline", 3)], 1)
    shop.execute("INSERT INTO t SELECT id + 3, v FROM t")
    before = pipeline.history()

    runs = {stage: pipeline.start(killed_after=(function, 1)) for stage, function in BEFORE_THE_COMMIT.items()}
    assert {stage: run.status for stage, run in runs.items()} == dict.fromkeys(runs, -9)
    assert (pipeline.history(), pipeline.stored("SELECT count(*) FROM dq_run")) == (before, [(1,)])
    for folder in pipeline.whole_folders():
        assert (folder / "_SUCCESS").exists()
        assert [len(read_csv(part)) - 1 for part in parts(folder)] in ([2], [4])

    assert pipeline.start(killed_after=("dq_task.store.store:Store.record", 1)).status == -9
    retry = pipeline.start()
    assert [(check["outcome"], check["actual"]) for check in retry.checks] == [("failed", 4), ("failed", 6)]
    assert (retry.checks[1]["expected"], pipeline.stored("SELECT count(*) FROM dq_result")) == (3, [(6,)])


@pytest.mark.usefixtures("store")
def test_a_run_killed_while_it_makes_the_tables_leaves_them_to_the_next(pipeline, shop):
    """MySQL commits each table and each index by itself."""
    pipeline.define(CHECKS[0], on=shop)
    assert pipeline.start(killed_after=("sqlalchemy.sql.ddl:SchemaGenerator.visit_index", 1)).status == -9
    assert pipeline.outcomes() == ([("failed", 2)], 1)

    def indexes(connection):
        return {index["name"] for found in inspect(connection).get_multi_indexes().values() for index in found}

    store = Store(Database.from_url(pipeline.config["store"]))
    wanted = {index.name for metadata in all_metadata() for table in metadata.sorted_tables for index in table.indexes}
    assert wanted - store.transact(indexes) == set()
    store.close()


def test_a_later_run_removes_a_killed_runs_scratch_folder_and_spares_a_live_one(pipeline, shop):
    spill = pipeline.folder / "spill"
    pipeline.define(CHECKS[0], on=shop)
    assert pipeline.start(killed_after=(BEFORE_THE_COMMIT["writing error rows"], 1)).status == -9
    with closing(EmbeddedEngine(Job("live", (), (), (), {"spark.dq.spill": str(spill)}))) as engine:
        spared = {engine.scratch, spill / "dq-notes"}
        (spill / "dq-notes").mkdir()
        folders = list(spill.iterdir())
        assert len(folders) == 3
        for folder in folders:
            os.utime(folder, (1, 1))
        assert pipeline.outcomes() == ([("failed", 2)], 1)
        assert set(spill.iterdir()) == spared


def test_a_disk_whose_clock_is_behind_loses_no_new_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.setattr("time.time", lambda: tmp_path.stat().st_mtime + 3600)
    folders = [new_scratch_folder(str(tmp_path)) for _ in range(2)]
    assert sorted(tmp_path.iterdir()) == sorted(folders)
