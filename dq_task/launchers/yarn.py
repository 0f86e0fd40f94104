"""Ends an application on YARN, where a driver outlives spark-submit."""

import os
import shutil
import subprocess
from pathlib import Path

from dq_task.launchers.cluster import Cluster
from dq_task.launchers.watching import Watch

_SECONDS = 30
_YARN_CLASS = "org.apache.hadoop.yarn.client.cli.ApplicationCLI"


def kill_application(cluster: Cluster, watch: Watch, environment: dict[str, str], private_folder: Path) -> None:
    keytab, principal = _login(cluster, "keytab"), _login(cluster, "principal")
    commands = [[*_application_command(cluster), "-kill", watch.application_id]]
    if keytab and principal:  # only spark-submit has logged in with it so far
        environment = environment | {"KRB5CCNAME": f"FILE:{private_folder}/ticket"}
        commands.insert(0, ["kinit", "-kt", keytab, principal])
    try:
        for command in commands:
            # In a session of its own it finishes even if a scheduler kills us first.
            subprocess.run(
                command, env=environment, input=b"", capture_output=True, start_new_session=True, timeout=_SECONDS
            ).check_returncode()
    except OSError, subprocess.SubprocessError:
        watch.warn_unstopped(watch.application_id)


def _login(cluster: Cluster, part: str) -> str | None:
    flags, conf = cluster.options.flags, cluster.options.conf
    return flags.get(part) or conf.get(f"spark.kerberos.{part}") or conf.get(f"spark.yarn.{part}")


def _application_command(cluster: Cluster) -> list[str]:
    """Spark's settings may name another resource manager than Hadoop's files do. Hadoop 2's yarn takes no -D."""
    settings = [
        word
        for key, value in cluster.options.conf.items()
        if key.startswith("spark.hadoop.yarn.resourcemanager.")
        for word in ("-D", f"{key.removeprefix('spark.hadoop.')}={value}")
    ]
    if not settings and (program := _yarn()):
        return [program, "application"]
    return [str(Path(cluster.spark_home, "bin", "spark-class")), _YARN_CLASS, "application", *settings]


def _yarn() -> str | None:
    """JavaScript has a yarn too, so only one that stands beside Hadoop's own command counts."""
    home = os.environ.get("HADOOP_HOME")
    folders = [*([str(Path(home, "bin"))] if home else []), *os.get_exec_path()]
    hadoop = os.pathsep.join(folder for folder in folders if Path(folder, "hadoop").exists())
    return shutil.which("yarn", path=hadoop) if hadoop else None
