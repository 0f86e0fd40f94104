"""Runs an application as a batch of Apache Livy: https://livy.apache.org/docs/latest/rest-api.html"""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import requests
from requests.auth import HTTPBasicAuth

from dq_application.errors import UnavailableError
from dq_task.errors import InputError
from dq_task.launchers.watching import LIVY_ENDINGS, LivyBatch, Watch
from dq_task.spark_options import SparkOptions
from dq_task.text import url_without_secrets

if TYPE_CHECKING:
    from dq_task.configuration.shape import LivyEntry


RETRY_SECONDS = (1, 2, 4, 8, 16)
_REQUEST_SECONDS, _CANCEL_SECONDS, _LONGEST_POLL_SECONDS = 30, 3, 5
_PAGE, _CANCEL_ATTEMPTS = 100, 3

_FIELDS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "queue": ("queue", str),
    "proxy-user": ("proxyUser", str),
    "driver-memory": ("driverMemory", str),
    "driver-cores": ("driverCores", int),
    "executor-memory": ("executorMemory", str),
    "executor-cores": ("executorCores", int),
    "num-executors": ("numExecutors", int),
    **{
        flag: (flag.replace("-f", "F"), lambda text: text.split(","))
        for flag in ("jars", "files", "py-files", "archives")
    },
}
_SETTINGS = {
    "principal": "spark.kerberos.principal",
    "keytab": "spark.kerberos.keytab",
    "packages": "spark.jars.packages",
    "exclude-packages": "spark.jars.excludes",
    "repositories": "spark.jars.repositories",
    "driver-java-options": "spark.driver.extraJavaOptions",
    "driver-class-path": "spark.driver.extraClassPath",
    "driver-library-path": "spark.driver.extraLibraryPath",
    "total-executor-cores": "spark.cores.max",
}


class _PassingError(UnavailableError):
    """Asking again may help."""


def batch_request(options: SparkOptions, name: str, app: str, arguments: Sequence[str]) -> dict[str, Any]:
    """The master and the deploy mode are Livy's to choose."""
    flags = options.without("master", "deploy-mode", "name", "verbose").flags
    if unknown := sorted(flags.keys() - _FIELDS.keys() - _SETTINGS.keys()):
        raise InputError(f"Livy has no equal of --{unknown[0]}")
    try:
        fields = {field: read(flags[flag]) for flag, (field, read) in _FIELDS.items() if flag in flags}
    except ValueError:
        raise InputError("Livy needs whole numbers of cores and executors") from None
    conf = options.conf | {setting: flags[flag] for flag, setting in _SETTINGS.items() if flag in flags}
    return {"file": app, "args": list(arguments), "name": name, "conf": conf, **fields}


class Livy:
    def __init__(self, entry: LivyEntry) -> None:
        self._batches = entry.url.rstrip("/").removesuffix("/batches") + "/batches"
        self._label = f"Livy at {urlsplit(url_without_secrets(entry.url)).netloc}"
        self._session = requests.Session()
        self._session.headers["X-Requested-By"] = "dq"
        login = (entry.user.encode(), entry.password.encode())  # requests would take Latin-1
        self._session.auth = _kerberos() if entry.kerberos else HTTPBasicAuth(*login) if entry.user else None

    def run(self, request: dict[str, Any], watch: Watch) -> str:
        """Says how it ended."""
        number, ending = None, ""
        with self._session:
            try:
                number = self._submit(request, watch)
                ending = self._wait(number, request["name"], watch)
                with suppress(UnavailableError):
                    self._read_log(number, request["name"], watch)
                return ending
            finally:
                if not ending:
                    self._cancel(number, request["name"], watch)

    def _submit(self, request: dict[str, Any], watch: Watch) -> int:
        attempts = count()

        def attempt() -> int:
            # A request whose answer was lost may have started the batch.
            if next(attempts) and (started := self._find(request["name"])) is not None:
                return started
            batch = self._call("POST", json=request)
            if not batch or "id" not in batch:
                raise UnavailableError(f"{self._label} has no /batches, or is not Livy")
            return int(batch["id"])

        return _patiently(attempt, watch)

    def _wait(self, number: int, name: str, watch: Watch) -> str:
        pause = 0.2
        while batch := _patiently(lambda: self._batch(number, name), watch):
            watch.see(LivyBatch(number, batch.get("appId"), str(batch.get("state"))))
            if batch.get("state") in LIVY_ENDINGS:
                return f"Livy's batch {number} ended as {batch['state']}"
            watch.check_time()
            time.sleep(pause := min(pause * 1.2, _LONGEST_POLL_SECONDS))
        return f"Livy no longer knows the batch {number}"

    def _read_log(self, number: int, name: str, watch: Watch) -> None:
        """With no `from`, Livy gives the last lines."""
        log = self._batch(number, name) and self._call("GET", f"/{number}/log", params={"size": 1000})
        for line in (log or {}).get("log") or ():
            watch.read(line)

    def _batch(self, number: int, name: str, seconds: float = _REQUEST_SECONDS) -> Any:
        """A Livy that restarts without recovery counts from 0 again, so the number may now be a stranger's."""
        batch = self._call("GET", f"/{number}", seconds)
        return batch if batch and batch.get("name", name) == name else None  # before 0.6 it tells no name

    def _cancel(self, number: int | None, name: str, watch: Watch) -> None:
        for _ in range(_CANCEL_ATTEMPTS):
            with suppress(UnavailableError):
                number = self._find(name, _CANCEL_SECONDS) if number is None else number
                if number is not None and self._batch(number, name, _CANCEL_SECONDS):
                    self._call("DELETE", f"/{number}", seconds=_CANCEL_SECONDS)
                return
        watch.warn_unstopped(f"Livy's batch {name}")

    def _find(self, name: str, seconds: float = _REQUEST_SECONDS) -> int | None:
        start = 0
        while batches := (self._call("GET", "", seconds, params={"from": start, "size": _PAGE}) or {}).get("sessions"):
            for batch in batches:
                if batch.get("name") == name:
                    return int(batch["id"])
            start += len(batches)
        return None

    def _call(self, method: str, path: str = "", seconds: float = _REQUEST_SECONDS, **parts: Any) -> Any:
        """None for what Livy does not know."""
        try:
            reply = self._session.request(method, self._batches + path, timeout=seconds, **parts)
            if reply.request.method != method:  # as a GET it succeeds, and does nothing
                raise UnavailableError(f"{self._label} redirects: give its final address as `url`")
            if reply.ok or reply.status_code == requests.codes.not_found:
                return reply.json() if reply.ok else None
        except requests.RequestException as error:
            raise _PassingError(f"{self._label} gave no usable answer: {type(error).__name__}") from None
        text = " ".join(reply.text.split())[:300]
        is_passing = reply.status_code >= 500 or reply.status_code == 429 or "too many sessions" in text
        raise (_PassingError if is_passing else UnavailableError)(f"{self._label} answered {reply.status_code}: {text}")


def _patiently[T](call: Callable[[], T], watch: Watch) -> T:
    for pause in RETRY_SECONDS:
        with suppress(_PassingError):
            return call()
        watch.check_time()
        time.sleep(pause)
    return call()


def _kerberos() -> Any:
    try:
        from requests_kerberos import OPTIONAL, HTTPKerberosAuth
    except ImportError:
        raise UnavailableError("Kerberos for Livy needs an extra: pip install 'dq-task[kerberos]'") from None
    return HTTPKerberosAuth(mutual_authentication=OPTIONAL)
