"""Spark outside this process: a real standalone cluster, and stand-ins for YARN and Livy."""

import json
import os
import subprocess
import sys
import time
import venv
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import requests

from tests.support.programs import find_spark, find_spark_3
from tests.support.servers import HOST, STARTUP_SECONDS, free_port

APPLICATION_ID = "application_1710400000000_0042"

# Does with its arguments what YARN documents, then runs the application on the embedded engine.
_SPARK_SUBMIT = f"""\
import json, os, pathlib, shutil, sys, tempfile, time

home, words = pathlib.Path(__file__).parents[1], sys.argv[1:]
with open(home / "calls.jsonl", "a") as calls:
    call = {{"program": os.path.basename(__file__), "words": words, "pid": os.getpid(), "env": dict(os.environ)}}
    print(json.dumps(call), file=calls)
if not __file__.endswith("spark-submit"):
    sys.exit()
print("INFO YarnClientImpl: Submitted application {APPLICATION_ID}", flush=True)
exec((home / "mishap.py").read_text())
start = next(at for at, word in enumerate(words) if word.endswith(".py"))
os.chdir(tempfile.mkdtemp(dir=home))
for file in words[words.index("--files") + 1].split(",") if "--files" in words else ():
    shutil.copy(file.removeprefix("file://"), ".")
shutil.copy(words[start + 1], home / "job.json")
os.execv(sys.executable, [sys.executable, *words[start:], "--engine", "embedded"])
"""


class StandInYarn:
    """A SPARK_HOME whose scripts record how they were called."""

    def __init__(self, home):
        self.home = home
        (home / "bin").mkdir(parents=True)
        for name in ("spark-submit", "spark-class", "kinit"):
            (home / "bin" / name).write_text(f"#!{sys.executable}\n{_SPARK_SUBMIT}")
            (home / "bin" / name).chmod(0o755)
        self.after_submission("")

    def after_submission(self, code):
        (self.home / "mishap.py").write_text(code)

    @property
    def calls(self):
        file = self.home / "calls.jsonl"
        return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []

    @property
    def job(self):
        return json.loads((self.home / "job.json").read_text())


@dataclass(frozen=True)
class Standalone:
    master: str
    page: str
    home: Path
    environment: dict
    """With a Python that has nothing installed."""

    def applications(self):
        status = requests.get(f"{self.page}/json/", timeout=10).json()
        return status["activeapps"] + status["completedapps"]


@contextmanager
def start_standalone(folder, is_old=False):
    venv.create(folder / "python", symlinks=True)
    home, python = find_spark_3() if is_old else (find_spark(), folder / "python/bin/python")
    port, page_port = free_port(), free_port()
    environment = {
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": HOST,
        "SPARK_SCALA_VERSION": next(home.glob("jars/scala-library-*")).name.split("-")[2].rpartition(".")[0][:4],
        "SPARK_DAEMON_MEMORY": "256m",
        "SPARK_MASTER_OPTS": "-Dspark.master.rest.enabled=false",
        **dict.fromkeys(("PYSPARK_PYTHON", "PYSPARK_DRIVER_PYTHON"), str(python)),
    }
    cluster = Standalone(f"spark://{HOST}:{port}", f"http://{HOST}:{page_port}", home, environment)
    daemons = {
        "master.Master": ["--port", port, "--webui-port", page_port],
        "worker.Worker": ["--webui-port", free_port(), "-c", 2, "-m", "2g", "-d", folder / "work", cluster.master],
    }
    with ExitStack() as stack, (folder / "log").open("wb") as log:
        for name, arguments in daemons.items():
            command = [home / "bin/spark-class", f"org.apache.spark.deploy.{name}", "--host", HOST, *arguments]
            process = subprocess.Popen(list(map(str, command)), env=os.environ | environment, stdout=log, stderr=log)
            stack.enter_context(process)
            stack.callback(process.terminate)
        wait_for(lambda: "Successfully registered with master" in (folder / "log").read_text())
        yield cluster


def wait_for(condition):
    deadline = time.monotonic() + STARTUP_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return result
