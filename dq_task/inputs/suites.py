"""Reads a suite: many checks in one file."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from itertools import count, islice
from typing import TYPE_CHECKING

from dq_task.check import Check, CheckFile
from dq_task.errors import Mistake, MistakesError
from dq_task.inputs.check_entry import DEFAULT_KEYS, CheckEntry
from dq_task.inputs.documents import MAX_CHECKS, TOO_MANY_CHECKS, Document
from dq_task.inputs.problems import Problems
from dq_task.inputs.sets import Library
from dq_task.inputs.suite_check import read_check
from dq_task.inputs.suite_entries import Flattener, Listed
from dq_task.inputs.suite_fields import Contents, Parameters, Sets
from dq_task.placeholders import Placeholders
from dq_task.rules.fields import Scope

if TYPE_CHECKING:
    from dq_task.configuration.config import Config


FILE_KEYS = (*Contents.model_fields, *Parameters.model_fields, *Sets.model_fields, *DEFAULT_KEYS)


class PartlyReadError(MistakesError):
    """Its other checks may have further mistakes, which only compiling finds."""

    def __init__(self, mistakes: Iterable[Mistake], readable: CheckFile | None = None) -> None:
        super().__init__(mistakes)
        self.readable = readable


def read_suite(document: Document, config: Config, time: datetime, parameters: Mapping[str, str]) -> CheckFile:
    problems = Problems(document)
    problems.refuse_unknown_keys(document.values, FILE_KEYS, ())
    own = problems.validate(Parameters, document.values, (), Scope(Placeholders(time, parameters)))
    placeholders = Placeholders(time, {**(own.parameters if own else {}), **parameters})
    contents = problems.validate(Contents, document.values, (), Scope(placeholders))
    if not own or not contents:
        raise problems.error()

    found, library = [], Library(document, config, Scope(placeholders), problems)
    for listed in _listed_checks(document, contents, library, Scope(placeholders), problems):
        if check := read_check(listed.entry, placeholders, config, problems):
            name = ": ".join([*listed.prefixes, _with_its_table(check, listed)])
            found.append((replace(check, name=name, written_at=problems.place(listed.entry.at)), listed))
    file = CheckFile(
        contents.name or document.name, _named_apart(found, problems), time, included=tuple(library.included)
    )
    if problems:
        raise PartlyReadError(problems.error().mistakes, file)
    return file


def _listed_checks(
    document: Document, contents: Contents, library: Library, scope: Scope, problems: Problems
) -> list[Listed]:
    """All are listed before any is read, so that too many are refused quickly."""
    if not contents.checks and not contents.tables:
        key = "tables" if "tables" in document.values else "checks"
        fault = "is an empty list" if key in contents.model_fields_set else "is missing"
        problems.add((key,), f"{fault}, and a suite with no checks would always pass")
    flattener = Flattener(library, scope, problems)
    top = Listed(CheckEntry({}, ())).narrowed(document.values, ())
    parts = {
        "checks": flattener.checks(contents.checks, ("checks",), top),
        "tables": flattener.tables(contents.tables, top),
    }
    found = list(islice((listed for key in document.values for listed in parts.get(key, ())), MAX_CHECKS + 1))
    if len(found) > MAX_CHECKS:
        raise problems.fatal((), TOO_MANY_CHECKS)
    return found


def _with_its_table(check: Check, listed: Listed) -> str:
    """It depends on no other check, so that adding a table renames nothing. A default name has the table already."""
    is_named, inherited = bool(check.definition.get("name")), listed.entry.inherited
    if is_named and not listed.sets:
        return check.name
    name = f"{check.name} ({check.table.name})" if is_named and inherited.get("table") != () else check.name
    has_own_datasource = listed.table_position is not None and inherited.get("datasource") != ()
    return f"{name} in {check.table.datasource}" if has_own_datasource else name


def _named_apart(found: list[tuple[Check, Listed]], problems: Problems) -> tuple[Check, ...]:
    """Default names that clash within a table get a number. Any others must differ."""
    checks = [check for check, _ in found]
    taken: dict[str, Listed] = {}
    numbers: dict[str, count[int]] = {}
    for position in sorted(range(len(found)), key=lambda position: not checks[position].definition.get("name")):
        check, listed = found[position]
        if check.name in taken and check.definition.get("name"):
            hint = "; give each use of the set a `name`" if listed.sets else ""
            problems.add((*listed.entry.at, "name"), f"an earlier check is named {check.name} too{hint}")
        elif check.name in taken and (table := _other_table(listed, taken[check.name])) is not None:
            complaint = f"needs a `name`, since {check.name} is also the name of a check outside it"
            problems.add(("tables", table), complaint)
        elif check.name in taken:
            numbered = (f"{check.name} #{number}" for number in numbers.setdefault(check.name, count(2)))
            checks[position] = replace(check, name=next(name for name in numbered if name not in taken))
        taken.setdefault(checks[position].name, listed)
    return tuple(checks)


def _other_table(later: Listed, earlier: Listed) -> int | None:
    """The position in `tables` of either, unless they are listed together."""
    if later.table_position == earlier.table_position:
        return None
    return earlier.table_position if later.table_position is None else later.table_position
