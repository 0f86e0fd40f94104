"""Lends a Spark frame to the engine where it is: as a global view, which the engine's own session can see."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from dq_application.job.model import HiveReader
from dq_task.configuration.config import Config
from dq_task.configuration.shape import ClusterEntry


@contextmanager
def lent(frame: Any) -> Iterator[HiveReader]:
    """Raises ValueError."""
    if ".connect." in type(frame).__module__:
        raise ValueError("a Spark Connect frame cannot be checked in place; write it to a table and check that")
    if frame.isStreaming:
        raise ValueError("a streaming frame has no end; check each batch, in foreachBatch")
    session, view = frame.sparkSession, f"dq_frame_{os.urandom(8).hex()}"
    # Dropping a view of the very frame would also drop it from the caller's cache.
    frame.where("true").createGlobalTempView(view)
    try:
        yield HiveReader("", session.sparkContext.getConf().get("spark.sql.globalTempDatabase", "global_temp"), view)
    finally:
        session.catalog.dropGlobalTempView(view)


def in_this_application(config: Config) -> Config:
    """Without dq.yaml's words on where to start Spark, since no other application can see the frame."""
    entries, spark = config.entries, config.entries.spark
    own = ClusterEntry.model_construct(conf=spark.conf, jars=spark.jars, hadoop_conf_dir=spark.hadoop_conf_dir)
    datasources = {name: entry.model_copy(update={"cluster": ""}) for name, entry in entries.datasources.items()}
    return replace(config, entries=entries.model_copy(update={"spark": own, "datasources": datasources}))
