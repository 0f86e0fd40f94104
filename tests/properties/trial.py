"""Runs cases on a source, and says where dq and the reference differ."""

import json
import shutil
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import dq_task
from tests.properties.reference import NOW, Reference, key_of
from tests.properties.sources import error_rows
from tests.properties.tables import as_float32


@dataclass(frozen=True)
class Trial:
    folder: Path
    datasource: dict
    reference: Reference
    engine: str = "embedded"

    def differences(self, cases, writes_rows=True):
        """The cases' suite checks make one run, and their forms one batch."""
        config = self.folder / "dq.yaml"
        settings = {"timezone": self.reference.zone.key, "datasources": {"source": {"id": 1, **self.datasource}}}
        config.write_text(json.dumps(settings))
        cases = sorted(cases, key=lambda case: case.is_form)
        checks = [{"name": f"c{number}", **case.as_check()} for number, case in enumerate(cases) if not case.is_form]
        documents = [{"datasource": "source", "table": "t", "allow_empty": True, "checks": checks}] if checks else []
        documents += [case.as_form() for case in cases if case.is_form]
        files = [self.folder / f"{number:04}.json" for number in range(len(documents))]
        for file, document in zip(files, documents, strict=True):
            file.write_text(json.dumps(document, ensure_ascii=False), encoding="utf-8")
        results = dq_task.run(files, config=config, time=NOW, engine=self.engine, error_rows=None if writes_rows else 0)
        found = [
            f"{case}: {difference}"
            for case, result in zip(cases, results.checks, strict=True)
            if (difference := self._difference(case, result, writes_rows))
        ]
        shutil.rmtree(self.folder / ".dq" / "errors", ignore_errors=True)
        return found

    def _difference(self, case, result, writes_rows):
        answer = case.answer(self.reference)
        if answer.is_error != (result.outcome == "error") or not _is_near(result.actual, answer):
            wanted = "an error" if answer.is_error else answer.actual
            return f"{result.actual} where the reference has {wanted} ({result.message})"
        if answer.expected and not _is_near(result.expected, answer.expected):
            return f"expected {result.expected} where the reference has {answer.expected.actual} ({result.message})"
        if (answer.rows is None and answer.groups is None) or not writes_rows:
            return None
        written = error_rows(Path(result.error_rows)) if result.error_rows else []
        if not len(written) == result.error_row_count == answer.actual:
            return f"{len(written)} error rows, reported as {result.error_row_count}, for a count of {answer.actual}"
        if answer.groups is not None:
            return _difference_of_groups(
                answer.groups, dict(zip(self._keys(written, case.group_by), written, strict=True))
            )
        columns = list(answer.rows[0]) if answer.rows else []
        wanted = Counter(tuple(key_of(row[name]) for name in columns) for row in answer.rows)
        got = Counter(self._keys(written, columns))
        if got != wanted:
            return f"the error rows lack {list(wanted - got)[:1]} and have {list(got - wanted)[:1]}"
        return None

    def _keys(self, written, columns):
        samples = {name: self._sample(name) for name in columns}
        return [tuple(key_of(_read(row[name], name, samples[name])) for name in columns) for row in written]

    def _sample(self, name):
        rows = self.reference.rows + self.reference.target_rows
        return next((row[name] for row in rows if row[name] is not None), "")


def _difference_of_groups(answers, written):
    for key, answer in answers.items():
        if key not in written:
            return f"the group {key} is not among {list(written)[:5]}"
        for name, wanted in (("actual", answer), ("expected", answer.expected)):
            text = written[key][name]
            if wanted and not _is_near(text and Decimal(text), wanted):
                return f"the {name} value of the group {key} is {text} where the reference has {wanted.actual}"
    return None


def _is_near(actual, answer):
    if actual is None or answer.actual is None:
        return actual is answer.actual
    return actual.is_finite() and abs(Fraction(actual) - Fraction(answer.actual)) <= answer.slack


def _read(text, name, sample):
    """A cell of an error row, as a value of the type of `sample`."""
    if text is None:
        return None
    if isinstance(sample, date):
        return (datetime if isinstance(sample, datetime) else date).fromisoformat(text)
    if isinstance(sample, float):
        return as_float32(float(text)) if name == "single" else float(text)
    return text if isinstance(sample, str) else Decimal(text)
