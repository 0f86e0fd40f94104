"""Decides which cluster a job belongs to, and hands it to the application or to a launcher."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from dq_application.application import DataQualityApplication, missing_for_spark
from dq_application.job.database import Database
from dq_application.job.locations import Location
from dq_application.job.model import FileReader, FileWriter, JdbcReader, Job
from dq_application.job.report import Report
from dq_task.errors import InputError
from dq_task.launchers.cluster import Cluster, ClusterSettings
from dq_task.spark_options import SparkOptions

if TYPE_CHECKING:
    from dq_task.configuration.config import Config
    from dq_task.launchers.watching import OnBatch

_NOT_FROM_HIVESERVER2 = "Spark reads Hive only through the metastore of one `cluster`, which each datasource must name"


@dataclass(frozen=True)
class Route:
    """Spark's settings are read only once the job turns out to need Spark."""

    job: Job
    config: Config
    folder: str
    """The attempt's own, under `error_rows`."""
    datasources: Sequence[str]
    """Those that it reads."""
    spark_options: Callable[[], SparkOptions] | None = None
    """What the input itself asks for."""
    progress: Callable[[str], None] | None = None
    on_batch: OnBatch | None = None
    """Hears of each change in its batch on Livy."""

    def printable_job(self) -> Job:
        return _with_settings(self._spark_job, self._settings.printable_conf())

    def report(self, engine: str, explain: bool = False) -> Report:
        if engine == "auto" and self._cluster_owner:
            reason = f"the datasource {self._cluster_owner} names the cluster {self._settings.name}"
            return self.launch(reason, explain)
        job = _with_settings(self.job, self.storage())
        application = DataQualityApplication(job, engine, deliver_tables=True, progress=self.progress, launcher=self)
        return application.explain() if explain else application.run()

    def storage(self) -> dict[str, str]:
        """The settings that lead to HDFS and S3, if the job has a path there."""
        parts = (part for part in (*self.job.readers, *self.job.writers) if isinstance(part, FileReader | FileWriter))
        if not any("://" in part.path for part in parts):
            return {}
        storage = self._settings.storage()
        for name in self.datasources:
            place, cluster = self.config.datasource(name), self.config.entries.datasources[name].cluster
            # Without a port, the settings say which file system a URL means.
            is_relative = isinstance(place, Location) and ":" not in place.authority
            if is_relative and ClusterSettings(self.config, cluster).storage() != storage:
                raise InputError(
                    f"{self.job.name}: the datasource {name} has other Hadoop settings than this run's cluster. "
                    "Give its path a host and a port, or check it from another file"
                )
        return storage

    def deciding_datasources(self) -> list[str]:
        """Those that have a say in where the job runs."""
        entries, place = self.config.entries.datasources, self.config.datasource
        return [name for name in self.datasources if entries[name].cluster or _is_hive(place(name))]

    def missing(self) -> str:
        if self._reads_hiveserver2:
            return _NOT_FROM_HIVESERVER2
        return missing_for_spark() if self._cluster.in_process else ""

    def launch(self, reason: str, explain: bool) -> Report:
        if self._reads_hiveserver2:
            raise InputError(f"{self.job.name}: {_NOT_FROM_HIVESERVER2}; the embedded engine uses HiveServer2")
        cluster = self._cluster
        if cluster.in_process:
            job = _with_settings(self._spark_job, self.storage() | cluster.options.conf | cluster.job_settings)
            application = DataQualityApplication(job, "spark", cluster.settings.places("jars"), True, self.progress)
            return replace(application.explain() if explain else application.run(), reason=reason)
        from dq_task.launchers.launch import launch

        if self.progress:
            self.progress(f"waiting for {cluster.label}")
        job = _with_settings(self._spark_job, cluster.job_settings)
        return launch(job, cluster, self.folder, reason, explain, self.on_batch)

    @cached_property
    def _cluster_owner(self) -> str:
        """The datasource whose cluster runs the job. Hive tables that are not all on one cluster need HiveServer2."""
        entries, names = self.config.entries.datasources, self.datasources
        if not any(entries[name].cluster for name in names):
            return ""
        hives = [name for name in names if _is_hive(self.config.datasource(name))]
        if len({entries[name].cluster for name in hives}) > 1:
            return ""
        return next((name for name in hives or names if entries[name].cluster), "")

    @cached_property
    def _settings(self) -> ClusterSettings:
        owner = self._cluster_owner
        return ClusterSettings(self.config, self.config.entries.datasources[owner].cluster if owner else "")

    @cached_property
    def _cluster(self) -> Cluster:
        form, owner = self.spark_options and self.spark_options(), self._cluster_owner
        queue = self.config.entries.datasources[owner].queue if owner else ""
        return Cluster.of(self._settings, form, self.config.text(f"datasources.{owner}.queue", queue))

    @cached_property
    def _spark_job(self) -> Job:
        if not self._cluster_owner:
            return self.job
        from dq_task.launchers.metastore import through_metastore

        return through_metastore(self.job)

    @property
    def _reads_hiveserver2(self) -> bool:
        return any(isinstance(reader, JdbcReader) and _is_hive(reader.database) for reader in self._spark_job.readers)


def _is_hive(place: object) -> bool:
    return isinstance(place, Database) and place.kind == "hive"


def _with_settings(job: Job, settings: dict[str, str]) -> Job:
    return replace(job, settings=settings | job.settings)
