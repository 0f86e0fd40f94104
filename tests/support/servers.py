"""MariaDB and PostgreSQL on loopback, each in a temporary folder that goes when the server does."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from threading import Thread

import pymysql

from dq_application.job.database import Database
from tests.support.databases import ScratchDatabase, connect
from tests.support.programs import find_program

HOST, USER, PASSWORD = "127.0.0.1", "dq", "admin-pw-7Qx"
STARTUP_SECONDS = 120

_serial = count(1)


@dataclass(frozen=True)
class Server:
    admin: Database
    """A login that may do anything."""
    log: Path

    def log_in(self):
        connect(self.admin).close()

    @contextmanager
    def database(self, name=None):
        """A new empty database, which is dropped afterwards."""
        name = name or f"scratch_{next(_serial)}"
        with ScratchDatabase(self.admin, self) as admin:
            admin.execute(f"CREATE DATABASE {admin.quote(name)}")
            try:
                with ScratchDatabase(replace(self.admin, name=name), self) as database:
                    yield database
            finally:
                force = " WITH (FORCE)" if admin.kind == "postgresql" else ""
                # A query that a failed test left behind would hold up the drop.
                running = "SELECT id FROM information_schema.processlist WHERE db = %s AND state = 'User sleep'"
                for (session,) in () if force else admin.rows(running, name):
                    with suppress(pymysql.Error):  # it has just ended
                        admin.execute(f"KILL {session}")
                admin.execute(f"DROP DATABASE {admin.quote(name)}{force}")


@contextmanager
def start_mariadb(cache="256M", options=()):
    install, daemon = (find_program(name, "mariadb-server") for name in ("mariadb-install-db", "mariadbd"))
    with tempfile.TemporaryDirectory(prefix="dq-mariadb-") as folder:
        server = Server(Database("mysql", "mysql", HOST, free_port(), USER, PASSWORD), Path(folder, "log"))
        account = Path(folder, "account.sql")
        account.write_text(f"GRANT ALL ON *.* TO {USER}@'{HOST}' IDENTIFIED BY '{PASSWORD}' WITH GRANT OPTION;\n")
        shared = ["--no-defaults", f"--datadir={folder}/data", f"--tmpdir={folder}"]
        if os.geteuid() == 0:
            shared.append("--user=root")
        _prepare([install, *shared, "--skip-test-db"])
        command = [
            daemon,
            *shared,
            f"--bind-address={HOST}",
            f"--port={server.admin.port}",
            f"--socket={folder}/socket",
            f"--init-file={account}",
            "--skip-name-resolve",
            "--character-set-server=utf8mb4",
            "--log-output=TABLE",
            f"--innodb-buffer-pool-size={cache}",
            "--innodb-flush-log-at-trx-commit=0",
            *options,
        ]
        with serving(command, server.log, server.log_in):
            yield server


@contextmanager
def start_postgres(cache="256M"):
    initdb, daemon = (find_program(name, "postgresql") for name in ("initdb", "postgres"))
    with tempfile.TemporaryDirectory(prefix="dq-postgres-") as folder:
        server = Server(Database("postgresql", "postgres", HOST, free_port(), USER, PASSWORD), Path(folder, "log"))
        Path(folder, "password").write_text(PASSWORD)
        options = {"cwd": folder}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            options["user"] = "nobody"
            for path in (folder, f"{folder}/password"):
                shutil.chown(path, "nobody")
        login = [f"--username={USER}", "--pwfile=password", "--auth=scram-sha-256"]
        _prepare([initdb, "--pgdata=data", *login, "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"], **options)
        address = ["-h", HOST, "-p", str(server.admin.port), "-k", folder]
        command = [daemon, "-D", "data", *address, "--fsync=off", f"--shared-buffers={cache}B"]
        # SIGTERM would wait for every client.
        with serving(command, server.log, server.log_in, stop=signal.SIGQUIT, **options):
            yield server


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


def _prepare(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")


@contextmanager
def serving(command, log, probe, stop=signal.SIGKILL, seconds=STARTUP_SECONDS, **options):
    """Runs a server, which is ready once `probe` no longer raises."""
    with log.open("ab") as file, subprocess.Popen(command, stdout=file, stderr=file, **options) as process:
        try:
            _wait_until_ready(process, log, probe, time.monotonic() + seconds)
            yield
        finally:
            process.send_signal(stop)


def _wait_until_ready(process, log, probe, deadline):
    while True:
        try:
            return probe()
        except Exception as error:
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{process.args[0]} did not start:\n{log.read_text()}") from error
            time.sleep(0.1)


@contextmanager
def answering(server):
    """Lets one of http.server's servers answer, in a thread, until the block ends."""
    Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
