"""One module for each type of connector. Each gives the view of its rows."""

from collections.abc import Callable

from dq_task.griffin.definition import Definition
from dq_task.griffin.draft import Draft


def attach_sources(draft: Draft, definition: Definition) -> Callable[[], None]:
    """Gives each source its name in `draft`, after pre.proc and with `__tmst`. Call the result after a success."""
    raise NotImplementedError
