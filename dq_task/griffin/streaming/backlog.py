"""Decides how far each micro-batch reads. A large backlog is spread over several, with all partitions in step."""

import logging
from collections.abc import Collection, Mapping, Sequence

from dq_task.griffin.streaming.layout import Feed
from dq_task.griffin.streaming.state import Backlog, State

logger = logging.getLogger("dq_task")

MOST_IN_A_MICRO_BATCH = 250_000
"""Messages of one connector."""


def note_cluster(state: State, feed: Feed, cluster: str) -> None:
    """On another cluster, our offsets would skip messages that we have never seen."""
    if cluster and state.clusters.setdefault(feed.key, cluster) != cluster:
        logger.warning(
            f"the source {feed.source.name} now reads another Kafka cluster, so it starts where auto.offset.reset says"
        )
        state.clusters[feed.key], state.offsets[feed.key], state.backlog = cluster, {}, None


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
        elif offsets[partition] > held.stop and held.start:
            # A new topic would start at 0. This is the old one, whose rest we have counted already.
            logger.warning(f"Kafka has lost the end of {partition}, so it is read on from where it ends now")
            offsets[partition], state.backlog = held.stop, None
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


def skip_empty_steps(backlog: Backlog, state: State, feeds: Sequence[Feed]) -> None:
    """A compacted topic may have billions of offsets for a few messages."""

    def has_unread(feed: Feed) -> bool:
        offsets = state.offsets[feed.key]
        return any(offsets[partition] < end for partition, end in next_ends(backlog, feed, offsets).items())

    while backlog.done + 1 < backlog.steps and not any(map(has_unread, feeds)):
        backlog.done += 1


def next_ends(backlog: Backlog, feed: Feed, partitions: Collection[str]) -> dict[str, int]:
    """A reference is half a step ahead, and is kept a step longer, so a row finds its match across a cut."""
    halves = min(2 * backlog.steps, 2 * (backlog.done + 1) + feed.source.is_reference)
    return {
        partition: start + (end - start) * halves // (2 * backlog.steps)
        for partition, (start, end) in backlog.extents.get(feed.key, {}).items()
        if partition in partitions
    }
