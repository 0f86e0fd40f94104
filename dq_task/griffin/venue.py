"""Where a definition's jobs run, and leave their files."""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from dq_application.errors import ApplicationError
from dq_application.job.locations import Location
from dq_application.job.model import Job
from dq_application.sources.files.stores import store_for
from dq_task.configuration.config import Config
from dq_task.griffin.env import Env
from dq_task.launchers.cluster import ClusterSettings
from dq_task.launchers.routing import Route
from dq_task.spark_options import SparkOptions


@dataclass(frozen=True)
class Venue:
    config: Config
    env: Env
    engine: str = "auto"
    progress: Callable[[str], None] | None = None
    id: str = field(default_factory=lambda: os.urandom(8).hex())
    """Of the run. Documents give it as `applicationId`."""
    sampled_rows: int = 0
    """How many rows of each record set to keep though nothing else wants records."""

    @cached_property
    def folder(self) -> str:
        """Under `error_rows`, since a cluster can reach that."""
        self.config.make_home(self.config.error_rows)
        return f"{self.config.error_rows}/{datetime.now(self.config.timezone):%Y-%m-%d}/{self.id}"

    @property
    def scratch(self) -> str:
        return f"{self.folder}-scratch"

    @cached_property
    def spark_options(self) -> SparkOptions:
        """The `local[*]` of most env files says no more than our own default."""
        conf = {
            key: str(value).lower() if isinstance(value, bool) else value
            for key, value in self.env.spark.config.items()
        }
        options = SparkOptions.of({}, conf)
        return options.without("master") if options.flags.get("master", "").startswith("local") else options

    @cached_property
    def storage(self) -> dict[str, str]:
        """The settings that lead to HDFS and S3. dq.yaml's win."""
        own = {key: value for key, value in self.spark_options.conf.items() if key.startswith("spark.hadoop.")}
        return own | ClusterSettings(self.config).storage()

    def route(self, job: Job, datasources: Collection[str]) -> Route:
        folder = f"{self.scratch}-{os.urandom(3).hex()}"  # it names the batch, and Livy takes no name twice
        return Route(job, self.config, folder, list(datasources), lambda: self.spark_options, self.progress)

    def clear_scratch(self) -> None:
        if "folder" in vars(self):
            with suppress(OSError, ApplicationError):
                store_for(self.scratch, self.storage).remove(Location.of(self.scratch).url)
