"""No room to write. A cap on the size of a process's files stands in for a full disk, and needs no privilege."""

import pytest

NOT_NULL = {"rule": "not_null", "column": "v", "on_failure": "alert"}
ROWS = 30_000
FEW_VALUES = "dq_application.sources.databases.spool:_FEW_VALUES"


def test_a_full_disk_under_error_rows_is_an_error(pipeline, tmp_path):
    (tmp_path / "t.csv").write_text("id,v\n" + f"{'x' * 100},\n" * ROWS)
    pipeline.define(NOT_NULL, on={"path": str(tmp_path)})
    run = pipeline.start(largest_file=1_000_000)
    assert (run.status, run.checks[0]["error_rows"], pipeline.whole_folders()) == (3, None, [])
    assert "cannot write under $TMPDIR or limits.spill" in run.checks[0]["message"]
    assert (pipeline.history(), list((pipeline.folder / "spill").iterdir())) == ([], [])
    assert pipeline.outcomes() == ([("failed", ROWS)], 0)


@pytest.mark.parametrize("few_values", [0, 10**9], ids=["in bulk", "by rows"])
def test_a_full_disk_under_fetched_rows_is_not_blamed_on_the_database(pipeline, server, few_values):
    numbers = f"seq_1_to_{ROWS}" if server.kind == "mysql" else f"generate_series(1, {ROWS}) seq"
    server.execute(f"CREATE TABLE t AS SELECT REPEAT('x', 100) AS id, NULLIF(1, 1) AS v FROM {numbers}")
    server.execute("ANALYZE TABLE t" if server.kind == "mysql" else "ANALYZE t")
    pipeline.define(NOT_NULL, on=server)
    run = pipeline.start(largest_file=1_000_000, constants={FEW_VALUES: few_values})
    assert (run.status, pipeline.history()) == (3, [])
    assert "cannot write under $TMPDIR or limits.spill" in run.checks[0]["message"]


def test_a_full_disk_under_the_store_leaves_it_whole(pipeline, shop):
    pipeline.define(NOT_NULL, on=shop)
    assert pipeline.outcomes(largest_file=20_000) == ([("error", 2)], 3)
    assert pipeline.outcomes() == ([("failed", 2)], 0)
    assert pipeline.outcomes(largest_file=20_000) == ([("error", 2)], 3)
    assert pipeline.outcomes() == ([("failed", 2)], 0)
    assert (pipeline.stored("PRAGMA integrity_check"), len(pipeline.history())) == ([("ok",)], 2)


def test_a_full_disk_under_the_output_is_told_and_loses_no_result(pipeline, shop):
    pipeline.define(NOT_NULL, on=shop)
    run = pipeline.start(stdout="/dev/full")
    assert (run.status, len(pipeline.history())) == (3, 1)
    assert "No space left on device" in run.output


def test_an_unwritable_error_folder_is_an_error_that_names_it(pipeline, shop):
    (pipeline.folder / "errors").write_text("Nobody can write under a file, not even root.")
    pipeline.config["error_rows"] = "errors"
    pipeline.define(NOT_NULL, {"rule": "not_null", "column": "id"}, on=shop)
    run = pipeline.start()
    assert (run.status, [check["outcome"] for check in run.checks]) == (3, ["error", "passed"])
    assert f"cannot write {pipeline.folder}/errors/" in run.checks[0]["message"]
    (pipeline.folder / "errors").unlink()
    assert pipeline.outcomes() == ([("failed", 2), ("passed", 0)], 0)
