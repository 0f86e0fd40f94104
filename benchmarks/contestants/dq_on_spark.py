"""The suite by `dq run`, through the same spark-submit and with the same settings as its peers."""

import sys

from benchmarks.contestants.dq import Dq
from benchmarks.contestants.spark_suite import MASTER, SETTINGS


class DqOnSpark(Dq):
    def __init__(self, workbench, table):
        options, settings = ("--engine", "spark", "--error-rows", "0"), {"spark": {"master": MASTER, "conf": SETTINGS}}
        super().__init__(workbench, table.suite(), [table], options, settings)
        self.environment = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
