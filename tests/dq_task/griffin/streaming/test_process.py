"""Real `dq griffin` processes, which are killed."""

import json
import signal
import subprocess
from contextlib import contextmanager

from tests.support.griffin import rule
from tests.support.kafka import source, streaming
from tests.support.project import DQ

COMMAND = [DQ, "griffin", "env.json", "measure.json", "--format", "json"]


@contextmanager
def running(folder):
    with subprocess.Popen(COMMAND, cwd=folder, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            yield process
        finally:
            process.kill()


def test_no_message_is_lost_or_counted_twice_however_it_ends(griffin, kafka):
    src, tgt = kafka.new_topic(), kafka.new_topic()
    sources = [
        source("src", kafka.connector(src), time_range=["-1h", "0"], updatable=True),
        source("tgt", kafka.connector(tgt), time_range=["-1h", "0"]),
    ]
    measure = streaming(sources, rule("accuracy", "src.id = tgt.id"), sinks=["files"])
    griffin.env["spark"] = {"batch.interval": "50ms", "process.interval": "100ms", "init.clear": True}
    assert griffin.dq_griffin(measure, "--until-idle").returncode == 0
    sent = 0

    def send():
        nonlocal sent
        kafka.send(src, ({"id": number} for number in range(sent, sent + 500)))
        kafka.send(tgt, ({"id": number} for number in range(sent - 100, sent + 400)))
        sent += 500

    for ending in (signal.SIGKILL, signal.SIGKILL, signal.SIGTERM):
        send()
        with running(griffin.folder) as process:
            assert process.stdout.readline()  # a document is delivered, and its window about to be committed
            if ending == signal.SIGTERM:
                second = griffin.dq_griffin(measure)
                assert (second.returncode, "is already running" in second.stderr) == (1, True)
            if sent > 500:
                send()
            process.send_signal(ending)
            assert process.wait(60) == (143 if ending == signal.SIGTERM else -signal.SIGKILL)

    last = griffin.dq_griffin(measure, "--until-idle")
    assert last.returncode == 0, last.stderr
    values = [json.loads(file.read_text())["value"] for file in griffin.records_folder.glob("orders/*/_METRICS")]
    assert (sum(value["total"] for value in values), sum(value["miss"] for value in values)) == (sent, 100)
    assert not list(griffin.folder.rglob("*-scratch"))
