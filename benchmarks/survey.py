"""Time every rule and command once on each kind of source, on awkward tables, to find what is slow. No peer runs."""

import argparse
import json
import subprocess
import sys
import time
from contextlib import chdir
from dataclasses import dataclass
from itertools import pairwise

import dq_task
from benchmarks.contestants.dq import Dq
from benchmarks.contestants.dq_shim import DqShim
from benchmarks.tables import Messages, WideOrders
from benchmarks.timing import Answer, process_options
from benchmarks.workbench import open_workbench
from tests.support import forms
from tests.support.project import DQ

SOURCES = ("mysql", "postgresql", "sqlite", "parquet", "csv")
TIME = "2024-03-31 06:00:00"
ANY = {"fail_when": "actual < 0"}
COPY = {"datasource": "dw", "table": "orders"}
DAILY = "day = '$[yyyy-MM-dd-1]'"

CHECKS = {
    "row_count": ANY,
    "not_null": {"column": "score"},
    "not_empty": {"column": "body"},
    "always_null": {"column": "score"},
    "between": {"column": "price", "min": 1, "max": 9000},
    "length": {"column": "body", "max": 400},
    "matches": {"column": "phone", "pattern": r"^1[3-9]\d{9}$"},
    "not_matches": {"column": "body", "pattern": "(?i)abc+d0"},
    "one_of": {"column": "tenant", "values": ["主站", "t1", "t2"]},
    "none_of": {"column": "tenant", "values": ["t1", "t2"]},
    "condition": {"sql": "seen_at > sent_at"},
    "fits_type": {"column": "quantity", "type": "decimal(8,2)"},
    "fits_format": {"column": "stamp", "format": "yyyy-MM-dd HH:mm:ss"},
    "unique": {"column": "token"},
    "unique, sparse numbers": {"column": "serial"},
    "unique, skewed": {"column": "tenant"},
    "unique, long text": {"column": "body"},
    "unique_count": {"column": "token", **ANY},
    "distinct_count": {"column": "token", **ANY},
    "histogram": {"column": "tenant", **ANY},
    **{rule: {"column": "body", **ANY} for rule in ("min_length", "max_length", "avg_length")},
    **{rule: {"column": "price", **ANY} for rule in ("min", "max", "sum", "avg", "median", "stddev", "variance")},
    "percentile": {"column": "score", "percent": 95, **ANY},
    "freshness": {"column": "sent_at", "max_age": "2d"},
    "late_rows": {"column": "seen_at", "since": "sent_at", "max_delay": "15m"},
    "drift": {"column": "price"},
    "drift, categories": {"column": "tenant"},
    "schema": {},
    "sql": {"query": "SELECT count(*) FROM ${src_table} WHERE day > '2024-03-20'", **ANY},
    "compare": {"of": "sum", "column": "price", "target": COPY},
    "fluctuation": {"filter": DAILY, "fail_when": "deviation > 50%"},
    "exists_in": {"columns": ["token", "score"], "target": COPY},
    "diff": {"key": "token", "target": COPY},
    "not_null, by 5,000 groups": {"column": "score", "group_by": "tenant"},
    "sum, by 5,000 groups": {"column": "price", "group_by": "tenant", **ANY},
}

FORMS = {
    "null": forms.form(forms.NULL, "orders", src_field="score"),
    "length": forms.form(forms.LENGTH, "orders", src_field="body", logic_operator=">", field_length="400"),
    "regex": forms.form(forms.REGEX, "orders", src_field="phone", regexp_pattern="^1[3-9][0-9]{9}$"),
    "uniqueness": forms.form(forms.UNIQUENESS, "orders", src_field="token"),
    "enumeration": forms.form(forms.ENUM, "orders", src_field="tenant", enum_list="'主站','t1'"),
    "row count": forms.form(forms.ROW_COUNT, "orders"),
    "accuracy": forms.accuracy("orders", "orders", ["token", "price"], target_connector_type=1),
}


