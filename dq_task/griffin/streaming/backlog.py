"""Decides how far each micro-batch reads. A large backlog is spread over several, with all partitions in step."""

import logging
from collections.abc import Mapping

from dq_task.griffin.streaming.layout import Feed
from dq_task.griffin.streaming.state import Backlog, State

logger = logging.getLogger("dq_task")

MOST_IN_A_MICRO_BATCH = 250_000
"""Messages of one connector."""


def note_partitions(state: State, feed: Feed, extents: Mapping[str, range]) -> None:
    """Gives each a place to read from, and tells of messages that are gone."""
    offsets = state.offsets.setdefault(feed.key, {})
    known_topics = {partition.rpartition(":")[0] for partition in offsets}
    for partition, held in extents.items():
        if partition not in offsets:
            is_added = partition.rpartition(":")[0] in known_topics
            offsets[partition] = held.start if is_added or feed.settings.from_the_start else held.stop
        elif offsets[partition] < held.start:
            lost = held.start - offsets[partition]
            logger.warning(f"Kafka dropped up to {lost:,} messages of {partition} before they were read")
            offsets[partition] = held.start
        elif offsets[partition] > held.stop:
            logger.warning(f"{partition} ends before where we had read to, so it is read again as a new one")
            offsets[partition], state.backlog = held.start, None


def plan_backlog(state: State, extents: Mapping[str, Mapping[str, range]]) -> Backlog:
    unread = {
        key: {partition: (state.offsets[key][partition], held.stop) for partition, held in partitions.items()}
        for key, partitions in extents.items()
    }
    most = max(sum(end - start for start, end in partitions.values()) for partitions in unread.values())
    return Backlog(extents=unread, steps=max(1, -(-most // MOST_IN_A_MICRO_BATCH)))


def next_ends(backlog: Backlog, feed: Feed, extents: Mapping[str, range]) -> dict[str, int]:
    """A reference is half a step ahead, and is kept a step longer, so a row finds its match across a cut."""
    halves = min(2 * backlog.steps, 2 * (backlog.done + 1) + feed.source.is_reference)
    return {
        partition: start + (end - start) * halves // (2 * backlog.steps)
        for partition, (start, end) in backlog.extents.get(feed.key, {}).items()
        if partition in extents
    }
