"""A task form as DolphinScheduler 3.2's worker starts it, with the shim for its SPARK_HOME."""

from dataclasses import replace

from benchmarks.contestants.literal_spark import latest_answer
from tests.support.quality_node import QualityNode
from tests.support.shim import Worker
from tests.support.upstream_tables import create_upstream_tables


class DqShim:
    name = "shim"

    def __init__(self, workbench, task, tables):
        self.folder = workbench.new_folder()
        self._worker = Worker(self.folder)
        self.environment = {"SPARK_HOME": str(self._worker.shim)}
        logins = {number: workbench.place_of(orders).database for number, orders in enumerate(tables, start=1)}
        store = workbench.new_database("mysql")
        create_upstream_tables(store)
        self._node = QualityNode(task, logins, store, self.folder.as_uri())

    def command(self):
        self._node = replace(self._node.retried(), name=f"run_{self._node.task_id}")
        (self.folder / "task.sh").write_text(self._node.script())
        return ["bash", "task.sh"]

    def answer(self, done):
        if done.returncode or self._worker.noted():
            raise RuntimeError(f"the shim did not run the job:\n{done.stdout}{done.stderr}")
        return latest_answer(self._node.store)
