from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import dq_task
from dq_task.configuration.config import load_config
from dq_task.store.connection import open_engine
from dq_task.store.records import write_run


def daily(score):
    return [day["score"] for day in score["daily"]]


def since(lake):
    return [(each["result"]["outcome"], each["since"][:10]) for each in lake.failing()]


def test_reruns_and_backfills_move_the_standing_and_the_score(lake):
    lake.run(3, None)
    lake.run(4, None)
    assert since(lake) == [("failed", "2024-03-03")]
    lake.run(1, 1)
    lake.run(2, None)
    assert since(lake) == [("failed", "2024-03-02")]
    assert daily(lake.score()) == [100, 0, 0, 0]

    lake.run(3, 1)
    assert since(lake) == [("failed", "2024-03-04")]
    lake.run(3, None)
    assert since(lake) == [("failed", "2024-03-02")]
    lake.run(4, 1)
    assert since(lake) == []
    assert lake.score()["total"] == {"passed": 2, "failed": 2, "no_baseline": 0, "error": 0, "score": 50}
    assert [(each["time"][8:10], each["outcome"]) for each in lake.listed(size=3)] == [
        ("04", "passed"),
        ("04", "failed"),
        ("03", "failed"),
    ]


def test_a_run_for_a_time_to_come_hides_no_later_failure(lake):
    lake.run(1, 1, time="2204-03-01 09:00:00")
    assert since(lake) == []
    lake.run(1, None, time=datetime.now(UTC) + timedelta(seconds=1))
    assert len(since(lake)) == 1


def test_runs_in_two_zones_stand_in_the_order_of_their_moments(lake):
    def run(zone, hour, value):
        lake.configure(timezone=zone)
        lake.run(1, value, time=f"2024-03-01 {hour}:00:00")
        return len(lake.failing())

    assert [run("Asia/Shanghai", 17, 1), run("UTC", 10, None), run("Asia/Shanghai", 16, 1)] == [0, 1, 1]
    assert run("Asia/Shanghai", 19, 1) == 0


def test_an_error_lowers_the_score_until_its_check_leaves_the_file(lake):
    usual = {"rule": "median", "expected": "last_7_days_avg", "fail_when": "deviation > 20%"}
    lake.run(1, 1, checks=[{}, {"column": "id"}, {"column": "typo"}, usual])

    assert lake.score()["total"] == {"passed": 2, "failed": 0, "no_baseline": 1, "error": 1, "score": 66.6}
    assert since(lake) == [("error", "2024-03-01")]
    lake.run(2, 1)
    assert since(lake) == []
    lake.run(3, None)
    failing = lake.dq.admin.ask("GET", "/api/failing", size=200)["items"]
    assert f"\ndq_checks_failing {len(failing)}.0\n" in lake.dq.admin.get("/api/metrics").text


def test_a_run_of_some_checks_leaves_the_others_failing(lake):
    checks = [{"name": "v"}, {"name": "id", "column": "id"}]
    lake.run(1, None, checks=checks)
    dq_task.run(lake.folder / f"{lake.table}.json", config=lake.config, time="2024-03-02", checks=["id"])

    assert since(lake) == [("failed", "2024-03-01")]


def test_a_seed_is_no_verdict(lake):
    lake.run(1, None)
    file = lake.folder / f"{lake.table}.json"
    dq_task.backfill(
        file, config=lake.config, start="2024-03-01", end="2024-03-02", at="09:00", seed=True, undated="run"
    )

    assert [each["label"] for each in lake.listed()] == ["SEEDED", "SEEDED", "BLOCK"]
    assert since(lake) == [("failed", "2024-03-01")]
    assert lake.score()["total"] == {"passed": 0, "failed": 1, "no_baseline": 0, "error": 0, "score": 0}


def test_a_run_that_commits_late_is_summed_and_holds_nothing_up(lake):
    first, store = lake.run(1, None), load_config(lake.config).store
    engine = open_engine(store)
    with closing(engine.connect()) as slow:
        if store.kind == "sqlite":  # it has one writer
            lake.run(3, 1)
        write_run(slow, replace(first, id=lake.table, time=first.time.replace(day=2)))
        if store.kind != "sqlite":
            lake.run(3, 1)
            assert daily(lake.score()) == [0, None, 100, None]
        slow.commit()
    engine.dispose()

    assert daily(lake.score()) == [0, 0, 100, None]
    assert since(lake) == []


def test_scores_are_by_dimension_and_of_what_is_granted(lake):
    unique = {"rule": "unique", "datasource": "finance"}
    lake.run(20, 1, 1, checks=[{}, unique])
    users = [lake.dq.user(*grants) for grants in (["shop", "finance"], ["shop"], [])]
    scores = [user.ask("GET", "/api/scores", days=1, last_day="2024-03-20") for user in users]

    assert [[(each["name"], each["total"]["score"]) for each in found["dimensions"]] for found in scores] == [
        [("completeness", 100), ("uniqueness", 0)],
        [("completeness", 100)],
        [],
    ]
    assert [found["overall"]["total"]["score"] for found in scores] == [50, 100, None]
    assert [each["datasource"] for each in scores[0]["tables"]] == ["finance", "shop"]


def test_scores_end_with_the_newest_verdict_that_the_user_may_see(lake):
    lake.configure(datasources={"shop": {"path": "data"}, lake.table: {"path": "data"}})
    lake.run(10, 1, datasource=lake.table)
    lake.run(11, 1)

    assert lake.dq.user(lake.table).ask("GET", "/api/scores", days=1)["days"] == ["2024-03-10"]
