"""The twelve checks by cuallee, on DuckDB."""

import json
from pathlib import Path

import duckdb

from benchmarks.peers import programs_of
from benchmarks.timing import Answer

SCRIPT = Path(__file__).with_name("cuallee_script.py")


class Cuallee:
    """It only confirms a maximum or a mean that it is given, and counts surplus rows where dq counts repeated values.

    So those are worked out beforehand, untimed, and stand as its answer where it agrees.
    """

    name = "cuallee"

    def __init__(self, workbench, table):
        self.folder, self.environment = workbench.new_folder(), {}
        self._file, self._python = workbench.place_of(table).file, programs_of("cuallee") / "python"
        self._rows, self._max, self._mean = self._ask("count(*), max(amount), avg(amount) FROM orders")
        self._repeats = [
            self._ask(
                f"count(*), coalesce(sum(n - 1), 0) FROM (SELECT count(*) n FROM orders GROUP BY {key}) WHERE n > 1"
            )
            for key in ("id", "email")
        ]

    def command(self):
        return [self._python, "-I", SCRIPT, self._file, str(self._max), repr(self._mean)]

    def answer(self, done):
        if done.returncode:
            raise RuntimeError(f"cuallee failed:\n{done.stdout}{done.stderr}")
        rows, *counts, other_max, other_mean, id_surplus, email_surplus = json.loads(done.stdout)
        if [other_max, other_mean, id_surplus, email_surplus] != [0, 0, *(surplus for _, surplus in self._repeats)]:
            raise RuntimeError(f"cuallee found other values: {done.stdout}")
        return Answer([rows, *counts, self._max, self._mean, *(values for values, _ in self._repeats)])

    def _ask(self, query):
        return duckdb.sql(f"WITH orders AS (FROM '{self._file}') SELECT {query}").fetchall()[0]
