"""Streaming jobs: one process each, on one of the servers, for as long as they are wanted."""

import json
import os
import shutil
import signal
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import select

from dq_task.server.measures.streams import Streams
from dq_task.server.running import stream_leases
from dq_task.server.running.griffin_calls import GriffinCall
from dq_task.server.running.stream_keeper import StreamKeeper
from dq_task.server.site import Site
from dq_task.store.metrics import read_documents
from dq_task.store.server_tables.schedules import notices
from tests.support.clusters import wait_for
from tests.support.dq_server import SECRET_KEY, start_server
from tests.support.griffin import rule
from tests.support.griffin_launching import accuracy, start_launcher
from tests.support.griffin_service import GriffinClient
from tests.support.kafka import MockKafka, source, streaming
from tests.support.queued_runs import is_alive, workers_of

JOB = 7
NOTICES = select(notices.c.content)


def start(launcher, values, client=None):
    who, call = launcher.principal(client or launcher.dq.admin), GriffinCall(definition=values)
    launcher.site.transact(lambda connection: Streams(launcher.site).start(connection, who, JOB, call))


def state_of(site):
    return site.transact(lambda connection: Streams(site).states(connection, [JOB]))[JOB]


def counted(site):
    documents = site.transact(lambda connection: read_documents(connection, "orders", 1000))
    return sum(document["value"]["n"] for document in documents)


def streamers(*servers):
    """Only a stream's process has loaded Kafka's client."""

    def has_kafka(pid):
        try:
            return "confluent_kafka" in Path(f"/proc/{pid}/maps").read_text()
        except OSError:
            return False

    return [pid for dq in servers for pid in workers_of(dq) if has_kafka(pid)]


@pytest.mark.services
def test_a_stream_outlives_its_process_and_its_server(tmp_path):
    (tmp_path / "env.json").write_text(json.dumps({"spark": {"batch.interval": "200ms", "process.interval": "200ms"}}))
    with closing(MockKafka()) as kafka, start_launcher(tmp_path, workers=1) as launcher:
        site, first, topic = launcher.site, launcher.dq, kafka.new_topic()
        launcher.configure({"env_streaming": "env.json"})

        def is_counted(total):
            kafka.send(topic, [{"id": 1}, {"id": 2}])
            wait_for(lambda: counted(site) >= total)
            return counted(site) == total

        start(launcher, streaming([source("source", kafka.connector(topic))], rule("profiling", "count(*) as n")))
        assert is_counted(2)
        assert launcher.run(accuracy(name="beside"))["exit_status"] == 0  # the only worker is free
        (process,) = streamers(first)
        assert kafka.address not in Path(f"/proc/{process}/cmdline").read_text()

        os.kill(process, signal.SIGKILL)
        assert is_counted(4)
        assert (state_of(site).failures, "was killed" in state_of(site).error) == (1, True)

        with start_server(tmp_path, workers=1) as second:
            (process,) = streamers(first, second)
            first.process.terminate()
            first.process.wait()
            assert not is_alive(process)
            assert is_counted(6)
            (process,) = streamers(second)

            site.transact(lambda connection: Streams(site).stop(connection, JOB))
            wait_for(lambda: state_of(site).state == "stopped")
            assert not is_alive(process)


@pytest.fixture
def site(tmp_path):
    (tmp_path / "dq.yaml").write_text("{}")
    site = Site(str(tmp_path / "dq.yaml"), SECRET_KEY)
    site.transact(lambda connection: stream_leases.want(connection, JOB, 1, "orders", "sealed"))
    return site


def claim(site, server, home="shared"):
    return site.transact(lambda connection: stream_leases.claim(connection, server, (), lambda: home))


def test_only_a_lease_that_has_run_out_is_taken_over(site, monkeypatch):
    assert claim(site, "one")
    assert not claim(site, "two")

    monkeypatch.setattr(stream_leases, "LEASE_SECONDS", 0)

    assert claim(site, "two")
    assert not site.transact(lambda connection: stream_leases.renew(connection, "one", [JOB]))


def test_a_failed_stream_waits(site):
    lease = claim(site, "one")
    site.transact(lambda connection: stream_leases.note(connection, "one", lease, 1, "no broker", pause=600))
    site.transact(lambda connection: stream_leases.release(connection, "one", JOB))

    assert not claim(site, "one")
    assert (state_of(site).state, state_of(site).error) == ("waiting", "no broker")


def test_a_server_without_the_streams_state_only_says_that_it_is_down(site, monkeypatch):
    def restart():
        site.transact(lambda connection: stream_leases.unwant(connection, JOB))
        site.transact(lambda connection: stream_leases.want(connection, JOB, 1, "orders", "sealed"))

    def told():
        StreamKeeper(site).look()
        return [json.loads(text)["headline"][0] for text in site.transact(lambda it: it.scalars(NOTICES).all())]

    assert not claim(site, "one").accepts_lost_state
    site.transact(lambda connection: stream_leases.release(connection, "one", JOB))
    restart()  # nobody has been told yet that this may lose anything
    assert (claim(site, "two", home="another"), told()) == (None, [])

    monkeypatch.setattr(stream_leases, "SECONDS_FOR_ITS_HOME", 0)
    assert told() == told() == ["orders: the stream is down"]
    assert (claim(site, "two", home="another"), state_of(site).state) == (None, "waiting")

    assert (claim(site, "one").accepts_lost_state, state_of(site).error) == (False, None)
    site.transact(lambda connection: stream_leases.release(connection, "one", JOB))
    assert len(told()) == 2
    restart()
    assert claim(site, "two", home="another").accepts_lost_state


def test_a_job_measures_alerts_and_needs_a_deliberate_start_once_its_state_is_lost(tmp_path, webhook):
    (tmp_path / "env.json").write_text(json.dumps({"spark": {"batch.interval": "200ms", "process.interval": "200ms"}}))
    config = {
        "griffin": {"env_streaming": "env.json"},
        "alerts": {"default": [{"type": "webhook", "url": webhook.url}]},
    }
    with closing(MockKafka()) as kafka, start_server(tmp_path, config, workers=1) as dq:
        admin, topic = GriffinClient(dq.admin), kafka.new_topic()
        kafka.send(topic, [{"id": 1}, {"id": 2}])
        keys = {"name": "counted", "measure.type": "griffin", "checks": [{"metric": "n", "fail_when": "actual > 1"}]}
        values = streaming([source("source", kafka.connector(topic))], rule("profiling", "count(*) as n"), **keys)
        job = admin.add_job(admin.save(values)["id"], name="orders", segments=[], **{"job.type": "streaming"})

        def counts():
            return [each["value"]["n"] for each in admin.ask("GET", "/metrics/values", metricName="orders", size=9)]

        wait_for(lambda: webhook.messages)
        assert (webhook.messages[0]["status"], counts()) == ("blocked", [2])

        (process,), (folder,) = streamers(dq), (tmp_path / ".dq" / "streams").glob("orders-*")
        os.kill(process, signal.SIGSTOP)
        shutil.rmtree(folder)
        os.kill(process, signal.SIGKILL)
        wait_for(lambda: webhook.messages[1:])
        assert all(words in str(webhook.messages[1]) for words in ("keeps failing", "state is lost"))
        assert counts() == [2]

        for action in ("stop", "start"):
            admin.ask("PUT", f"/jobs/{job['id']}", action=action)
        wait_for(lambda: counts() == [2, 2])
