"""Time dq beside its peers, and print a Markdown table."""

import argparse
import compileall
import re
import sys
from pathlib import Path

import dq_application
import dq_task
from benchmarks import report
from benchmarks.rows import ROWS
from benchmarks.timing import AnswersDifferError, race
from benchmarks.workbench import open_workbench
from tests.support.programs import MissingProgramError


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "rows",
        nargs="*",
        metavar="ROW",
        help=f"any of {' '.join(ROWS)} (default: all); F6 is all its parts, and S all its rows",
    )
    parser.add_argument("--runs", type=int, default=3, help="timed runs after the warm-up (default and least: 3)")
    parser.add_argument("--scale", type=float, default=1, help="multiply the size of every table by this")
    options = parser.parse_args()
    parts = {name: [row for row in ROWS if re.match(rf"{re.escape(name)}[0-9.]", row)] for name in options.rows}
    options.rows = [row for name in options.rows for row in parts[name] or [name]]
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"no such row: {' '.join(sorted(unknown))}; the rows are {' '.join(ROWS)}")
    if options.runs < 3:
        parser.error("a median needs at least 3 runs")
    return options


def main():
    options = parse_arguments()
    for package in (dq_application, dq_task):
        compileall.compile_dir(Path(package.__file__).parent, quiet=1)
    with open_workbench(options.scale) as workbench:
        timings = {}
        for name in options.rows or ROWS:
            row = ROWS[name]
            print(f"{name}: {row.work}", file=sys.stderr)
            runs = 1 if row.is_timed_once else options.runs
            timings[name] = race([contestant(workbench) for contestant in (row.ours, row.peer)], runs, row.same_work)
            print(" ", report.line(name, *timings[name]), file=sys.stderr)
        print(report.table(timings), report.conditions(workbench, options.runs), sep="\n\n")


if __name__ == "__main__":
    try:
        main()
    except (AnswersDifferError, MissingProgramError) as error:
        sys.exit(str(error))
