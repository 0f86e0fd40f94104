"""librdkafka's mock cluster, which speaks Kafka's protocol over TCP, and the files of a stream that reads it."""

import json
from itertools import count

from confluent_kafka import Producer

FROM_JSON = {"dsl.type": "df-ops", "rule": "from_json"}


class MockKafka:
    """A topic has four partitions, each of which keeps only its last 5 MB."""

    def __init__(self, **settings):
        self._producer = Producer({"test.mock.num.brokers": 1, "log_level": 0, **settings})
        found = self._producer.list_topics(timeout=30)
        (broker,), self.id = found.brokers.values(), found.cluster_id
        self.address, self._numbers = f"{broker.host}:{broker.port}", count(1)

    def close(self):
        self._producer.close()

    def new_topic(self):
        self._producer.list_topics(topic := f"topic-{next(self._numbers)}", timeout=30)
        return topic

    def send(self, topic, messages, partitions=4):
        """Bytes and None go as they are, and anything else as JSON."""
        for number, message in enumerate(messages):
            value = message if isinstance(message, bytes | None) else json.dumps(message).encode()
            self._producer.produce(topic, value, partition=number % partitions)
            if number % 50_000 == 49_999:
                self._producer.flush(60)
        assert self._producer.flush(60) == 0

    def connector(self, topics, pre_proc=(FROM_JSON,), **settings):
        client = {"bootstrap.servers": self.address, "auto.offset.reset": "smallest", **settings}
        return {"type": "kafka", "config": {"kafka.config": client, "topics": topics}, "pre.proc": list(pre_proc)}


def source(name, connector=None, **checkpoint):
    """Its rows are ready at once. A key of `checkpoint` has `_` for each dot."""
    given = {key.replace("_", "."): value for key, value in checkpoint.items()}
    prompt = {"ready.time.interval": "1ms", "ready.time.delay": "0"}
    return {"name": name, "connector": connector, "checkpoint": prompt | given}


def streaming(sources, *rules, **keys):
    work = {"data.sources": sources, "evaluate.rule": {"rules": list(rules)}}
    return {"name": "orders", "process.type": "streaming", **work, **keys}
