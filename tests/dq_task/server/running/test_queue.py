"""What no route shows by itself, in this process."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from sqlalchemy import func, select

from dq_task.errors import InputError
from dq_task.inputs.parameters import split_parameters
from dq_task.server.access.principal import Principal
from dq_task.server.refusals import OutOfReachError, TooManyError
from dq_task.server.running import crew, queue, upkeep
from dq_task.server.running.errands import ERRANDS_AT_ONCE
from dq_task.server.running.jobs import MOST_LOG_LINES, Job
from dq_task.server.running.orders import Order, RunOptions
from dq_task.server.running.runs import Runs
from dq_task.server.running.states import Answer
from dq_task.server.running.worker import Worker
from dq_task.server.site import Site
from dq_task.server.values import Paging
from dq_task.store import tables
from dq_task.store.errors import StoreError
from dq_task.store.server_tables.running import queued_runs
from tests.support.dq_server import SECRET_KEY
from tests.support.slow_queries import eventually

ANN, BOB, CAT = (Principal(id, name, is_admin=True) for id, name in enumerate(("ann", "bob", "cat"), 1))
ORDER = Order(b"datasource: lake\ntable: t.csv\nchecks: [{rule: not_null, column: v}]")


@pytest.fixture
def site(tmp_path, webhook):
    alerts = {"default": [{"type": "webhook", "url": webhook.url}]}
    (tmp_path / "dq.yaml").write_text(json.dumps({"datasources": {"lake": {"path": "."}}, "alerts": alerts}))
    (tmp_path / "t.csv").write_text("id,v\n" + "".join(f"{id},\n" for id in range(30)))
    site = Site(str(tmp_path / "dq.yaml"), SECRET_KEY)
    yield site
    site.store.close()


@pytest.fixture
def runs(site):
    """It has no workers for runs, so they stay queued."""
    runs = Runs(site, 1)
    yield runs
    runs._errands.close()


def test_the_queue_is_bounded_for_each_user_and_for_all(runs, monkeypatch):
    monkeypatch.setattr(queue, "MOST_WAITING_FOR_A_USER", 2)
    monkeypatch.setattr(queue, "MOST_WAITING", 3)
    first, _ = runs.submit(ANN, ORDER), runs.submit(ANN, ORDER)
    with pytest.raises(TooManyError, match="a user may have 2"):
        runs.submit(ANN, ORDER)
    runs.submit(BOB, ORDER)
    with pytest.raises(TooManyError, match="queue is full"):
        runs.submit(CAT, ORDER)
    runs.cancel(ANN, first.id)
    assert runs.submit(CAT, ORDER).state == "queued"


def test_users_take_turns(site, runs):
    ids = [runs.submit(who, ORDER).id for who in (ANN, ANN, ANN, BOB)]
    claimed = [site.transact(lambda connection: queue.claim(connection, site.id)).id for _ in ids]
    assert claimed == [ids[0], ids[3], ids[1], ids[2]]


def test_a_server_that_freezes_in_its_turn_loses_it(server, tmp_path, monkeypatch):
    monkeypatch.setattr(queue, "LONGEST_SILENCE_IN_A_TURN", 1)
    (tmp_path / "dq.yaml").write_text(json.dumps({"store": server.url}))
    site, served = Site(str(tmp_path / "dq.yaml"), SECRET_KEY), []
    frozen, other = queue.Turns(site), queue.Turns(site)
    with closing(site.store), pytest.raises(StoreError):
        frozen.take(lambda _: other.take(lambda _: served.append("other")))
    assert served == ["other"]


def test_a_runs_end_is_stored_however_long_the_store_was_away(site, runs, monkeypatch):
    id = runs.submit(ANN, ORDER).id
    job, faults = Job(site.transact(lambda connection: queue.claim(connection, site.id))), list(range(100))

    def transact(step):
        if faults:
            raise StoreError(f"away for {faults.pop()} more")
        return site.store.transact(step)

    monkeypatch.setattr(crew, "_SECONDS_BETWEEN_TRIES", 0)
    monkeypatch.setattr(site, "transact", transact)
    monkeypatch.setattr(runs._crew, "_is_open", True)
    monkeypatch.setattr(runs._crew, "_perform", lambda *_: Answer(1, 409))
    runs._crew._see_through(job, crew._Hand())

    assert (runs.read(ANN, id).state, runs.read(ANN, id).exit_status) == ("finished", 1)
    with pytest.raises(StoreError, match="no such table"):  # a fault of the step's own must not hold the worker
        runs._crew._insisting(lambda connection: connection.exec_driver_sql("SELECT * FROM missing"))


def test_only_runs_that_ended_long_ago_are_pruned(site, runs):
    old, recent, waiting = (runs.submit(ANN, ORDER).id for _ in range(3))
    runs.cancel(ANN, old)
    long_ago = queued_runs.c.finished_at - (upkeep.KEPT_DAYS * 86_400 + 1) * 10**6
    site.transact(lambda connection: connection.execute(queued_runs.update().values(finished_at=long_ago, queued_at=1)))
    runs.cancel(ANN, recent)
    upkeep.prune(site)
    assert [run.id for run in runs.list(ANN, Paging()).items] == [waiting, recent]


def test_an_order_survives_sealing_with_its_time_fixed(site):
    order = Order(b"\xff\0\xe8\xa5\xbf", "西", options=RunOptions(p=["a=西"], observe=True)).with_time_fixed()
    assert Order.unsealed(order.sealed(site.vault), site.vault) == order
    assert order.options.time
    assert Order(options=RunOptions(biz_date="20240314")).with_time_fixed().options.time is None


def test_a_long_log_keeps_its_start_and_its_end():
    job = Job(None)
    for number in range(1000):
        job.note(str(number))
    texts = [text for _, text in job.lines]
    assert len(texts) == MOST_LOG_LINES
    assert texts[99:102] + texts[-1:] == ["99", "… 801 lines are left out", "901", "999"]


def test_a_trial_shows_bad_rows_and_leaves_no_trace(site, runs, webhook, tmp_path):
    shown = runs.try_out(ANN, ORDER)
    (check,) = shown["checks"]

    assert (shown["exit_status"], check["actual"], check["label"]) == (1, 30, "BLOCK")
    assert (check["columns"], len(check["rows"]), check["rows"][0][1]) == (["id", "v"], 20, "NULL")
    assert check["chinese"] != check["message"]
    assert site.transact(lambda connection: connection.scalar(select(func.count()).select_from(tables.runs))) == 0
    assert (webhook.bodies, list(tmp_path.glob(".dq/errors/*/*"))) == ([], [])


def test_a_call_raises_what_its_function_raises_and_outlives_a_crash(runs):
    pid = runs.call(os.getpid, seconds=60)
    with pytest.raises(InputError, match="name=value"):
        runs.call(split_parameters, ["x"], seconds=60)
    assert runs.call(os.getpid, seconds=60) == pid != os.getpid()
    with pytest.raises(OutOfReachError, match="worker process ended"):
        runs.call(os._exit, 0, seconds=60)
    assert runs.call(os.getpid, seconds=60) != pid


def test_a_worker_that_has_grown_is_replaced(runs):
    pid = runs.call(os.getpid, seconds=60)
    assert runs.call(eval, "len(b'x' * 500_000_000)", seconds=60) == 500_000_000
    assert runs.call(os.getpid, seconds=60) != pid


def test_what_a_worker_says_after_a_run_is_not_heard_by_the_next(tmp_path):
    worker, heard = Worker(), []
    os.mkfifo(cue := tmp_path / "cue")
    # From a thread: a signal's handler might interrupt the worker while it holds the line.
    late = f"import threading; threading.Thread(target=lambda say=line.say: say(open({str(cue)!r}).read())).start()"
    try:
        worker.call(exec, [f"from {Worker.__module__}_process import line; {late}"], lambda: True)
        pipe = worker.start()
        cue.write_text("late")
        assert eventually(pipe.poll)
        assert worker.call(abs, [-1], lambda: True, heard.append) == 1
    finally:
        worker.dismiss()
    assert heard == []


def test_calls_end_in_time_whether_they_run_or_wait(runs):
    with ThreadPoolExecutor(ERRANDS_AT_ONCE + 2) as pool:
        calls = [pool.submit(runs.call, time.sleep, 600, seconds=0.5) for _ in range(ERRANDS_AT_ONCE + 2)]
        errors = [call.exception(timeout=30) for call in calls]
    assert all(isinstance(error, OutOfReachError | TooManyError) for error in errors)
    assert runs.call(abs, -1, seconds=60) == 1
