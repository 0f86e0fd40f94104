"""A task form's `sparkParameters`. They say how to launch Spark, never whether."""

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
