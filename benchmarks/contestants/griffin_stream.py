"""Streaming accuracy over a backlog in librdkafka's mock cluster, and a loop that only consumes and parses it."""

import json
import math
import shutil
import sys
from contextlib import closing
from functools import cache
from pathlib import Path

from benchmarks.timing import Answer
from tests.support.griffin import rule
from tests.support.project import DQ

MESSAGES = 1_000_000
MOST_IN_A_TOPIC = 500_000  # compressed, they fit into what the mock keeps


@cache
def filled_topics(workbench):
    """The cluster, each side's topics, and how many messages the source has. The target lacks one in a thousand."""
    from tests.support.kafka import MockKafka

    kafka = workbench.stack.enter_context(closing(MockKafka(**{"compression.type": "zstd", "linger.ms": 100})))
    size = round(MESSAGES * workbench.scale)
    count, sides = math.ceil(size / MOST_IN_A_TOPIC), {"src": [], "tgt": []}
    for side, topics in sides.items():
        for first in range(count):
            topics.append(kafka.new_topic())
            numbers = (number for number in range(first, size, count) if side == "src" or number % 1000)
            kafka.send(topics[-1], ({"id": n, "name": f"user{n % 9973}", "amount": n % 500} for n in numbers))
    return kafka, {side: ",".join(topics) for side, topics in sides.items()}, size


class DqStream:
    name = "dq"

    def __init__(self, workbench):
        from tests.support.kafka import source, streaming

        self.folder, self.environment = workbench.new_folder(), {}
        kafka, sides, self._size = filled_topics(workbench)
        sources = [
            source(side, kafka.connector(topics), time_range=["-2m", "0"], updatable=side == "src")
            for side, topics in sides.items()
        ]
        accuracy = rule("accuracy", "src.id = tgt.id and src.name = tgt.name and src.amount = tgt.amount")
        sinks = [{"type": "hdfs", "config": {"path": str(self.folder / "sink")}}]
        env = {"spark": {"batch.interval": "2s", "process.interval": "10s"}, "sinks": sinks}
        (self.folder / "env.json").write_text(json.dumps(env))
        (self.folder / "measure.json").write_text(json.dumps(streaming(sources, accuracy, sinks=["hdfs"])))

    def command(self):
        shutil.rmtree(self.folder / ".dq" / "streams", ignore_errors=True)
        return [DQ, "griffin", "env.json", "measure.json", "--until-idle", "--accept-lost-state", "--format", "json"]

    def answer(self, done):
        latest = {each["tmst"]: each["value"] for each in map(json.loads, done.stdout.splitlines())}
        total, miss = (sum(value[key] for value in latest.values()) for key in ("total", "miss"))
        if done.returncode or total != self._size:
            raise RuntimeError(f"dq measured {total:,} of {self._size:,} messages:\n{done.stderr}")
        return Answer([total, miss])


class BareLoop:
    name = "a loop that consumes and parses"

    def __init__(self, workbench):
        self.folder, self.environment = workbench.new_folder(), {}
        self._kafka, self._sides, _ = filled_topics(workbench)

    def command(self):
        script = Path(__file__).with_name("bare_loop_script.py")
        return [sys.executable, "-P", str(script), self._kafka.address, *self._sides.values()]

    def answer(self, done):
        """It compares nothing, so its misses are the difference of the two counts."""
        if done.returncode:
            raise RuntimeError(f"the loop failed:\n{done.stderr}")
        source, target = map(int, done.stdout.split())
        return Answer([source, source - target])
