"""What one of Griffin's jobs asks to have run."""

from typing import Any

from dq_task.server.values import Form

GRIFFIN_SLOT = "/griffin"
"""Among a run's needs, beside the names of its datasources."""


class GriffinCall(Form):
    definition: dict[str, Any]
    """Finished: it has the job's name and its `timestamp`, and no `#pattern#` is left."""
    author_id: int | None = None
    """Who last saved the measure. The run needs that user's rights too."""

    @property
    def name(self) -> str:
        return str(self.definition.get("name", "measure"))

    def __repr_args__(self) -> list[tuple[str, Any]]:
        return []  # an admin's connector may hold a password
