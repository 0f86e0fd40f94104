"""Sends a job to Spark in another process, and brings its report back. The job's secrets travel in a private file."""

import json
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from dq_application.errors import UnavailableError
from dq_application.job.database import Database
from dq_application.job.document import job_document
from dq_application.job.model import JdbcReader, Job
from dq_application.job.report import Failure, Report
from dq_application.job.report_file import parse_report
from dq_application.sources.files.scratch_folders import scratch_folder
from dq_task.errors import InputError
from dq_task.launchers.cluster import Cluster
from dq_task.launchers.sharing import Folder, refuse_if_local, refuse_local_places
from dq_task.launchers.spark_app import spark_app
from dq_task.launchers.spark_submit import submit
from dq_task.launchers.watching import OnBatch, Watch
from dq_task.spark_options import SparkOptions

if TYPE_CHECKING:
    from dq_task.configuration.shape import LivyEntry

_REPORT = "report.json"


def launch(
    job: Job, cluster: Cluster, folder: str, reason: str, explain: bool, on_batch: OnBatch | None = None
) -> Report:
    """`folder` is the attempt's own, under `error_rows`."""
    refuse_local_places(job, cluster)
    if cluster.has_remote_driver:
        refuse_if_local(folder, "error_rows", cluster)
    try:
        with ExitStack() as cleanup:
            return replace(_Launch(job, cluster, folder, cleanup, on_batch).report(explain), reason=reason)
    except (UnavailableError, OSError) as error:
        return Report("spark", reason, (Failure(_redacted(str(error), job, cluster)),) * len(job.writers), ())


class _Launch:
    def __init__(self, job: Job, cluster: Cluster, folder: str, cleanup: ExitStack, on_batch: OnBatch | None) -> None:
        self._job, self._cluster, self._folder, self._cleanup = job, cluster, folder, cleanup
        self._name = f"dq-{folder.rpartition('/')[2]}"
        self._scratch = cleanup.enter_context(scratch_folder())
        self._watch = Watch(cluster.label, cluster.settings.value("timeout"), on_batch)

    def report(self, explain: bool) -> Report:
        shared = self._shared(f"{self._folder}-report") if self._cluster.has_remote_driver else None
        local = self._scratch / _REPORT
        arguments = ["--report", shared.url(_REPORT) if shared else str(local), *["--explain"] * explain]
        livy = self._cluster.settings.livy()
        ending = self._through_livy(livy, arguments) if livy else self._through_spark_submit(arguments)
        text = shared.read(_REPORT) if shared else local.read_text(encoding="utf-8") if local.exists() else None
        try:
            return parse_report(text or "")
        except json.JSONDecodeError:
            raise self._watch.failure(ending) from None

    def _through_spark_submit(self, arguments: list[str]) -> str:
        if not self._cluster.spark_home:
            raise UnavailableError("there is no Spark here: set SPARK_HOME, or pip install 'dq-task[spark]'")
        if self._cluster.has_remote_driver and self._cluster.options.flags.get("master", "yarn") != "yarn":
            raise InputError(f"{self._cluster.label}: the deploy mode cluster needs the master yarn; use client")
        file = self._scratch / f"{self._name}.json"
        file.touch(mode=0o600)
        file.write_bytes(self._document())
        return submit(self._cluster, self._app(), file, arguments, self._watch)

    def _through_livy(self, entry: LivyEntry, arguments: list[str]) -> str:
        from dq_task.launchers.livy import Livy, batch_request

        place = f"{entry.staging.rstrip('/')}/{self._name}" if entry.staging else f"{self._folder}-launch"
        refuse_if_local(place, "livy.staging", self._cluster)
        staging, has_secrets = self._shared(place), any(_secrets(self._job, self._cluster))
        if has_secrets and not staging.has_permissions and not entry.staging:
            raise InputError("the job holds passwords, which must not lie among the error rows: set livy.staging")
        options = SparkOptions.of({"jars": ",".join(self._cluster.settings.places("jars"))}, {}) | self._cluster.options
        request = batch_request(options, self._name, staging.url("dq.py"), [staging.url("job.json"), *arguments])
        staging.make(private=has_secrets)
        staging.write("dq.py", self._app().read_bytes())
        staging.write("job.json", self._document())
        return Livy(entry).run(request, self._watch)

    def _shared(self, location: str) -> Folder:
        folder = Folder.at(location, self._cluster)

        def remove() -> None:
            with suppress(Exception):  # the cluster's user may own it
                folder.remove()

        self._cleanup.callback(remove)
        return folder

    def _document(self) -> bytes:
        return json.dumps(job_document(self._job, with_secrets=True)).encode()

    def _app(self) -> Path:
        try:
            return spark_app()
        except OSError:  # a scheduler's tenant may have no home
            return spark_app(self._scratch)


def _secrets(job: Job, cluster: Cluster) -> list[str]:
    databases = [reader.database for reader in job.readers if isinstance(reader, JdbcReader)]
    parameters = [value for each in databases for _, value in each.parameters if each.redact(value) != value]
    return [*(each.password for each in databases), *parameters, *cluster.hidden_conf.values()]


def _redacted(message: str, job: Job, cluster: Cluster) -> str:
    for secret in filter(None, _secrets(job, cluster)):
        message = Database("", "", password=secret).redact(message)
    return message
