"""Finds all the mistakes in dq.yaml and in files of checks, and reads no data."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from pathlib import Path

from dq_application.job.report import Failure
from dq_task.check import Check
from dq_task.configuration.config import Config, load_config
from dq_task.errors import InputError, Mistake, distinct, mistakes_of
from dq_task.inputs import read_checks
from dq_task.inputs.documents import Document
from dq_task.inputs.folders import Sources, find_documents
from dq_task.inputs.sets import holds_only_sets, mistakes_in_sets
from dq_task.inputs.suites import PartlyReadError
from dq_task.results import ExitStatus
from dq_task.runner.business_time import business_time, given_time
from dq_task.runner.preparation import Attempt, Preparation
from dq_task.text import counted, shorten
from dq_task.validation.offline_config import GUESSES, OfflineConfig
from dq_task.validation.sql_probes import refused_conditions


@dataclass(frozen=True)
class Validation:
    mistakes: list[Mistake]
    files: int = 0
    checks: int = 0
    notes: tuple[str, ...] = ()

    @property
    def exit_status(self) -> int:
        return (ExitStatus.WRONG_INPUT if self.mistakes else ExitStatus.OK).value

    def to_dict(self) -> dict[str, object]:
        mistakes = [
            {**{key: value or None for key, value in place._asdict().items()}, "message": complaint}
            for place, complaint in self.mistakes
        ]
        counts = {"exit_status": self.exit_status, "files": self.files, "checks": self.checks}
        return {**counts, "mistakes": mistakes, "notes": self.notes}


def validate(
    source: Sources = (),
    *,
    config: Config | str | Path | None = None,
    time: str | datetime | None = None,
    biz_date: str | date | None = None,
    parameters: Mapping[str, object] | None = None,
    connect: bool = False,
    engine: str = "auto",
) -> Validation:
    """With `connect`, tables and columns are looked up too, which needs the datasources' secrets."""
    try:
        real = config if isinstance(config, Config) else load_config(config)
    except InputError as error:
        return Validation(mistakes_of(error), notes=_unchecked(source))
    offline = OfflineConfig(real.file, real.entries, own_datasources=real.own_datasources)
    guesses = [replace(offline, guess=kind) for kind in GUESSES] if offline.guessed else [offline]
    mistakes = _under_every_guess(list(guess.mistakes()) for guess in guesses) + mistakes_in_sets(None, offline)
    if any(mistake.place.field == "timezone" for mistake in mistakes):
        return Validation(distinct(mistakes), notes=_unchecked(source))

    moment = business_time(given_time(time, biz_date), offline.timezone)
    preparation, found = Preparation.of(real, parameters), find_documents(source, offline, wants_checks=False)
    mistakes += found.mistakes
    for document in (*found.files_of_sets, *found.documents):
        mistakes += (
            mistakes_in_sets(document, offline) if "sets" in document.values or holds_only_sets(document) else []
        )
    checks, notes = 0, [] if real.file.exists() else [f"there is no {real.file}; name the configuration with --config"]
    for document in found.documents:
        readings: list[Sequence[Check]] = []
        trials = (_mistakes_in(document, replace(preparation, config=guess), moment, readings) for guess in guesses)
        own = _under_every_guess(trials)
        mistakes += own or (_mistakes_in(document, preparation, moment, readings, engine) if connect else [])
        readable = max(readings, key=len, default=())
        checks += len(readable)
        notes += _notes_on(readable, document)
    if offline.guessed and not connect:
        notes.append(f"a secret holds the URL of {', '.join(offline.guessed)}, so any database's SQL is accepted there")
    return Validation(distinct(mistakes), len(found.documents) + len(found.files_of_sets), checks, tuple(notes))


def _notes_on(checks: Sequence[Check], document: Document) -> Iterator[str]:
    """What a run would say about how the checks were read."""
    subjects: dict[str, list[str]] = {}
    for check in checks:
        for note in check.notes:
            subjects.setdefault(note, []).append(check.name)
    for note, names in subjects.items():
        about = "" if len(names) == len(checks) else f", {shorten(', '.join(names), 80)}"
        yield f"{document.label}{about}: {note}"


def _unchecked(source: Sources) -> tuple[str, ...]:
    return ("files of checks can be validated only once dq.yaml can be read",) if source else ()


def _under_every_guess(trials: Iterator[list[Mistake]]) -> list[Mistake]:
    """Those of the first trial whose places are wrong in all the others too."""
    mistakes = next(trials)
    while mistakes and (others := next(trials, None)) is not None:
        places = {mistake.place for mistake in others}
        mistakes = [mistake for mistake in mistakes if mistake.place in places]
    return mistakes


def _mistakes_in(
    document: Document,
    preparation: Preparation,
    time: datetime,
    readings: list[Sequence[Check]],
    engine: str | None = None,
) -> list[Mistake]:
    """Each step goes on with the checks that passed the one before. With an `engine`, the last one connects."""
    mistakes: list[Mistake] = []
    try:
        file = read_checks(document, preparation.config, time, preparation.parameters)
    except InputError as error:
        mistakes += mistakes_of(error)
        if not (isinstance(error, PartlyReadError) and error.readable and error.readable.checks):
            return mistakes
        file = error.readable
    readings.append(file.checks)
    while file.checks:
        try:
            attempt = preparation.compiled(document, file, time)
            attempt.check_sql()
            if file.spark_options:
                file.spark_options()
            return mistakes + (_not_in_catalogue(attempt, engine) if engine else [])
        except InputError as error:
            mistakes += mistakes_of(error)
        blamed = {mistake.place for mistake in mistakes}
        others = tuple(check for check in file.checks if check.place_in(file) not in blamed)
        file = replace(file, checks=others if len(others) < len(file.checks) else ())
    return mistakes


def _not_in_catalogue(attempt: Attempt, engine: str) -> list[Mistake]:
    """A fault that many checks share, such as a missing table, is told once."""
    report, file = attempt.report(engine, explain=True), attempt.file
    victims: dict[str, list[Check]] = {}
    sound: list[Check] = []
    for check, writers in zip(file.checks, attempt.compiled.writers, strict=True):
        outputs = (report.outputs[position] for position in writers.positions)
        failure = next((output for output in outputs if isinstance(output, Failure)), None)
        (victims.setdefault(failure.message, []) if failure else sound).append(check)
    for check, complaint in refused_conditions(attempt, sound) if report.engine == "embedded" else ():
        victims.setdefault(complaint, []).append(check)
    return [
        Mistake(
            first.place_in(file), complaint + (f" (likewise for {counted(len(others), 'more check')})" * bool(others))
        )
        for complaint, (first, *others) in victims.items()
    ]
