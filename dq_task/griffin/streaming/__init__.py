"""Measures Kafka's messages, window by window."""

from collections.abc import Callable
from contextlib import closing

from dq_task.griffin.definition import Definition
from dq_task.griffin.documents import Document
from dq_task.griffin.streaming.pacing import Clock, run_forever, run_until_idle
from dq_task.griffin.venue import Venue


def run_stream(
    definition: Definition,
    venue: Venue,
    say: Callable[[str], None],
    show: Callable[[Document], None],
    until_idle: bool = False,
    clock: Clock | None = None,
    accepts_lost_state: bool = False,
) -> None:
    """Until it is interrupted, or with `until_idle` until all that the topics held is measured.

    `show` gets each document once it is delivered. Raises InputError for a wrong file, and RunError if it gives up.
    """
    from dq_task.griffin.streaming.stream import Stream

    with closing(Stream(definition, venue, say, show, accepts_lost_state)) as stream:
        (run_until_idle if until_idle else run_forever)(stream, clock or Clock())
