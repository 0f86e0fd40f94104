"""`python -m tests.stored.keeping` uses today's dq, and keeps what it stored."""

import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from dq_task.caller import caller
from dq_task.store.tables import VERSION
from tests.stored import shop
from tests.stored.kept import CLUSTER, KEPT, stand_ins
from tests.support.dq_server import PASSWORD, start_server
from tests.support.furnished_server import JOB, furnished_server
from tests.support.griffin import GriffinProject
from tests.support.kafka import MockKafka
from tests.support.streams import Streams
from tests.support.webhook import start_webhook

_PROJECT = "/dolphinscheduler/projects/{project}"
_QUESTIONS = f"""
    /api/users /api/users/{{user}} /api/audit?size=200 /api/alert-groups /api/datasources /api/checks/{{saved}}
    /api/schedules /api/deadlines /api/waivers /api/results?size=200 /api/results/{{run_id}}/{{check_number}}
    /api/results/{{run_id}}/{{check_number}}/history /api/results/{{run_id}}/{{check_number}}/rows
    /api/v1/measures /api/v1/jobs/config?jobId={{job}} /api/v1/metrics/values?metricName={JOB}&size=10
    {_PROJECT} {_PROJECT}/process-definition/{{workflow}} {_PROJECT}/schedules?pageNo=1&pageSize=10
    /dolphinscheduler/data-quality/result/page?pageNo=1&pageSize=100
"""
_FILES = shutil.ignore_patterns("*.log", "store.db*", "lock", "spill", "tmp")


def keep(target, folder, webhook):
    ids, token = _use_the_server(folder)
    _use_the_command(folder, webhook)
    _use_a_stream(folder)
    shutil.copytree(folder, target / "files", ignore=_FILES)
    (target / "files/.dq").rename(target / "files/dot-dq")  # which git does not ignore
    shutil.copytree(Path(__file__).parents[2] / "sql", target, dirs_exist_ok=True)

    found = {"rows": _rows(folder / ".dq/store.db")}
    with start_server(folder) as server:
        answers = {path: server.admin.ask("GET", path) for path in _QUESTIONS.format_map(ids).split()}
    found["answers"] = {
        "api": answers,
        "login": {"name": "planted_owner", "password": PASSWORD},
        "token": token,
        "saved": ids["saved"],
        "history": json.loads(shop.dq(folder, "history", "--until", "2024-03-13", "--format", "json")),
        "next day": shop.run_day(folder, shop.NEXT_DAY),
    }
    for name, values in found.items():
        text = json.dumps(values, ensure_ascii=False, indent=1)
        for stand_in, value in (stand_ins(folder) | {"etl@worker": caller()}).items():
            text = text.replace(value, stand_in)
        (target / f"{name}.json").write_text(text + "\n", encoding="utf-8")


def _use_the_server(folder):
    with furnished_server(folder) as furnished:
        furnished.dq.admin.ask("PATCH", "/api/datasources/1", {"url": "sqlite:///private.db"})
        return furnished.ids, furnished.owner.token


def _use_the_command(folder, webhook):
    """The last day's alerts stay undelivered."""
    shop.write_files(folder)
    *days, _ = shop.ROWS_A_DAY
    for day in days:
        webhook.status = 500 if day == days[-1] else 200
        shop.run_day(folder, day)
    why = "--reason", "a replay", "--by", "ops"
    for file in shop.FILES:
        shop.dq(folder, "exclude", "--file", file, "--date", f"2024-03-{shop.EXCLUDED_DAY}", *why)
    shop.dq(folder, "waive", "waived", "--until", "2100-01-01", *why)


def _use_a_stream(folder):
    project = GriffinProject(folder, "embedded")
    project.config = json.loads((folder / "dq.yaml").read_text())
    with closing(MockKafka()) as kafka, closing(Streams(project)) as streams:
        streams.start(shop.stream_with_two_misses(kafka)[0])
        streams.cycle(1)
    (file,) = folder.glob(".dq/streams/*/state.json")
    state = json.loads(file.read_text().replace(kafka.id, CLUSTER))
    file.write_text(json.dumps(state | {"scratch": ""}))  # a path on this machine


def _rows(file):
    with closing(sqlite3.connect(file)) as store:
        store.row_factory = sqlite3.Row
        names = [name for (name,) in store.execute("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY 1")]
        return {name: list(map(dict, store.execute(f"SELECT * FROM {name}"))) for name in names}


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, start_webhook() as hook:
        os.environ["WEBHOOK"] = hook.url
        keep(KEPT / VERSION, Path(scratch).resolve(), hook)
