"""A suite by Soda Core, with no samples and no telemetry."""

import json

import yaml

from benchmarks.peers import programs_of
from benchmarks.timing import Answer

_INVALID = {
    "matches": {"pattern": "valid regex"},
    "one_of": {"values": "valid values"},
    "length": {"min": "valid min length", "max": "valid max length"},
    "between": {"min": "valid min", "max": "valid max"},
}
_METRICS = {"not_null": "missing_count", "not_empty": "missing_count", "unique": "duplicate_count"}


class Soda:
    name = "Soda"

    def __init__(self, workbench, table):
        self.folder, self.environment = workbench.new_folder(), {"SODA_CORE_TELEMETRY_ENABLED": "false"}
        self.environment["HOME"] = str(self.folder)  # it keeps a file there
        place = workbench.place_of(table).database
        login = {"host": place.host, "port": place.port, "username": place.user, "password": place.password}
        kind = {"type": "mysql"} if place.kind == "mysql" else {"type": "postgres", "schema": "public"}
        checks = [_in_sodacl(number, check) for number, check in enumerate(table.suite()["checks"])]
        (self.folder / "source.yml").write_text(
            yaml.dump({"data_source shop": {**kind, **login, "database": place.name}})
        )
        (self.folder / "checks.yml").write_text(yaml.dump({"checks for orders": checks}))
        self._soda, self._results = programs_of("soda") / "soda", self.folder / "results.json"

    def command(self):
        self._results.unlink(missing_ok=True)
        return [self._soda, "scan", "-d", "shop", "-c", "source.yml", "-srf", self._results, "checks.yml"]

    def answer(self, done):
        if done.returncode > 2 or not self._results.exists():
            raise RuntimeError(f"Soda gave no verdict:\n{done.stdout}{done.stderr}")
        checks = sorted(json.loads(self._results.read_text())["checks"], key=lambda check: int(check["name"]))
        return Answer([check["diagnostics"]["value"] for check in checks])


def _in_sodacl(number, check):
    rule = check["rule"]
    settings = {theirs: check[ours] for ours, theirs in _INVALID.get(rule, {}).items()}
    settings |= {"missing values": [""]} if rule == "not_empty" else {}
    metric = "invalid_count" if rule in _INVALID else _METRICS.get(rule, rule)
    subject = f"{metric}({check['column']})" if "column" in check else metric
    return {
        f"{subject} {'> 0' if 'fail_when' in check else '= 0'}": {"name": str(number), "samples limit": 0, **settings}
    }
