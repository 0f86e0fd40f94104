"""`dq run` with its default settings unless a row says otherwise."""

import json

from benchmarks.timing import Answer
from tests.support.project import DQ, parts, read_csv


class Dq:
    def __init__(self, workbench, task, tables, options=(), settings=None, name="dq"):
        self.name = name
        self.folder, self.environment, self._options = workbench.new_folder(), {}, options
        datasources = {
            name: {"id": number, **workbench.place_of(orders).datasource}
            for number, (name, orders) in enumerate(zip(("shop", "dw"), tables, strict=False), start=1)
        }
        (self.folder / "dq.yaml").write_text(json.dumps({"datasources": datasources, **(settings or {})}))
        (self.folder / "task.json").write_text(json.dumps(task))

    def command(self):
        return [DQ, "run", "task.json", "--format", "json", *self._options]

    def answer(self, done):
        if done.returncode not in (0, 1) or not done.stdout:
            raise RuntimeError(f"dq gave no verdict:\n{done.stdout}{done.stderr}")
        checks = json.loads(done.stdout)["checks"]
        files = [part for check in checks if check["error_rows"] for part in parts(check["error_rows"])]
        keys = [row[0] for file in files for row in read_csv(file)[1:]]
        return Answer([check["actual"] for check in checks], None if "--error-rows" in self._options else sorted(keys))