@dataclass
class Survey:
    workbench: object
    rows: int

    def checks(self, name, kind):
        dq = self._dq(kind, _check_named(name))
        return _timed([*dq.command(), "--time", TIME], dq)

    def from_python(self, name, kind):
        """In a process that has run a check before."""
        dq = self._dq(kind, _check_named(name))
        start = time.perf_counter()
        with chdir(dq.folder):
            result = dq_task.run("task.json", time=TIME)
        return time.perf_counter() - start, Answer([result.checks[0].actual or 0])

    def command(self, name, kind):
        words, _, wide = name.partition(", ")
        table = WideOrders(kind, self.rows // 10, sets=40) if wide else None
        if words == "run":
            dq = Dq(self.workbench, table.suite(), [table])
            return _timed(dq.command(), dq)
        if words == "diff":
            task = {
                "datasource": "shop",
                "table": "orders",
                "checks": [{"rule": "diff", "key": "code_0", "target": COPY}],
            }
            dq = Dq(self.workbench, task, [table, WideOrders("postgresql", table.rows, sets=40)])
            return _timed(dq.command(), dq)
        dq = self._dq(kind, {"rule": "not_empty", "column": "phone", "filter": DAILY}, table)
        days = ["task.json", "--from", "2024-03-02", "--to", "2024-03-31"]
        return _timed([DQ, words, *(days if words == "backfill" else ["shop", "orders", "--all-rows"])], dq)

    def shim(self, name, kind):
        if kind not in ("mysql", "postgresql"):
            return None, None
        task = json.loads(json.dumps(FORMS[name]))
        task["ruleInputParameter"]["src_connector_type"] = int(kind == "postgresql")
        shim = DqShim(self.workbench, task, self._tables(kind))
        return _timed(shim.command(), shim)

    def _dq(self, kind, check, table=None):
        task = {"datasource": "shop", "table": "orders", "checks": [check]}
        return Dq(self.workbench, task, [table] if table else self._tables(kind))

    def _tables(self, kind):
        return [Messages(kind, self.rows), Messages("postgresql", self.rows, where="serial % 997 <> 0")]


WORKS = {
    "cli": (Survey.checks, CHECKS),
    "python": (Survey.from_python, CHECKS),
    "command": (
        Survey.command,
        ["profile", "suggest", "backfill", *(f"{each}, 200 columns" for each in ("run", "diff", "profile", "suggest"))],
    ),
    "shim": (Survey.shim, FORMS),
}


def _check_named(name):
    return {"rule": name.partition(",")[0], **CHECKS[name]}


def _timed(command, contestant):
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **process_options(contestant))
    seconds = time.perf_counter() - start
    if done.returncode not in (0, 1):
        raise RuntimeError(f"{command} gave no verdict:\n{done.stdout}{done.stderr}")
    if command[1] == "run":
        return seconds, Answer([check["actual"] or 0 for check in json.loads(done.stdout)["checks"]])
    return seconds, contestant.answer(done) if isinstance(contestant, DqShim) else None


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.survey", description=__doc__)
    parser.add_argument("works", nargs="*", metavar="WORK", help="the start of a line's name, such as cli:unique")
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--sources", nargs="+", choices=SOURCES, default=SOURCES)
    options = parser.parse_args()
    print("| Seconds |", " | ".join(options.sources), "|\n|" + " --- |" * (len(options.sources) + 1))
    with open_workbench(1) as workbench:
        survey, faults = Survey(workbench, options.rows), []
        for way, (work, names) in WORKS.items():
            for name in (each for each in names if f"{way}:{each}".startswith((*options.works,) or "")):
                times, answers = zip(*(work(survey, name, kind) for kind in options.sources), strict=True)
                print(f"| {way}:{name} |", *(f"{each:.2f} |" if each else "|" for each in times), flush=True)
                if not all(one.agrees_with(other) for one, other in pairwise(filter(None, answers))):
                    faults.append(f"The answers to {name} differ: {'; '.join(map(str, answers))}")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
