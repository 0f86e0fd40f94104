"""A Griffin accuracy rule with an HDFS sink: by `dq griffin`, and by Griffin's own SQL in one Spark application."""

import json
import shutil
from pathlib import Path

from benchmarks.contestants.literal_spark import LocalSpark
from benchmarks.timing import Answer
from tests.support.griffin import TMST, definition, rule
from tests.support.project import DQ

APPLICATION = Path(__file__).with_name("griffin_accuracy_application.py")
COLUMNS = ("id", "amount")
SIDES = ("source", "target")


class DqGriffin:
    name = "dq"

    def __init__(self, workbench, tables):
        self.folder, self.environment = workbench.new_folder(), {}
        files = _files(workbench, tables)
        sources = {name: {"type": "file", "config": {"paths": [file]}} for name, file in files.items()}
        accuracy = rule("accuracy", _for_all("source.{0} = target.{0}"))
        env = {"spark": {}, "sinks": [{"name": "files", "type": "hdfs", "config": {"path": str(self.folder / "sink")}}]}
        (self.folder / "dq.yaml").write_text("{}")
        (self.folder / "env.json").write_text(json.dumps(env))
        (self.folder / "measure.json").write_text(json.dumps(definition(sources, rules=[accuracy], sinks=["files"])))

    def command(self):
        shutil.rmtree(self.folder / "sink", ignore_errors=True)
        return [DQ, "griffin", "env.json", "measure.json"]

    def answer(self, done):
        return _answer(done, self.folder / f"sink/orders/{TMST}")


class GriffinSql:
    name = "Griffin's SQL in Spark"

    def __init__(self, workbench, tables):
        self.folder, self._spark = workbench.new_folder(), LocalSpark()
        self.environment, self._files = self._spark.environment, _files(workbench, tables)

    def command(self):
        shutil.rmtree(self.folder / "sink", ignore_errors=True)
        matched = _for_all("coalesce(source.{0}, '') = coalesce(target.{0}, '')")
        missed = f"(NOT ({_for_all('source.{0} IS NULL')})) AND ({_for_all('target.{0} IS NULL')})"
        job = {
            "sources": self._files,
            "tmst": TMST,
            "missed": f"SELECT source.* FROM source LEFT JOIN target ON {matched} WHERE {missed}",
            "sink": str(self.folder / "sink"),
        }
        return self._spark.command(APPLICATION, json.dumps(job))

    def answer(self, done):
        return _answer(done, self.folder / "sink")


def _files(workbench, tables):
    return {name: str(workbench.place_of(table).file) for name, table in zip(SIDES, tables, strict=True)}


def _for_all(template):
    return " AND ".join(map(template.format, COLUMNS))


def _answer(done, folder):
    if done.returncode:
        raise RuntimeError(f"the measure failed:\n{done.stdout}{done.stderr}")
    value = json.loads((folder / "_METRICS").read_text())["value"]
    lines = [line for file in folder.glob("__missRecords*") for line in file.read_text().splitlines()]
    keys = sorted(str(json.loads(line)["id"]) for line in lines)
    return Answer([value[name] for name in ("total", "miss", "matched", "matchedFraction")], keys)
