"""All columns of two tables compared by reladiff."""

import json

from benchmarks.peers import programs_of
from benchmarks.timing import Answer


class Reladiff:
    name = "reladiff"

    def __init__(self, workbench, tables, options=()):
        self.folder, self.environment = workbench.new_folder(), {"COLUMNS": "1000"}  # it wraps its lines
        places = (part for table in tables for part in (workbench.place_of(table).url, "orders"))
        settings = ["--columns=%", "--threads=2", "--assume-unique-key", "--skip-sort-results", "--json"]
        self._command = [programs_of("reladiff") / "reladiff", *places, *settings, *options]

    def command(self):
        return self._command

    def answer(self, done):
        if done.returncode or "ERROR" in done.stderr:
            raise RuntimeError(f"reladiff failed:\n{done.stdout}{done.stderr}")
        keys = {str(row[0]) for _, row in map(json.loads, done.stdout.splitlines())}
        return Answer([len(keys)], sorted(keys))
