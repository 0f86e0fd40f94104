"""A Spark session whose SQL means what dq promises, whatever Spark's release and defaults."""

from __future__ import annotations

import atexit
import logging
import os
import re
import shutil
import sys
import warnings
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from typing import Any

from dq_application.errors import UnavailableError
from dq_application.job.model import SECRETS_SETTING

REFERENCE_SETTINGS = {
    "spark.sql.ansi.enabled": "false",
    "spark.sql.legacy.timeParserPolicy": "CORRECTED",
    "spark.sql.caseSensitive": "false",
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
    "spark.sql.decimalOperations.allowPrecisionLoss": "true",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.variable.substitute": "false",
    "spark.sql.sources.partitionColumnTypeInference.enabled": "false",
    "spark.sql.csv.parser.columnPruning.enabled": "false",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.parquet.int96RebaseModeInRead": "CORRECTED",
    "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
    "spark.sql.optimizer.canChangeCachedPlanOutputPartitioning": "true",
}
# INT96 says nothing of its zone, and Spark would refuse to write old dates.
_WRITING_PARQUET = {
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
}
_REDACTION, _SPARKS_OWN_REDACTION = "spark.redaction.regex", "(?i)secret|password|token|access[.]?key"
_NEEDED_AT_LAUNCH = ("spark.master", "spark.driver.memory", "spark.driver.extra", "spark.jars", "spark.ui.show")
_ON_THIS_MACHINE = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": str(2 * (os.cpu_count() or 1)),
}
_started_without_hive: list[Any] = []


def missing_for_spark() -> str:
    """Why Spark cannot start here; nothing if it can."""
    if find_spec("pyspark") is None:
        return "PySpark is not installed: pip install 'dq-task[spark]'"
    if not (os.environ.get("JAVA_HOME") or os.environ.get("PYSPARK_GATEWAY_PORT") or shutil.which("java")):
        return "Spark needs Java 17, and there is no java on the PATH and no JAVA_HOME"
    return ""


def local_java_settings() -> dict[str, str]:
    """For PySpark's own JVM: a collector that suits batch work. Java refuses to start if it is given two."""
    options = (os.environ.get(name, "") for name in ("SPARK_SUBMIT_OPTS", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"))
    is_tuned = "SPARK_HOME" in os.environ or "SPARK_CONF_DIR" in os.environ or any("GC" in text for text in options)
    return {} if is_tuned else {"spark.driver.extraJavaOptions": "-XX:+UseParallelGC"}


def new_session(name: str, settings: Mapping[str, str], with_hive: bool) -> Any:
    """With views and settings of its own, in the Spark application that is running or else in a new one."""
    if missing := missing_for_spark():
        raise UnavailableError(missing)
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    logging.getLogger("py4j").setLevel(logging.WARNING)  # at DEBUG it logs every argument, passwords too
    if with_hive and _started_without_hive:  # an application's catalogue is fixed at its start
        _started_without_hive.pop().stop()
    is_running = SparkContext._active_spark_context is not None
    try:
        shared = SparkSession.builder.getOrCreate() if is_running else _start(name, settings, with_hive)
    except Exception as error:
        raise UnavailableError(f"Spark did not start: {str(error).strip().splitlines()[0]}") from None
    session = shared.newSession()
    for key, value in {**_WRITING_PARQUET, **settings, **REFERENCE_SETTINGS}.items():
        if session.conf.isModifiable(key) or key in REFERENCE_SETTINGS:
            session.conf.set(key, value)
    return session


def _start(name: str, settings: Mapping[str, str], with_hive: bool) -> Any:
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")  # we give it none
    from pyspark import SparkConf, SparkContext
    from pyspark.sql import SparkSession

    is_submitted = "PYSPARK_GATEWAY_PORT" in os.environ
    if is_submitted:  # its own options decide
        SparkContext._ensure_initialized()
        given = SparkConf()
        defaults = _ON_THIS_MACHINE if (given.get("spark.master") or "").startswith("local") else {}
        defaults = {key: value for key, value in defaults.items() if not given.contains(key)}
        is_named = not (given.get("spark.app.name") or "").endswith(".py")
        settings = {**defaults, **({} if is_named else {"spark.app.name": name}), **settings}
    else:
        settings = {**_ON_THIS_MACHINE, **local_java_settings(), "spark.app.name": name, **settings}
        # PySpark puts what it knows at launch on the JVM's command line, so the rest is told afterwards.
        at_launch = [(key, value) for key, value in settings.items() if key.startswith(_NEEDED_AT_LAUNCH)]
        SparkContext._ensure_initialized(conf=SparkConf().setAll(at_launch))
    if hidden := settings.get(SECRETS_SETTING):
        redacted = settings.get(_REDACTION) or SparkConf().get(_REDACTION, _SPARKS_OWN_REDACTION)
        settings = {**settings, _REDACTION: "|".join([redacted, *map(re.escape, hidden.split(","))])}
    builder = SparkSession.builder
    for key, value in settings.items():
        builder = builder.config(key, value)
    session = (builder.enableHiveSupport() if with_hive else builder).getOrCreate()
    session.sparkContext.setLogLevel("OFF")  # its log quotes rows
    if is_submitted:  # a scheduler finds it by this, whatever Spark's log level
        print(f"dq: Spark application {session.sparkContext.applicationId}", file=sys.stderr, flush=True)
    _started_without_hive[:] = [] if with_hive else [session]
    atexit.register(_stop, session.sparkContext._jsc)
    return session


def _stop(java_context: Any) -> None:
    """PySpark's own stop then idles for up to half a second."""
    with suppress(Exception):  # after a signal the JVM may be gone
        java_context.stop()
