"""The job's Python functions, as Spark's UDFs."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from datetime import tzinfo
from typing import Any

from dq_application.dialects.spark import SparkDialect
from dq_application.functions import calling
from dq_application.functions.signatures import SQL_TYPES, Signature
from dq_application.job.model import Function


def register(session: Any, functions: Iterable[Function], zone: tzinfo) -> None:
    """Raises UnavailableError."""
    from pyspark import cloudpickle
    from pyspark.sql.functions import udf

    cloudpickle.register_pickle_by_value(calling)
    if session.sparkContext.master.startswith("local") and "PYSPARK_PYTHON" not in os.environ:
        session.sparkContext.pythonExec = sys.executable  # and not the first python3 on the PATH
    for signature in map(Signature.of, functions):
        result = SparkDialect(zone).type_name(SQL_TYPES[signature.result])
        session.udf.register(signature.function.name, udf(signature.caller(zone), result, useArrow=False))
