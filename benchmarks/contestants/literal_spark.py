"""A task form as DolphinScheduler runs it: its plugin's SQL, in one Spark application for the one check."""

import json
from itertools import count
from pathlib import Path

from benchmarks.timing import Answer
from tests.support.forms import ACCURACY, NULL, REGEX, UNIQUENESS
from tests.support.programs import find_jdbc_drivers, find_spark_3
from tests.support.project import parts, read_csv
from tests.support.upstream_tables import HISTORY, RESULTS, create_upstream_tables

APPLICATION = Path(__file__).with_name("literal_spark_application.py")
DRIVERS = {"mysql": "org.mariadb.jdbc.Driver", "postgresql": "org.postgresql.Driver"}
NOW = "'2024-03-31 09:30:00'"

RESULT_SQL = f"""SELECT 0 AS rule_type, 'benchmark' AS rule_name, 0 AS process_definition_id, 1 AS process_instance_id,
    {{attempt}} AS task_instance_id, bad_count.bad AS statistics_value, 0 AS comparison_value, 1 AS comparison_type,
    1 AS check_type, 0 AS threshold, 3 AS operator, 1 AS failure_strategy, '{{errors}}' AS error_output_path,
    {NOW} AS create_time, {NOW} AS update_time FROM bad_count"""
HISTORY_SQL = f"""SELECT 0 AS process_definition_id, {{attempt}} AS task_instance_id, 1 AS rule_id,
    'benchmark' AS unique_code, 'bad_count.bad' AS statistics_name, bad_count.bad AS statistics_value,
    {NOW} AS data_time, {NOW} AS create_time, {NOW} AS update_time FROM bad_count"""


class LocalSpark:
    def __init__(self):
        self._home, python = find_spark_3()  # as DolphinScheduler's module needs, and it starts sooner than Spark 4
        self.environment = {"SPARK_HOME": str(self._home), "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": str(python)}

    def command(self, *arguments):
        return [
            self._home / "bin" / "spark-submit",
            *("--master", "local[2]"),
            *("--driver-memory", "2g"),  # what a form gives an executor by default
            *("--conf", "spark.ui.enabled=false"),
            *arguments,
        ]


class LiteralSpark:
    name = "literal Spark"

    def __init__(self, workbench, task, tables):
        self.folder = workbench.new_folder()
        self._spark = LocalSpark()
        self.environment = self._spark.environment
        self._task, self._attempts = task, count(1)
        self._sources = [workbench.place_of(orders).database for orders in tables]
        self._store = workbench.new_database("mysql")
        create_upstream_tables(self._store)

    def command(self):
        attempt = next(self._attempts)
        errors = (self.folder / f"errors_{attempt}").as_uri()
        job = {
            "readers": {view: _jdbc(db, "orders") for view, db in zip(("src", "dst"), self._sources, strict=False)},
            "transformers": {
                "bad_items": _bad_rows_sql(self._task),
                "bad_count": "SELECT COUNT(*) AS bad FROM bad_items",
            },
            "table_writers": [
                [sql.format(attempt=attempt, errors=errors), _jdbc(self._store.database, table)]
                for table, sql in {RESULTS: RESULT_SQL, HISTORY: HISTORY_SQL}.items()
            ],
            "file_writers": {"bad_items": errors},
        }
        drivers = ("--driver-class-path", ":".join(map(str, find_jdbc_drivers())))
        return self._spark.command(*drivers, APPLICATION, json.dumps(job))

    def answer(self, done):
        if done.returncode:
            raise RuntimeError(f"spark-submit failed:\n{done.stdout}{done.stderr}")
        return latest_answer(self._store)


def latest_answer(store):
    """From the result table, and the headerless files that it names."""
    ((actual, errors),) = store.rows(
        f"SELECT statistics_value, error_output_path FROM {RESULTS} ORDER BY id DESC LIMIT 1"
    )
    return Answer([actual], sorted(row[0] for part in parts(errors) for row in read_csv(part)))


def _jdbc(database, table):
    login = {"user": database.user, "password": database.password}
    return {"url": database.jdbc_url, "driver": DRIVERS[database.kind], "dbtable": table, **login}


def _bad_rows_sql(task):
    inputs = task["ruleInputParameter"]
    if task["ruleId"] == ACCURACY:
        return _missing_rows_sql(json.loads(inputs["mapping_columns"]))
    templates = {
        NULL: "SELECT * FROM src WHERE ({src_field} is null or {src_field} = '')",
        REGEX: "SELECT * FROM src WHERE ({src_field} not regexp '{regexp_pattern}')",
        UNIQUENESS: "SELECT {src_field} FROM src group by {src_field} having count(*) > 1",
    }
    return templates[task["ruleId"]].format(**inputs)


def _missing_rows_sql(pairs):
    def for_all(template):
        return " AND ".join(template.format(**pair) for pair in pairs)

    matched = for_all("coalesce(src.{src_field}, '') {operator} coalesce(dst.{target_field}, '')")
    return (
        f"SELECT src.* FROM (SELECT * FROM src) src LEFT JOIN (SELECT * FROM dst) dst ON {matched}"
        f" WHERE (NOT ({for_all('src.{src_field} IS NULL')})) AND ({for_all('dst.{target_field} IS NULL')})"
    )
