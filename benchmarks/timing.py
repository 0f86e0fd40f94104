"""The method: whole processes, one warm-up, then runs taken in turn, every answer compared."""

import os
import statistics
import subprocess
import time
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Protocol

from tests.support.processes import run_watched

PLACES = 4
"""Each database gives an average to its own number of places."""


@dataclass(frozen=True)
class Answer:
    actual_values: list
    bad_keys: list[str] | None = None
    """The first column of every error row, sorted, if any were asked for."""

    def agrees_with(self, other):
        pairs = zip_longest(self.actual_values, other.actual_values, fillvalue="nan")
        same_rows = None in (self.bad_keys, other.bad_keys) or self.bad_keys == other.bad_keys
        return same_rows and all(abs(float(ours) - float(theirs)) < 10**-PLACES for ours, theirs in pairs)

    def __str__(self):
        values = ", ".join(f"{float(value):,.12g}" for value in self.actual_values)
        return values if self.bad_keys is None else f"{values} with {len(self.bad_keys):,} error rows"


class Contestant(Protocol):
    name: str
    folder: Path
    environment: dict[str, str]

    def command(self) -> list[str]:
        """Asked before each run, and not timed."""

    def answer(self, done: subprocess.CompletedProcess) -> Answer:
        """What the run found. Raises if it did not finish its work."""


@dataclass(frozen=True)
class Timing:
    name: str
    seconds: float
    peak_megabytes: float
    answer: Answer


class AnswersDifferError(Exception):
    pass


def race(contestants, runs, same_work=True):
    """Where the work differs, each must only agree with itself."""
    # Memory is sampled during the warm-up, because watching would take a share of the timed runs' processors.
    warm_ups, answers = {}, {}
    for each in contestants:
        warm_ups[each] = run_watched(each.command(), **process_options(each))
        answers[each] = each.answer(warm_ups[each])

    def confirm(contestant, found):
        for other in contestants if same_work else [contestant]:
            if not found.agrees_with(answers[other]):
                raise AnswersDifferError(
                    f"The answers differ. {other.name}: {answers[other]}. {contestant.name}: {found}."
                )

    confirm(contestants[0], answers[contestants[0]])
    seconds = {each: [] for each in contestants}
    for _ in range(runs):
        for contestant in contestants:
            command, options = contestant.command(), process_options(contestant)
            start = time.perf_counter()
            done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
            seconds[contestant].append(time.perf_counter() - start)
            confirm(contestant, contestant.answer(done))
    return [
        Timing(each.name, statistics.median(seconds[each]), warm_ups[each].peak_megabytes, answers[each])
        for each in seconds
    ]


def process_options(contestant):
    # With bytecode allowed, the warm-up compiles whatever an installer did not.
    return {"cwd": contestant.folder, "env": os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | contestant.environment}
