"""Measures Kafka's messages, window by window."""

from collections.abc import Callable

from dq_task.griffin.definition import Definition
from dq_task.griffin.documents import Document
from dq_task.griffin.venue import Venue


def run_stream(
    definition: Definition, venue: Venue, say: Callable[[str], None], show: Callable[[Document], None]
) -> None:
    """Until it is interrupted. `show` gets each document once it is delivered."""
    raise NotImplementedError
