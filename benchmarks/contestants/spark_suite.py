"""The twelve checks of orders-suite.yaml as plain Spark SQL, in one application or in one each."""

import json
import sys
from pathlib import Path

from benchmarks.timing import Answer
from dq_application.application import local_java_settings
from tests.support.programs import find_spark

APPLICATION = Path(__file__).with_name("spark_suite_application.py")
# Both sides get these. Few partitions suit two cores far better than Spark's 200.
SETTINGS = {"spark.driver.memory": "4g", "spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "4"}
MASTER = "local[2]"

TOTALS = [
    "count(*)",
    "count_if(channel_id IS NULL OR channel_id = '')",
    "count_if(email IS NULL)",
    "count_if(user_id IS NULL)",
    "count_if(email NOT RLIKE '^[a-z0-9]+@[a-z]+[.]com$')",
    "count_if(status NOT IN ('new', 'paid', 'shipped', 'done'))",
    "count_if(length(note) <> 32)",
    "count_if(amount NOT BETWEEN 0 AND 1000)",
    "max(amount)",
    "avg(amount)",
]
REPEATS = [
    f"SELECT count(*) FROM (SELECT {key} FROM orders GROUP BY {key} HAVING count({key}) > 1)" for key in ("id", "email")
]


class SparkSuite:
    def __init__(self, workbench, table, together):
        self.name = "one Spark SELECT" if together else "a Spark application per check"
        self.folder, self._table = workbench.new_folder(), workbench.place_of(table).file
        self.environment = {
            "SPARK_HOME": str(find_spark()),
            "SPARK_LOCAL_IP": "127.0.0.1",
            "PYSPARK_PYTHON": sys.executable,
        }
        fused = f"SELECT {', '.join([*TOTALS, *(f'({query})' for query in REPEATS)])} FROM orders"
        self._queries = [fused] if together else [*(f"SELECT {total} FROM orders" for total in TOTALS), *REPEATS]

    def command(self):
        settings = (f"--conf={key}={value}" for key, value in (SETTINGS | local_java_settings()).items())
        submit = [find_spark() / "bin" / "spark-submit", f"--master={MASTER}", *settings, APPLICATION, self._table]
        # xargs starts one application for each query, one after the other.
        (queries := self.folder / "queries").write_text("\0".join(self._queries))
        return ["xargs", "--null", "--max-args=1", f"--arg-file={queries}", *submit]

    def answer(self, done):
        if done.returncode:
            raise RuntimeError(f"spark-submit failed:\n{done.stdout}{done.stderr}")
        return Answer([value for line in done.stdout.splitlines() for value in json.loads(line)])
