"""Runs one small application on a Spark. It writes an error row, and queries the databases that name that cluster."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from dq_application.application import DataQualityApplication, missing_for_spark
from dq_application.errors import UnsupportedError
from dq_application.job.database import Database
from dq_application.job.locations import Location
from dq_application.job.model import FileReader, FileWriter, JdbcReader, Job, Reader, ReportWriter, Transformer, Writer
from dq_application.job.report import Failure, Report
from dq_application.sources.files.stores import trying_to
from dq_task.configuration.config import Config
from dq_task.doctor.datasources import answered, trivial_query
from dq_task.doctor.findings import Finding, State, in_time, tried
from dq_task.doctor.folders import store_at, trial_folder
from dq_task.launchers.cluster import Cluster, ClusterSettings
from dq_task.launchers.launch import launch
from dq_task.launchers.metastore import through_metastore
from dq_task.launchers.sharing import refuse_local_places

_SECONDS_TO_REMOVE = 30
# A job must have a reader, but one that no query names is never opened.
_UNUSED = FileReader("unused", "unused://nowhere/unused")
_ONE_ROW = Transformer("one_row", "SELECT 1 AS one")


@dataclass(frozen=True)
class _Impatient(ClusterSettings):
    """The launcher's own timeout also ends the application, which merely leaving it would not."""

    seconds: float = 0

    def value(self, key: str) -> Any:
        own = super().value(key)
        return min(own or self.seconds, self.seconds) if key == "timeout" else own


def try_own_spark(config: Config, seconds: float, is_needed: bool) -> Finding:
    """The one for checks that name no cluster."""
    own = config.entries.spark
    is_needed = is_needed or bool(own.home or own.master or own.livy)
    finding, _ = try_cluster(config, "", [], seconds)
    if finding.state is State.SKIP and is_needed:
        return Finding(State.FAIL, f"dq.yaml needs it, but {finding.words}")
    if finding.state in (State.SKIP, State.FAIL) and not is_needed:
        state = State.WARN if finding.state is State.FAIL else State.SKIP
        return replace(finding, state=state, words=f"nothing in dq.yaml needs it; {finding.words}")
    return finding


def try_cluster(config: Config, name: str, databases: list[str], seconds: float) -> tuple[Finding, dict[str, Finding]]:
    """Also gives a finding for each of the datasources `databases`."""
    readers: dict[str, Reader] = {}
    found = dict.fromkeys(databases, Finding(State.SKIP, f"not tried, since the cluster {name} ran nothing"))
    try:
        cluster = Cluster.of(ClusterSettings(config, name), None)
        if missing := _missing(cluster):
            return Finding(State.FAIL if name else State.SKIP, missing), found
        for number, datasource in enumerate(databases):
            try:
                readers[datasource] = _reader(config, datasource, f"datasource_{number}", cluster)
            except Exception as error:
                found[datasource] = Finding.of_fault(error)
        folder = trial_folder(config)
        started, written, *answers = _run(_job(readers, folder), cluster, folder, seconds).outputs
    except Exception as error:
        return Finding.of_fault(error), found
    if isinstance(started, Failure):
        return Finding(State.FAIL, started.message), found
    for datasource, answer in zip(readers, answers, strict=True):
        found[datasource] = (
            Finding(State.FAIL, answer.message)
            if isinstance(answer, Failure)
            else _reached(config, datasource, cluster)
        )
    ran = f"ran an application {_way(cluster)}"
    removal = tried(lambda: _remove(folder, cluster), _SECONDS_TO_REMOVE)
    if isinstance(written, Failure):
        return Finding(State.FAIL, f"{ran}, which wrote no error rows: {written.message}"), found
    if removal.state is not State.OK:
        words = f"{ran}, whose file in {folder} is left: {removal.words}"
        return replace(removal, state=State.WARN, words=words), found
    return Finding(State.OK, f"{ran}, which wrote to {config.error_rows}"), found


def _missing(cluster: Cluster) -> str:
    if cluster.in_process:
        return missing_for_spark()
    is_there = cluster.spark_home or cluster.settings.value("livy")
    return "" if is_there else "there is no Spark here: set `home` or SPARK_HOME"


def _reader(config: Config, datasource: str, view: str, cluster: Cluster) -> Reader:
    database = config.datasource(datasource)
    assert isinstance(database, Database)
    if database.other_url:
        raise UnsupportedError(str(database))  # no one query suits every database
    job = through_metastore(Job(view, (JdbcReader(view, database, sql=trivial_query(database)),), (), ()))
    refuse_local_places(job, cluster)
    return job.readers[0]


def _job(readers: Mapping[str, Reader], folder: str) -> Job:
    queries = (ReportWriter(f"SELECT * FROM {reader.output_table}") for reader in readers.values())
    writers: tuple[Writer, ...] = (ReportWriter(_ONE_ROW.sql), FileWriter(folder, _ONE_ROW.output_table), *queries)
    return Job("dq doctor", (_UNUSED, *readers.values()), (_ONE_ROW,), writers)


def _run(job: Job, cluster: Cluster, folder: str, seconds: float) -> Report:
    settings = cluster.settings
    if cluster.in_process:
        job = replace(job, settings=settings.storage() | cluster.options.conf | cluster.job_settings)
        return in_time(DataQualityApplication(job, "spark", settings.places("jars")).run, seconds)
    cluster = replace(cluster, settings=_Impatient(settings.config, settings.name, seconds))
    return launch(replace(job, settings=cluster.job_settings), cluster, folder, reason="", explain=False)


def _reached(config: Config, datasource: str, cluster: Cluster) -> Finding:
    database = config.datasource(datasource)
    assert isinstance(database, Database)
    words = (
        f"the metastore has the database {database.name or 'default'}"
        if database.kind == "hive"
        else answered(database)
    )
    return Finding(State.OK, f"on {cluster.label}, {words}")


def _remove(folder: str, cluster: Cluster) -> Finding:
    with trying_to("remove", folder):
        store_at(folder, cluster.settings).remove(Location.of(folder).url)
    return Finding(State.OK, "")


def _way(cluster: Cluster) -> str:
    if cluster.in_process:
        return "in dq's own process"
    return "through Livy" if cluster.settings.value("livy") else f"through {cluster.spark_home}/bin/spark-submit"
