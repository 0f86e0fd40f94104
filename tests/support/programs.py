"""Find the programs that tests and benchmarks start, or say how to install them."""

import importlib.util
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

JAVA_LIBRARIES = Path("/usr/share/java")
CONDA_PROGRAMS = Path(os.environ.get("DQ_TEST_PROGRAMS") or Path.home() / ".cache/dq-test-programs")
SPARK_3 = "3.5.10"
JDBC_DRIVERS = {
    "mariadb-java-client.jar": "libmariadb-java",
    "postgresql.jar": "libpostgresql-jdbc-java",
    "sqlite-jdbc.jar": "libxerial-sqlite-jdbc-java",
}


class MissingProgramError(Exception):
    def __init__(self, program, package="", advice=""):
        advice = advice or f"on Debian or Ubuntu: sudo apt-get install {package}"
        super().__init__(f"{program} is not installed; {advice}")


@contextmanager
def skip_if_missing():
    try:
        yield
    except MissingProgramError as error:
        pytest.skip(str(error))


def find_program(name, package):
    # Debian keeps its database servers off a plain user's PATH.
    postgres = sorted(Path("/usr/lib/postgresql").glob("*/bin"), key=lambda path: -float(path.parent.name))
    folders = [*map(str, postgres), *os.get_exec_path(), "/usr/sbin"]
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return found
    raise MissingProgramError(name, package)


def conda_program(package):
    """The prefix that holds a conda-forge package, such as `trino-server=434`, which is installed on first use."""
    prefix = CONDA_PROGRAMS / package.replace("=", "-")
    if not any(prefix.glob(f"conda-meta/{package.partition('=')[0]}-*.json")):
        if not shutil.which("micromamba"):
            raise MissingProgramError(package, advice="put micromamba on the PATH, and the tests will fetch it")
        subprocess.run(["micromamba", "create", "-qy", "-p", prefix, "-c", "conda-forge", package], check=True)
    return prefix


def python_program(requirement, python=sys.executable):
    """The venv that holds a program from PyPI, such as `apache-airflow==3.4.1`, which is installed on first use."""
    prefix = CONDA_PROGRAMS / requirement.replace("==", "-")
    if not (prefix / "installed").exists():
        subprocess.run([python, "-m", "venv", "--clear", prefix], check=True)
        subprocess.run([prefix / "bin/pip", "install", "--quiet", requirement], check=True)
        (prefix / "installed").touch()
    return prefix


def find_spark():
    """The folder of the installed PySpark, once Java is known to be there too."""
    if not os.environ.get("JAVA_HOME"):
        find_program("java", "default-jre-headless")
    return Path(importlib.util.find_spec("pyspark").origin).parent


def find_spark_3():
    """Its folder, and a bare Python for it: both as old as many clusters have. It cannot run on dq's own Python."""
    find_spark()
    python = conda_program("python=3.9") / "bin/python"
    return next(python_program(f"pyspark=={SPARK_3}", python).glob("lib/*/site-packages/pyspark")), python


def find_jdbc_drivers():
    for jar, package in JDBC_DRIVERS.items():
        if not (JAVA_LIBRARIES / jar).exists():
            raise MissingProgramError(jar, package)
    return [JAVA_LIBRARIES / jar for jar in JDBC_DRIVERS]
