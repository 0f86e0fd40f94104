"""What a call to spark-submit asks for, beside the job."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from dq_application.application import REFERENCE_SETTINGS
from dq_application.job.limits import SETTINGS as LIMIT_SETTINGS
from dq_application.job.locations import Location
from dq_application.job.model import TIME_ZONE_SETTING, FileWriter, Job
from dq_task.launchers.installation import spark_defaults
from dq_task.shim.errors import LeftToSparkError
from dq_task.spark_options import SparkOptions

MAIN_CLASS = "org.apache.dolphinscheduler.data.quality.DataQualityApplication"
SWITCH = "spark.dq.shim"

_CHANGES_MEANING = re.compile(r"spark\.sql\.(ansi\.|caseSensitive|decimalOperations\.|legacy\.|parser\.|timestampType)")
_ABOUT_STORAGE = re.compile("parquet|avro|(?<!f)orc|csv|json|table|ctas|hive|partition", re.IGNORECASE)
_ON_BY_DEFAULT = ("spark.sql.groupByOrdinal", "spark.sql.orderByOrdinal", "spark.sql.groupByAliases")
_TIME_PARSER = "spark.sql.legacy.timeParserPolicy"
_USES_A_TIME_PATTERN = re.compile(r"unix_timestamp|unixtime|to_date|to_timestamp|date_format", re.IGNORECASE)
_OTHER_USERS = {"proxy-user": "", "principal": "spark.kerberos.principal", "keytab": "spark.yarn.keytab"}


def other_application(arguments: Sequence[str]) -> str:
    """Why the call is not one of DolphinScheduler's own application; nothing if it is."""
    if len(arguments) < 2 or not arguments[-2].endswith(".jar"):
        return "the job is not given to a jar"
    if '"writers"' not in arguments[-1]:
        return "this is not a data-quality job"
    words = [part for word in arguments[:-2] for part in (word.split("=", 1) if word.startswith("--") else [word])]
    classes = [value for flag, value in pairwise(words) if flag == "--class"]
    return "the main class is not DolphinScheduler's" if classes[-1:] not in ([], [MAIN_CLASS]) else ""


@dataclass(frozen=True)
class Submission:
    options: SparkOptions
    """The call's own, over those of spark-defaults.conf."""

    @classmethod
    def of(cls, words: Sequence[str], spark_home: Path | None) -> Submission:
        """`words` are those before the jar."""
        try:
            options = SparkOptions.parse(shlex.join(words))
            defaults = spark_defaults(options, spark_home)
        except ValueError as error:
            raise LeftToSparkError(f"the command cannot be read here: {error}") from None
        except OSError as error:
            raise LeftToSparkError(f"cannot read {error.filename}: {error.strerror}") from None
        submission = cls(SparkOptions.of({}, defaults) | options)
        if submission.options.conf.get(SWITCH, "").lower() == "false":
            raise LeftToSparkError(f"{SWITCH} is false")
        return submission

    @property
    def has_remote_driver(self) -> bool:
        return self.options.flags.get("deploy-mode") == "cluster"

    def settings_for(self, job: Job) -> dict[str, str]:
        """Those that the embedded engine follows. Raises LeftToSparkError for one that it would wrongly ignore."""
        settings = self.options.conf | job.settings
        sql = " ".join(getattr(part, "sql", "") for part in (*job.transformers, *job.writers))
        for key, value in settings.items():
            if _changes_the_answer(key, value, sql):
                raise LeftToSparkError(f"the setting {key} changes what SQL means")
        if any(isinstance(writer, FileWriter) and not Location.of(writer.path).is_local for writer in job.writers):
            for flag, key in _OTHER_USERS.items():
                if flag in self.options.flags or key in settings:
                    raise LeftToSparkError(f"with --{flag}, only Spark can write the error rows as the right user")
        java_options = self.options.flags.get("driver-java-options") or settings.get("spark.driver.extraJavaOptions")
        java_options = f"{settings.get('spark.driver.defaultJavaOptions', '')} {java_options or ''}"
        java_zones = re.findall(r"-Duser\.timezone=['\"]?([\w/+:-]+)", java_options)
        zone = settings.get(TIME_ZONE_SETTING) or "".join(java_zones[-1:])
        followed = ("spark.hadoop.", *LIMIT_SETTINGS.values())
        return {key: value for key, value in settings.items() if key.startswith(followed)} | {TIME_ZONE_SETTING: zone}


def _changes_the_answer(key: str, value: str, sql: str) -> bool:
    if key == _TIME_PARSER:  # the third policy only turns some NULLs into errors
        return value.upper() == "LEGACY" and bool(_USES_A_TIME_PATTERN.search(sql))
    if key in _ON_BY_DEFAULT:
        return value.lower() != "true"
    if not _CHANGES_MEANING.match(key) or _ABOUT_STORAGE.search(key):
        return False
    return value.lower() != REFERENCE_SETTINGS.get(key, "false").lower()
