"""The env file: Spark's settings, and the sinks that a definition may choose from."""

from typing import Any

from pydantic import Field

from dq_task.errors import Place
from dq_task.griffin.parts import Milliseconds, Part, Word


class SparkPart(Part):
    config: dict[str, str | bool] = {}
    batch_interval: Milliseconds | None = None
    process_interval: Milliseconds | None = None
    init_clear: bool = False


class SinkPart(Part):
    type: Word
    name: str = ""
    config: dict[str, Any] = {}


class Env(Part):
    label: str = Field(default="env", alias="dq.label")
    """What complaints call the file."""
    spark: SparkPart
    sinks: list[SinkPart] = []

    @property
    def place(self) -> Place:
        return Place(self.label)

    @property
    def names_its_sinks(self) -> bool:
        """As it must from Griffin 0.6 on."""
        return any(sink.name for sink in self.sinks)
