"""The plan for a file's checks: each query, its place, the reason, and the checks that it serves."""

from dataclasses import dataclass

from click import style

from dq_application.job.report import Failure, Report, Statement
from dq_task.results import ExitStatus, exact_json
from dq_task.runner.preparation import Attempt
from dq_task.text import one_line, printable


@dataclass(frozen=True)
class Explanation:
    attempt: Attempt
    report: Report

    @property
    def exit_status(self) -> int:
        return ExitStatus.COULD_NOT_RUN if self._errors() else ExitStatus.OK

    def to_text(self) -> str:
        name, time = style(one_line(self.attempt.file.name), bold=True), self.attempt.time
        lines = [
            f"{name}, business time {time:%Y-%m-%d %H:%M:%S} {time.tzinfo}",
            one_line(f"Engine: {self.report.engine} ({self.report.reason})"),
        ]
        for number, statement in enumerate(self.report.statements, 1):
            lines += ["", style(one_line(f"Query {number}, in {statement.place}"), bold=True)]
            lines += [f"  For: {one_line(', '.join(self._served(statement)))}", f"  Why: {one_line(statement.reason)}"]
            lines += [f"    {style(printable(line.expandtabs(4)), fg='cyan')}" for line in statement.sql.split("\n")]
        for check, message in self._errors():
            lines += ["", f"{style('ERROR', fg='magenta', bold=True)} {one_line(check)}: {one_line(message)}"]
        return "\n".join(lines)

    def to_json(self) -> str:
        statements = [
            {"place": each.place, "sql": each.sql, "reason": each.reason, "checks": self._served(each)}
            for each in self.report.statements
        ]
        errors = [{"name": check, "message": message} for check, message in self._errors()]
        engine = {"engine": self.report.engine, "engine_reason": self.report.reason}
        return exact_json({"name": self.attempt.file.name, **engine, "statements": statements, "errors": errors})

    def _writers_of_checks(self) -> list[tuple[str, list[int]]]:
        pairs = zip(self.attempt.file.checks, self.attempt.compiled.writers, strict=True)
        return [(check.name, writers.positions) for check, writers in pairs]

    def _served(self, statement: Statement) -> list[str]:
        served = set(statement.writers)
        return [check for check, positions in self._writers_of_checks() if served.intersection(positions)]

    def _errors(self) -> list[tuple[str, str]]:
        failures = (
            (check, output.message)
            for check, positions in self._writers_of_checks()
            for position in positions
            if isinstance(output := self.report.outputs[position], Failure)
        )
        return list(dict.fromkeys(failures))
