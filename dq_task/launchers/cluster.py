"""Where and how Spark starts: dq.yaml's `spark`, a named cluster and a form's `sparkParameters`, merged."""

import os
import re
import sys
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dq_application.errors import nearest
from dq_application.job.model import SECRETS_SETTING
from dq_application.sources.files.hadoop_conf import CONF_DIR_SETTING
from dq_task.errors import InputError
from dq_task.launchers.installation import users_spark_homes
from dq_task.spark_options import SparkOptions

if TYPE_CHECKING:
    from dq_task.configuration.config import Config
    from dq_task.configuration.shape import ClusterEntry, LivyEntry

_SECRET = re.compile(r"secret|passw|pwd|token|credential|(access|account|private)[._]?key|://[^/]*@", re.IGNORECASE)
_PASSWORD_WITHIN = re.compile(r"(passw|secret)[\w.]*=|://[^/:]*:[^/]*@", re.IGNORECASE)
# Kerberos has many switches that are named after credentials.
_SWITCH_VALUES = ("true", "false", "ccache", "keytab")
_FLAG_KEYS = (
    *("master", "deploy_mode", "queue", "principal", "keytab", "proxy_user"),
    *("driver_cores", "driver_memory", "num_executors", "executor_cores", "executor_memory"),
)


@dataclass(frozen=True)
class ClusterSettings:
    """dq.yaml's words on one cluster. A look-up reads only the `${env:…}` and `${file:…}` that it needs."""

    config: Config
    name: str = ""

    def __post_init__(self) -> None:
        clusters = self.config.entries.clusters
        if self.name and self.name not in clusters:
            raise self.config.wrong("clusters", f"there is none named {self.name}.{nearest(self.name, clusters)}")

    def value(self, key: str) -> Any:
        return self._found(key)[1]

    def text(self, key: str) -> str:
        return self.config.text(*self._found(key))

    def path(self, key: str) -> str:
        return self._place(self.text(key))

    def places(self, key: str) -> list[str]:
        return [
            self._place(self.config.text(f"{where}.{key}", place))
            for where, entry in self._layers
            for place in getattr(entry, key)
        ]

    def conf(self, prefix: str = "") -> dict[str, str]:
        return {
            key: self.config.text(f"{where}.conf.{key}", value)
            for where, entry in self._layers
            for key, value in entry.conf.items()
            if key.startswith(prefix)
        }

    def printable_conf(self) -> dict[str, str]:
        """The settings that cannot be secrets: written out in the file, and not named like one."""
        written = {key: value for _, entry in self._layers for key, value in entry.conf.items()}
        return {key: value for key, value in written.items() if "${" not in value and not is_secret(key, value)}

    def storage(self) -> dict[str, str]:
        """The settings that say how to reach HDFS and S3."""
        folder = self.path("hadoop_conf_dir")
        return self.conf("spark.hadoop.") | ({CONF_DIR_SETTING: folder} if folder else {})

    def livy(self) -> LivyEntry | None:
        where, entry = self._found("livy")
        if entry is None:
            return None
        texts = {
            key: self.config.text(f"{where}.{key}", getattr(entry, key)) for key in ("user", "password", "staging")
        }
        texts["staging"] = self._place(texts["staging"])
        livy: LivyEntry = entry.model_copy(update={"url": self.config.url(f"{where}.url", entry.url), **texts})
        return livy

    @property
    def _layers(self) -> list[tuple[str, ClusterEntry]]:
        named = [(f"clusters.{self.name}", self.config.entries.clusters[self.name])] if self.name else []
        return [("spark", self.config.entries.spark), *named]

    def _found(self, key: str) -> tuple[str, Any]:
        values = [(f"{where}.{key}", getattr(entry, key)) for where, entry in self._layers]
        return next((pair for pair in reversed(values) if pair[1]), values[-1])

    def _place(self, text: str) -> str:
        return text if not text or re.match(r"\w+:/", text) else str(self.config.beside(text))


@dataclass(frozen=True)
class Cluster:
    settings: ClusterSettings
    options: SparkOptions
    """What may stand on a command line."""
    hidden_conf: dict[str, str] = field(repr=False)
    """What may be secret, and so travels inside the job."""
    in_process: bool

    @classmethod
    def of(cls, settings: ClusterSettings, form: SparkOptions | None, queue: str = "") -> Cluster:
        """dq.yaml decides where the application runs, and a form what it gets there."""
        flags = {key.replace("_", "-"): settings.text(key) for key in _FLAG_KEYS} | {"keytab": settings.path("keytab")}
        own = SparkOptions.of(flags, settings.conf()) | SparkOptions.of({"queue": queue}, {})
        is_described = bool(settings.name or own.flags or any(map(settings.value, ("home", "livy", "timeout"))))
        has_defaults = bool(settings.name or settings.value("home") or settings.value("livy") or users_spark_homes())
        form = form or SparkOptions()
        if "master" in own.flags and own.flags["master"] != form.flags.get("master"):
            form = form.without("master", "deploy-mode")
        elif form.flags.get("master") == "yarn" and not (own.flags or has_defaults or _has_hadoop(settings)):
            form = SparkOptions({}, form.conf)  # the form's default, on a machine that knows no YARN
        options = own | (form.without("deploy-mode") if "deploy-mode" in own.flags else form)
        if (options.flags or is_described) and not has_defaults:
            options = SparkOptions({"master": "local[*]"}) | options
        for flag in (flag for flag, value in options.flags.items() if _PASSWORD_WITHIN.search(value)):
            raise InputError(f"Spark's --{flag} holds a password, which would show on the command line")
        referenced = own.conf.keys() - settings.printable_conf().keys()
        hidden = {key: value for key, value in options.conf.items() if key in referenced or is_secret(key, value)}
        shown = SparkOptions(options.flags, {key: value for key, value in options.conf.items() if key not in hidden})
        joins_the_running_one = not settings.name and _is_local(options) and _spark_is_running()
        return cls(settings, shown, hidden, in_process=joins_the_running_one or not (is_described or options.flags))

    @property
    def job_settings(self) -> dict[str, str]:
        return self.hidden_conf | ({SECRETS_SETTING: ",".join(self.hidden_conf)} if self.hidden_conf else {})

    @property
    def label(self) -> str:
        return f"the cluster {self.settings.name}" if self.settings.name else "Spark"

    @property
    def is_local(self) -> bool:
        return self.in_process or (not self.settings.value("livy") and _is_local(self.options))

    @property
    def has_remote_driver(self) -> bool:
        return bool(self.settings.value("livy")) or self.options.flags.get("deploy-mode") == "cluster"

    @property
    def spark_home(self) -> str:
        """Nothing if there is no Spark on this machine."""
        return self.settings.path("home") or [*users_spark_homes(), pyspark_home()][0]


def is_secret(key: str, value: str) -> bool:
    return value.lower() not in _SWITCH_VALUES and bool(_SECRET.search(f"{key} {value}"))


def pyspark_home() -> str:
    spec = find_spec("pyspark")
    return str(Path(spec.origin).parent) if spec and spec.origin else ""


def _has_hadoop(settings: ClusterSettings) -> bool:
    return bool(
        settings.value("hadoop_conf_dir") or os.environ.get("HADOOP_CONF_DIR") or os.environ.get("YARN_CONF_DIR")
    )


def _is_local(options: SparkOptions) -> bool:
    return options.flags.get("master", "").startswith("local")


def _spark_is_running() -> bool:
    return "pyspark" in sys.modules and sys.modules["pyspark"].SparkContext._active_spark_context is not None
