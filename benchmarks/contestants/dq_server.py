"""The same checks through `POST /api/run` on a warm server, with curl as the caller."""

import json
import os
import sqlite3
from contextlib import closing

from benchmarks.contestants.dq import Dq
from benchmarks.timing import Answer
from tests.support.dq_server import ADMIN_TOKEN, start_server

WORKERS = min(2 * os.process_cpu_count(), 8)  # the default
RUNS, CLIENTS, RUNS_TO_WARM_UP = 1000, 20, 20


class DqServer(Dq):
    def __init__(self, workbench, task, tables, options=()):
        super().__init__(workbench, task, tables, options)
        server = workbench.stack.enter_context(start_server(self.folder, workers=WORKERS))
        self.url = f"{server.url}/api/run" + "?error_rows=0" * ("--error-rows" in options)
        for _ in range(2 * WORKERS):
            server.admin.post(self.url.removeprefix(server.url), (self.folder / "task.json").read_bytes())

    def command(self):
        return [
            "curl",
            "--silent",
            "--noproxy",
            "*",
            "-H",
            f"token: {ADMIN_TOKEN}",
            "--data-binary",
            "@task.json",
            self.url,
        ]


class ManyRuns:
    """Each must answer, and be on record."""

    sent = 0

    def next_count(self):
        count = RUNS if self.sent else RUNS_TO_WARM_UP
        self.sent, self._expected = self.sent + count, (count, self._recorded() + count)
        return count

    def answer(self, done):
        answers = [json.loads(line) for line in done.stdout.replace("}{", "}\n{").splitlines()]
        if (len(answers), self._recorded()) != self._expected:
            raise RuntimeError(f"{self.name} lost runs: {len(answers)} answers, {self._recorded()} on record")
        return Answer(sorted({check["actual"] for answer in answers for check in answer["checks"]}))

    def _recorded(self):
        if not (store := self.folder / ".dq" / "store.db").exists():
            return 0
        with closing(sqlite3.connect(store)) as connection:
            return connection.execute("SELECT count(*) FROM dq_run").fetchone()[0]


class ManyOnServer(ManyRuns, DqServer):
    def command(self):
        parallel = ["--parallel", "--parallel-immediate", "--parallel-max", str(CLIENTS)]
        return [*super().command(), *parallel, *[self.url] * (self.next_count() - 1)]


class ManyByCommand(ManyRuns, Dq):
    def command(self):
        (self.folder / "turns").write_text("again\n" * self.next_count())
        return ["xargs", "--arg-file=turns", "--max-procs=2", "-I", "{}", *super().command()]
