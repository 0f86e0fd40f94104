"""dq.yaml's `griffin`: what Griffin's files take for granted."""

from typing import Annotated, Literal

from pydantic import Field

from dq_task.configuration.entry import Entry


class GriffinEntry(Entry):
    hive: str = ""
    """The datasource behind `hive` connectors. By default they read Spark's metastore."""
    classes: dict[str, str] = {}
    functions: dict[str, str] = {}
    env_batch: str = ""
    env_streaming: str = ""
    """The files that the server's jobs run with."""
    engine: Literal["auto", "embedded", "spark"] = "auto"
    """Of the server's batch jobs."""
    runs_at_once: Annotated[int, Field(ge=1, le=1000)] = 20
