"""A task form's `sparkParameters`. They say how to launch Spark, never whether."""

from datetime import datetime
from typing import Any

from dq_task.errors import InputError
from dq_task.placeholders import Placeholders
from dq_task.rules.fields import plain_text
from dq_task.spark_options import SparkOptions

_FLAGS = {
    "driverCores": "driver-cores",
    "driverMemory": "driver-memory",
    "numExecutors": "num-executors",
    "executorCores": "executor-cores",
    "executorMemory": "executor-memory",
    "appName": "name",
    "yarnQueue": "queue",
}
_UNTOUCHED = (
    "--master yarn --deploy-mode cluster --driver-cores 1 --driver-memory 512M --num-executors 2 --executor-cores 2 "
    "--executor-memory 2G --conf spark.yarn.maxAppAttempts=1"
)


def are_untouched(values: Any) -> bool:
    """Absent, or as DolphinScheduler's form fills them in. `deployMode: local` asks no more than no options do."""
    usual = SparkOptions.parse(_UNTOUCHED)
    if isinstance(values, dict) and values.get("deployMode") == "local":
        values = values | {"deployMode": "cluster"}
    try:
        given = usual if values is None else read_spark_parameters(values, Placeholders(datetime.now(), {}), "")
    except InputError:
        return False
    return given.flags.items() <= usual.flags.items() and given.conf.items() <= usual.conf.items()


def read_spark_parameters(values: Any, placeholders: Placeholders, label: str) -> SparkOptions:
    if not isinstance(values, dict):
        raise InputError(f"{label}: sparkParameters: must be a JSON object")
    key = ""

    def text(name: str) -> str:
        nonlocal key
        key = name
        return placeholders.fill(plain_text(values.get(name) or "")).strip()

    try:
        flags = {flag: value for name, flag in _FLAGS.items() if (value := text(name)) != "0"}
        others = SparkOptions.parse(text("others"))
        mode = text("deployMode").lower() or "cluster"
        if mode not in ("local", "client", "cluster"):
            raise ValueError("must be local, client or cluster")
    except ValueError as error:
        raise InputError(f"{label}: sparkParameters.{key}: {error}") from None
    if mode == "local":
        return SparkOptions.of({"master": "local", **flags, "queue": ""}, {}) | others
    return SparkOptions.of({"master": "yarn", "deploy-mode": mode, **flags}, {}) | others
