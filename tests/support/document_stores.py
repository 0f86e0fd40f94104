"""OpenSearch and MongoDB on loopback, each in a temporary folder that goes when the server does."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import requests

from tests.support.programs import conda_program
from tests.support.servers import HOST, free_port, serving

MONGO_USER, MONGO_PASSWORD = "dq", "mongo-pw-3Tz"


@contextmanager
def start_opensearch():
    """Gives its URL."""
    installed, port = conda_program("opensearch=3.5.0"), free_port()
    url = f"http://{HOST}:{port}"
    with tempfile.TemporaryDirectory(prefix="dq-opensearch-") as name:
        # It refuses to run as root, and another user may not see into root's home.
        folder, options = Path(name), {"user": "nobody"} if os.geteuid() == 0 else {}
        prefix = shutil.copytree(installed, folder / "program", symlinks=True, copy_function=_link)
        home = prefix / "libexec/opensearch"
        shutil.copytree(home / "config", folder / "config")
        for own in (folder, folder / "config", home / "logs", home / "plugins"):
            own.mkdir(exist_ok=True)
            if options:
                shutil.chown(own, "nobody")
        settings = {
            "discovery.type": "single-node",
            "network.host": HOST,
            "http.port": port,
            "transport.port": free_port(),
            "path.data": folder / "data",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        environment = {
            "PATH": os.environ["PATH"],
            "OPENSEARCH_JAVA_HOME": str(prefix / "lib/jvm"),
            "OPENSEARCH_JAVA_OPTS": "-Xms512m -Xmx512m -XX:TieredStopAtLevel=1",
            "OPENSEARCH_PATH_CONF": str(folder / "config"),
            "OPENSEARCH_TMPDIR": name,
        }
        command = [home / "bin/opensearch", *(f"-E{key}={value}" for key, value in settings.items())]

        def be_healthy():
            requests.get(f"{url}/_cluster/health?wait_for_status=yellow", timeout=60).raise_for_status()

        with serving(command, folder / "log", be_healthy, seconds=300, env=environment, cwd=folder, **options):
            yield url


@contextmanager
def start_mongodb():
    """Gives its `host:port`. It asks for MONGO_USER's password."""
    from pymongo import MongoClient

    mongod, port = conda_program("mongodb") / "bin/mongod", free_port()
    with tempfile.TemporaryDirectory(prefix="dq-mongodb-") as folder, MongoClient(HOST, port, timeoutMS=5000) as client:
        command = [mongod, "--dbpath", folder, "--bind_ip", HOST, "--port", str(port), "--nounixsocket", "--auth"]
        with serving(command, Path(folder, "log"), lambda: client.admin.command("ping")):
            client.admin.command("createUser", MONGO_USER, pwd=MONGO_PASSWORD, roles=["root"])
            yield f"{HOST}:{port}"


def _link(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)
