"""Ends an application on YARN, where a driver outlives spark-submit."""

import os
import shutil
import subprocess
from pathlib import Path

from dq_task.launchers.cluster import Cluster
from dq_task.launchers.watching import Watch

_SECONDS = 30


def kill_application(cluster: Cluster, watch: Watch, environment: dict[str, str], private_folder: Path) -> None:
    flags, commands = cluster.options.flags, [[*_yarn(cluster), "application", "-kill", watch.application_id]]
    if "keytab" in flags and "principal" in flags:  # only spark-submit has logged in with it so far
        environment = environment | {"KRB5CCNAME": f"FILE:{private_folder}/ticket"}
        commands.insert(0, ["kinit", "-kt", flags["keytab"], flags["principal"]])
    try:
        for command in commands:
            # In a session of its own it finishes even if a scheduler kills us first.
            subprocess.run(
                command, env=environment, input=b"", capture_output=True, start_new_session=True, timeout=_SECONDS
            ).check_returncode()
    except OSError, subprocess.SubprocessError:
        watch.warn_unstopped(watch.application_id)


def _yarn(cluster: Cluster) -> list[str]:
    """JavaScript has a yarn too, so only one that stands beside Hadoop's own command counts."""
    home = os.environ.get("HADOOP_HOME")
    folders = [*([str(Path(home, "bin"))] if home else []), *os.get_exec_path()]
    hadoop = os.pathsep.join(folder for folder in folders if Path(folder, "hadoop").exists())
    if program := hadoop and shutil.which("yarn", path=hadoop):
        return [program]
    return [str(Path(cluster.spark_home, "bin", "spark-class")), "org.apache.hadoop.yarn.client.cli.ApplicationCLI"]
