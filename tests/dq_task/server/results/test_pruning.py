"""`dq prune` beside a server that is at work. Its runs are older than those of the other tests on this store."""

import subprocess

from tests.support.project import DQ

BOTH = [{"name": "v"}, {"name": "id", "column": "id"}]


def test_lists_and_scores_stay_right_while_old_runs_go(lake):
    def run(day, value, **options):
        return lake.run(0, value, time=f"2001-03-{day:02} 09:00:00", **options)

    def daily():
        score = lake.score(reader, last_day="2001-03-06", days=6)
        return [(day["passed"], day["failed"]) for day in score["daily"]]

    reader, gone = lake.dq.user("shop"), run(1, None, checks=BOTH[:1])
    run(2, 1, checks=BOTH[:1])
    run(2, None, checks=BOTH[:1])
    kept = run(2, None, checks=BOTH)  # the last run of `id`
    for day, value in ((4, 1), (5, None)):
        run(day, value, checks=BOTH[:1])
    assert daily() == [(0, 1), (1, 1), (0, 0), (1, 0), (0, 1), (0, 0)]

    command = [DQ, "prune", "--before", "2001-03-04", "--yes", "--config", lake.config]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as pruning:
        run(6, None, checks=BOTH[:1])
        while pruning.poll() is None:
            assert daily()[3:] == [(1, 0), (0, 1), (0, 1)]
            assert [each["since"][:10] for each in lake.failing(reader)] == ["2001-03-05"]
            assert [each["time"][8:10] for each in lake.listed(reader, size=3)] == ["06", "05", "04"]
    assert pruning.returncode == 0

    assert daily() == [(0, 0), (1, 1), (0, 0), (1, 0), (0, 1), (0, 1)]
    assert [each["time"][8:10] for each in lake.listed(reader, outcome="failed")] == ["06", "05", "02"]
    assert lake.listed(reader, run_id=gone.id) == []
    rows = {each["name"]: each["check_number"] for each in lake.listed(reader, run_id=kept.id)}["v"]
    assert "they were deleted" in reader.get(f"/api/results/{kept.id}/{rows}/rows").json()["error"]
    assert "the store failed" not in lake.dq.log.read_text()
