"""Consumes and parses all messages of each list of topics, and prints their number."""

import json
import sys

from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

address, *sides = sys.argv[1:]
# With the client's own waits, the loop would mostly sleep.
eager = {"fetch.wait.max.ms": 10, "fetch.queue.backoff.ms": 5}
for topics in sides:
    consumer = Consumer({"bootstrap.servers": address, "group.id": "loop", "enable.auto.commit": False, **eager})
    partitions = [
        TopicPartition(topic, number, OFFSET_BEGINNING)
        for topic in topics.split(",")
        for number in consumer.list_topics(topic).topics[topic].partitions
    ]
    size = left = sum(len(range(*consumer.get_watermark_offsets(partition))) for partition in partitions)
    consumer.assign(partitions)
    while left:
        messages = consumer.consume(min(left, 10_000), 1)
        for message in messages:
            json.loads(message.value())
        left -= len(messages)
    consumer.close()
    print(size)
