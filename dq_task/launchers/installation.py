"""The Spark that this machine's administrator installed: where it is, and what its site sets."""

import os
import re
import shutil
from pathlib import Path

from dq_task.spark_options import SparkOptions

HOME_VARIABLES = ("SPARK_HOME", "SPARK_HOME2")


def users_spark_homes() -> list[str]:
    """Those that the variables name, else the PATH's."""
    homes = [os.environ[name] for name in HOME_VARIABLES if os.environ.get(name)]
    script = shutil.which("spark-submit")
    # pip puts a copy of PySpark's script beside Python.
    if homes or not script or Path(script).with_name("find_spark_home.py").exists():
        return homes
    return [str(Path(script).resolve().parents[1])]


def spark_defaults(options: SparkOptions, spark_home: str | Path | None) -> dict[str, str]:
    """The settings of the properties file that spark-submit would read. Raises OSError if it is unreadable."""
    folder = os.environ.get("SPARK_CONF_DIR") or (spark_home and Path(spark_home, "conf"))
    file = options.flags.get("properties-file") or (folder and Path(folder, "spark-defaults.conf"))
    text = Path(file).read_text(errors="replace") if file and Path(file).is_file() else ""
    lines = re.sub(r"\\\r?\n[ \t]*", "", text).splitlines()
    pairs = (re.fullmatch(r"\s*(spark[^\s=:]*)\s*[=:]?\s*(.*?)\s*", line) for line in lines)
    return {pair[1]: re.sub(r"\\(.)", r"\1", pair[2]) for pair in pairs if pair}
