"""What spark-submit runs: the steps that Griffin makes of an accuracy rule. It caches the missed rows, as they do."""

import json
import sys
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql.functions import lit

METRICS = """SELECT total, miss, total - miss AS matched, coalesce((total - miss) / total, 1.0) AS matchedFraction
    FROM (SELECT COUNT(*) AS total FROM source) CROSS JOIN (SELECT COUNT(*) AS miss FROM missed)"""

job = json.loads(sys.argv[1])
spark = SparkSession.builder.appName("griffin").getOrCreate()

for view, file in job["sources"].items():
    spark.read.parquet(file).withColumn("__tmst", lit(job["tmst"])).createOrReplaceTempView(view)
missed = spark.sql(job["missed"]).cache()
missed.createOrReplaceTempView("missed")

sink = Path(job["sink"])
sink.mkdir()
(sink / "_METRICS").write_text(json.dumps({"value": spark.sql(METRICS).first().asDict()}))
(sink / "__missRecords").write_text("".join(f"{line}\n" for line in missed.toJSON().collect()))

spark.stop()
