"""Finds the sets of checks that a suite may use: its own, those of the files that it includes, and dq.yaml's."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dq_task.configuration.shape import lines_of_fields
from dq_task.errors import InputError, Mistake, mistakes_of
from dq_task.inputs.check_entry import DEFAULT_KEYS
from dq_task.inputs.documents import Document, Location, load_document
from dq_task.inputs.problems import Origin, Problems
from dq_task.inputs.suite_fields import SetEntry, Sets, Use
from dq_task.placeholders.filling import NAME_PLACEHOLDER, Placeholders
from dq_task.rules.fields import Scope
from dq_task.rules.registry import find_rule

if TYPE_CHECKING:
    from dq_task.configuration.config import Config

MAX_INCLUDED = 100
ENDINGS = (".yaml", ".yml", ".json")
USE_KEYS = (*Use.model_fields, *DEFAULT_KEYS)


@dataclass(frozen=True)
class CheckSet:
    name: str
    parameters: dict[str, Any]
    """With their defaults. One that must be given has None."""
    checks: list[Any]
    origin: Origin
    """Of its list of checks."""


def holds_only_sets(document: Document) -> bool:
    return bool(document.values) and document.values.keys() <= Sets.model_fields.keys()


class Library:
    """Its mistakes go to `problems`. A set that has one is known by its name, as None."""

    def __init__(self, document: Document, config: Config, scope: Scope, problems: Problems) -> None:
        self._config, self._scope, self._problems = config, scope, problems
        self._sets: dict[str, CheckSet | None] = {}
        self._addresses: dict[str, str] = {}
        self._files = {document.path.resolve()} if document.path else set()
        self.included: list[Path] = []
        self.is_whole = True
        """Every file could be read, so a name that is not among the sets is a mistake of its own."""
        self._read(document)

    @cached_property
    def sets(self) -> dict[str, CheckSet | None]:
        """dq.yaml's files are read only for a suite that uses a set."""
        config = self._config
        if config.entries.include:
            lines: dict[Location, int] = {("include",): lines_of_fields(config.file).get("include", 0)}
            problems = self._problems.about(Document(str(config.file), "", {}, lines))
            self._include(map(config.beside, config.entries.include), self._read_file, problems)
        return self._sets

    def _read(self, document: Document) -> None:
        problems = self._problems.about(document)
        top = problems.validate(Sets, document.values, (), self._scope)
        if top is None:
            self.is_whole = False
            return
        for name, entry in top.sets.items():
            if name in self._sets:
                problems.add(("sets", name), f"another set has this name, at {self._addresses[name]}")
                continue
            self._sets[name] = self._checked(name, entry, problems)
            self._addresses[name] = problems.place(("sets", name)).address
        if document.path and document.path.is_file():
            self._include((document.path.parent / name for name in top.include), self._read_file, problems)
        elif document.sent_along is not None:
            self._include(map(document.sent_along.get, top.include), self._read_sent, problems)
        elif top.include:  # whoever sent it may have no right to this machine's files
            why = "does not work in a check that a server keeps" if document.sent_from else "works only in a saved file"
            config = "the server's dq.yaml" if document.sent_from else "dq.yaml"
            problems.add(("include",), f"{why}; list the file under `include` in {config} instead")
            self.is_whole = False

    def _include[File](self, files: Iterable[File], read: Callable[[File], str], problems: Problems) -> None:
        """`read` says why not."""
        for position, file in enumerate(files):
            if complaint := read(file):
                problems.add(("include", position), complaint)
                self.is_whole = False

    def _read_sent(self, document: Document | None) -> str:
        if document is None:
            return "this is no YAML or JSON file of sets, which has no other keys than `sets` and `include`"
        return self._read_once(Path(document.label), Path(document.sent_from), lambda: document)

    def _read_file(self, path: Path) -> str:
        if path.suffix.lower() not in ENDINGS or not os.path.isfile(path):  # noqa: PTH113 (Path.is_file may raise)
            return f"there is no YAML or JSON file {path}"
        return self._read_once(path, path.resolve(), lambda: load_document(path))

    def _read_once(self, path: Path, real_path: Path, load: Callable[[], Document]) -> str:
        if real_path in self._files:
            return ""
        if len(self._files) > MAX_INCLUDED:
            return f"a suite may include at most {MAX_INCLUDED} files"
        self._files.add(real_path)
        self.included.append(path)
        try:
            document = load()
        except InputError as error:
            self._problems.extend(mistakes_of(error))
            return f"{path} cannot be read"
        if not holds_only_sets(document):
            return f"{path} is not a file of sets, which has no other keys than `sets` and `include`"
        self._read(document)
        return ""

    def _checked(self, name: str, entry: Any, problems: Problems) -> CheckSet | None:
        at: Location = ("sets", name)
        values, checks_at = (entry, (*at, "checks")) if isinstance(entry, dict) else ({"checks": entry}, at)
        if not isinstance(entry, dict | list) or not entry:
            problems.add(at, "must be a list of checks, or a mapping with `parameters` and `checks`")
            return None
        problems.refuse_unknown_keys(values, SetEntry.model_fields, at)
        found = problems.validate(SetEntry, values, at, self._scope)
        if found is None:
            return None
        if not found.checks:
            problems.add(checks_at, "is an empty list")
        used = set(NAME_PLACEHOLDER.findall(str(found.checks)))
        for parameter in found.parameters:
            if parameter.lower() in USE_KEYS:
                problems.add((*at, "parameters", parameter), "already means something beside `use`; give another name")
                return None
            if parameter not in used:
                problems.add((*at, "parameters", parameter), f"would be ignored, since no check has ${{{parameter}}}")
        return CheckSet(name, found.parameters, found.checks, problems.origin(checks_at))


def mistakes_in_sets(document: Document | None, config: Config) -> list[Mistake]:
    """In a file of sets, or else in dq.yaml's. Their checks' keys can be read only where a set is used."""
    document = document or Document(str(config.file), "", {})
    problems = Problems(document)
    sets = Library(document, config, Scope(Placeholders(datetime.now(), {})), problems).sets
    for found in filter(None, sets.values()):
        own = problems.about(found.origin.document)
        for position, check in enumerate(found.checks):
            at = (*found.origin.location, position)
            if not isinstance(check, dict) or not check.keys() & {"rule", "use"}:
                own.add(at, "must be a mapping with `rule` or `use`")
            elif "use" not in check and "${" not in (name := str(check["rule"])):
                try:
                    find_rule(name, config)
                except ValueError as error:
                    own.add((*at, "rule"), str(error))
    return problems.error().mistakes
