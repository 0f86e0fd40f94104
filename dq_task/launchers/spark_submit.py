"""Runs an application through spark-submit, and ends it when the run ends."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import wait
from contextlib import suppress
from pathlib import Path

from dq_application.application import local_java_settings
from dq_application.errors import UnavailableError
from dq_task.background import in_background
from dq_task.launchers.cluster import Cluster, pyspark_home
from dq_task.launchers.installation import spark_defaults
from dq_task.launchers.watching import Watch
from dq_task.launchers.yarn import kill_application
from dq_task.spark_options import SparkOptions

_POLL_SECONDS = 0.05
_SECONDS_TO_STOP = 2


def submit(cluster: Cluster, app: Path, job_file: Path, arguments: Sequence[str], watch: Watch) -> str:
    """Says how it ended."""
    # YARN keeps the job in the application's private staging folder, and links it into the driver's.
    options, job = submit_options(cluster, files=job_file.as_uri() * cluster.has_remote_driver), str(job_file)
    if cluster.has_remote_driver:
        options |= SparkOptions({}, {"spark.yarn.submit.waitAppCompletion": "true"})
        job = job_file.name
    command = [str(Path(cluster.spark_home, "bin", "spark-submit")), *options.arguments(), str(app), job, *arguments]
    environment = _environment(cluster)
    try:
        process = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            start_new_session=True,  # so that one signal ends its children too
        )
    except OSError as error:
        raise UnavailableError(f"cannot run {command[0]}: {error.strerror}") from None
    reading = in_background(lambda: _read(process.stdout or (), watch))
    try:
        while True:
            with suppress(subprocess.TimeoutExpired):
                status = process.wait(_POLL_SECONDS)
                break
            watch.check_time()
    finally:
        is_unfinished = process.returncode != 0
        job_file.unlink()
        _end(process)
        wait([reading], timeout=1)
        if is_unfinished and watch.application_id.startswith("application_"):
            kill_application(cluster, watch, environment, job_file.parent)
    return f"spark-submit ended with status {status}"


def submit_options(cluster: Cluster, files: str) -> SparkOptions:
    places = cluster.settings.places("jars")
    jars = [jar for place in places for jar in sorted(map(str, Path(place).glob("*.jar"))) or [place]]
    # Said outright, since spark-defaults.conf could otherwise move the driver away from its files.
    flags = {"jars": ",".join(jars), "files": files, "deploy-mode": "" if cluster.is_local else "client"}
    is_own = cluster.is_local and cluster.spark_home == pyspark_home()
    settings = local_java_settings() if is_own and "driver-java-options" not in cluster.options.flags else {}
    # Each of these flags would cancel the setting of its name.
    configured = spark_defaults(cluster.options, cluster.spark_home) | cluster.options.conf
    lists = {flag: configured.get(f"spark.{flag}", "") for flag in ("jars", "files") if flags[flag]}
    return SparkOptions.of(lists, {}) | SparkOptions.of(flags, settings) | cluster.options


def _environment(cluster: Cluster) -> dict[str, str]:
    environment = os.environ | {"SPARK_HOME": cluster.spark_home}
    if folder := cluster.settings.path("hadoop_conf_dir"):
        environment |= {"HADOOP_CONF_DIR": folder, "YARN_CONF_DIR": folder}
    if cluster.spark_home == pyspark_home() and not cluster.has_remote_driver:
        environment.setdefault("PYSPARK_DRIVER_PYTHON", sys.executable)
    return environment


def _read(lines: Iterable[str], watch: Watch) -> None:
    for line in lines:
        watch.read(line)


def _end(process: subprocess.Popen[str]) -> None:
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, number)
            process.wait(_SECONDS_TO_STOP)
