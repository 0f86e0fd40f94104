"""A user's files, and what that user does on the day after a store was kept. Later releases must read these too."""

import json
import subprocess

from tests.support.forms import ROW_COUNT, form
from tests.support.griffin import rule
from tests.support.kafka import source, streaming
from tests.support.project import DQ

SUITE = """
datasource: lake
table: orders.csv
filter: dt = '$[yyyyMMdd]'
checks:
  - {name: 行数, rule: row_count, expected: last_7_days_avg, fail_when: deviation > 50%}
  - {name: sum, rule: sum, column: amount, expected: last_7_days_avg, fail_when: deviation > 50%}
  - {name: by city, rule: row_count, group_by: city, expected: last_7_days_avg, fail_when: deviation > 90%}
  - {name: cities, rule: drift, column: city}
  - {name: columns, rule: schema}
  - {name: waived, rule: not_null, column: note}
"""
ROWS_A_DAY = {11: 10, 12: 60, 13: 14, 14: 12}
EXCLUDED_DAY, NEXT_DAY = 12, 14
FILES = ("orders.yaml", "form.json")


def write_files(folder):
    alerts = {"alerts": {"default": [{"type": "webhook", "url": "${env:WEBHOOK}"}]}}
    (folder / "dq.yaml").write_text(json.dumps(json.loads((folder / "dq.yaml").read_text()) | alerts))
    (folder / "orders.yaml").write_text(SUITE, encoding="utf-8")
    counting = {"src_filter": "dt = '$[yyyyMMdd]'", "src_datasource_id": 2}
    task = form(ROW_COUNT, "orders.csv", expected="7 days", fails_when="deviation > 50", **counting)
    (folder / "form.json").write_text(json.dumps(task))
    rows = (
        f"202403{day},{('上海', 'Xian')[number % 2]},123456789.0123456789,\n"
        for day, count in ROWS_A_DAY.items()
        for number in range(count)
    )
    (folder / "lake").mkdir(exist_ok=True)
    (folder / "lake/orders.csv").write_text("dt,city,amount,note\n" + "".join(rows), encoding="utf-8")


def dq(folder, *arguments):
    done = subprocess.run([DQ, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode < 2, done.stderr
    return done.stdout


def run_day(folder, day):
    """Each check's verdict, with all the digits of its numbers."""
    printed = dq(folder, "run", *FILES, "--time", f"2024-03-{day}", "--format", "json")
    checks = json.loads(printed, parse_float=str)["checks"]
    return [[check[key] for key in ("name", "outcome", "actual", "expected")] for check in checks]


def stream_with_two_misses(kafka):
    """Gives its measure, and the topic on which the matches may still come."""
    topics = {"src": kafka.new_topic(), "tgt": kafka.new_topic()}
    kafka.send(topics["src"], [{"id": 1}, {"id": 2}, {"id": 3}], partitions=1)
    kafka.send(topics["tgt"], [{"id": 1}], partitions=1)
    sources = [
        source(name, kafka.connector(topic), time_range=("-30s", "0"), updatable=name == "src")
        for name, topic in topics.items()
    ]
    return streaming(sources, rule("accuracy", "src.id = tgt.id")), topics["tgt"]
