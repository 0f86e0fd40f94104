"""Real `dq` processes that start at once, since each is forked from one that has loaded the libraries."""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from importlib import import_module
from itertools import count
from pathlib import Path
from pkgutil import resolve_name

PATIENCE_SECONDS = 180
_LOADED = """
    dq_task.cli.commands.run dq_task.runner.execution dq_task.store.store dq_task.printing.printout
    dq_application.engines.embedded.engine dq_application.sources.databases.spool duckdb pyarrow psycopg pymysql
    sqlalchemy.dialects.sqlite sqlalchemy.dialects.mysql sqlalchemy.dialects.postgresql
"""


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, "it hangs"
        time.sleep(0.02)
    return found


class ForkedRun:
    def __init__(self, files):
        self._files = files

    @property
    def pid(self):
        return int(wait_for(lambda: self._read("pid")))

    @property
    def status(self):
        """Waits for it. After a signal it is that signal's number, negated."""
        return int(wait_for(lambda: self._read("status")))

    @property
    def output(self):
        return f"exit status {self.status}\n{self._read('out')}{self._read('err')}"

    @property
    def checks(self):
        assert self.status >= 0 and self._read("out"), self.output
        return json.loads(self._read("out"))["checks"]

    def end(self):
        if not self._read("status"):
            with suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)

    def _read(self, name):
        path = self._files / name
        return path.read_text() if path.exists() else ""


@contextmanager
def forking(folder):
    """Gives `start(cwd, *arguments, **mishaps)`. `_become_dq` lists the mishaps."""
    numbers, root = count(), Path(__file__).parents[2]

    def start(cwd, *arguments, **mishaps):
        (files := folder / str(next(numbers))).mkdir()
        order = {"files": str(files), "cwd": str(cwd), "arguments": arguments, **mishaps}
        print(json.dumps(order), file=parent.stdin, flush=True)
        return ForkedRun(files)

    # Python warns of a fork among threads, but Arrow's are made for it.
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-m", __name__]
    with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, text=True) as parent:
        yield start


def _serve():
    from dq_application.startup import tune_process
    from dq_task.store.schema import all_metadata

    tune_process()
    all_metadata()
    for name in _LOADED.split():
        import_module(name)
    for line in sys.stdin:
        order = json.loads(line)
        if os.fork() == 0:  # this one only waits for the run, and tells how it ended
            if (pid := os.fork()) == 0:
                _become_dq(**order)
            Path(order["files"], "pid").write_text(str(pid))
            Path(order["files"], "status").write_text(str(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])))
            os._exit(0)


def _become_dq(files, cwd, arguments, killed_after=None, largest_file=None, stdout=None, constants=()):
    """`killed_after` is a function, as `module:name`, and the number of the call that is the run's last act."""
    from dq_task.cli import main

    os.setsid()
    os.chdir(cwd)
    for number, path in enumerate([os.devnull, stdout or f"{files}/out", f"{files}/err"]):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT), number)
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    if killed_after:
        _die_after(*killed_after)
    for name, value in dict(constants).items():
        _replace(name, value)
    sys.argv[1:] = arguments
    main()


def _die_after(name, last_call):
    original, calls = resolve_name(name), count(1)

    def fatal(*arguments, **options):
        answer = original(*arguments, **options)
        if next(calls) == last_call:
            os.kill(os.getpid(), signal.SIGKILL)
        return answer

    _replace(name, fatal)


def _replace(name, value):
    owner, _, attribute = name.replace(":", ".").rpartition(".")
    assert hasattr(resolve_name(owner), attribute), name
    setattr(resolve_name(owner), attribute, value)


if __name__ == "__main__":
    _serve()
