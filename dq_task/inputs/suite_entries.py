"""Flattens a suite's tables and sets into one list of checks, each with its defaults and its place."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from dq_application.errors import nearest
from dq_task.inputs.check_entry import DEFAULT_KEYS, CheckEntry
from dq_task.inputs.documents import MAX_BYTES, MAX_VALUES, Location
from dq_task.inputs.problems import Problems
from dq_task.inputs.sets import USE_KEYS, CheckSet, Library
from dq_task.inputs.suite_fields import TableEntry, Use
from dq_task.placeholders.filling import NAME_PLACEHOLDER
from dq_task.rules.fields import Scope, choose, plain_text

MAX_NESTING = 10
MAX_FROM_SETS = 10_000

_EXAMPLE = "{rule: not_null, column: id}"


@dataclass(frozen=True)
class Listed:
    """A check, or the defaults of a list of checks."""

    entry: CheckEntry
    table_position: int | None = None
    """In `tables`."""
    sets: tuple[str, ...] = ()
    """Those that it comes from, the outermost first."""
    prefixes: tuple[str, ...] = ()

    def narrowed(self, values: Mapping[str, Any], at: Location, name: str | None = None) -> Listed:
        """With the defaults among `values`."""
        entry = self.entry.within({key: value for key, value in values.items() if key in DEFAULT_KEYS}, at)
        return replace(self, entry=entry, prefixes=(*self.prefixes, name) if name else self.prefixes)


class Flattener:
    """Past a limit it raises at once. Any other mistake goes to `problems`."""

    def __init__(self, library: Library, scope: Scope, problems: Problems) -> None:
        self._library, self._scope, self._problems = library, scope, problems
        self._checks = self._values = self._characters = 0

    def tables(self, items: list[Any], top: Listed) -> Iterator[Listed]:
        for position, item in enumerate(items):
            at = ("tables", position)
            if not isinstance(item, dict):
                self._problems.add(at, f"must be a mapping, such as {{table: orders, checks: [{_EXAMPLE}]}}")
                continue
            self._problems.refuse_unknown_keys(item, (*TableEntry.model_fields, *DEFAULT_KEYS), at)
            if table := self._problems.validate(TableEntry, item, at, self._scope):
                if not table.checks:
                    self._problems.add((*at, "checks"), "is an empty list, so nothing would check this table")
                outer = replace(top.narrowed(item, at, table.name), table_position=position)
                yield from self.checks(table.checks, (*at, "checks"), outer)

    def checks(self, items: list[Any], list_at: Location, outer: Listed) -> Iterator[Listed]:
        for position, item in enumerate(items):
            at = (*list_at, position)
            if not isinstance(item, dict):
                self._problems.add(at, f"must be a mapping, such as {_EXAMPLE}")
            elif "use" in item:
                yield from self._used(item, at, outer)
            else:
                yield replace(outer, entry=outer.entry.within(item, at))

    def _used(self, item: dict[str, Any], at: Location, outer: Listed) -> Iterator[Listed]:
        use = self._problems.validate(Use, item, at, self._scope)
        found = self._find(use.use, (*at, "use"), outer.sets) if use else None
        arguments = self._arguments(found, item, at) if found else None
        if use is None or found is None or arguments is None:
            return
        # The set's checks have no place in this file, so they get one under the line that uses them.
        checks_at = (*at, "use", "checks")
        place = self._problems.place(at)
        self._problems.redirect(checks_at, found.origin._replace(used_at=place.used_at or place.address))
        self._checks += len(found.checks)
        if self._checks > MAX_FROM_SETS:
            raise self._problems.fatal(at, f"the sets come to more than the limit of {MAX_FROM_SETS:,} checks")
        given = {name: (*at, name.lower()) for name in arguments if name.lower() in item}
        checks = self._filled(found.checks, checks_at, arguments, given)
        inner = replace(outer.narrowed(item, at, use.name), sets=(*outer.sets, found.name))
        yield from self.checks(checks, checks_at, inner)

    def _find(self, name: str, at: Location, enclosing: tuple[str, ...]) -> CheckSet | None:
        sets = self._library.sets
        try:
            name = choose(name, sets, "a set")
        except ValueError as error:
            if self._library.is_whole:
                self._problems.add(at, str(error) + ("" if sets else " Define it under `sets`, or `include` its file."))
            return None
        if name in enclosing:
            circle = " → ".join((*enclosing[enclosing.index(name) :], name))
            raise self._problems.fatal(at, f"a set cannot use itself: {circle}")
        if len(enclosing) >= MAX_NESTING:
            raise self._problems.fatal(at, f"sets may use each other to a depth of at most {MAX_NESTING}")
        return sets[name]

    def _arguments(self, found: CheckSet, item: dict[str, Any], at: Location) -> dict[str, Any] | None:
        keys = {name.lower(): name for name in found.parameters}
        for key in item.keys() - {*keys, *USE_KEYS}:
            hint = nearest(key, keys) or " It has none."
            self._problems.add((*at, key), f"is not a parameter of {found.name}.{hint}")
        missing = [name for key, name in keys.items() if key not in item and found.parameters[name] is None]
        if missing:
            self._problems.add(at, f"{found.name} needs {', '.join(missing)}")
        return None if missing else {name: item.get(key, found.parameters[name]) for key, name in keys.items()}

    def _filled(self, value: Any, at: Location, arguments: Mapping[str, Any], given: Mapping[str, Location]) -> Any:
        """A placeholder that is a whole value may stand for a list or a mapping. What it gives is not filled again."""
        self._spend(at, len(value) if isinstance(value, str) else 0)
        if isinstance(value, dict):
            return {key: self._filled(item, (*at, key), arguments, given) for key, item in value.items()}
        if isinstance(value, list):
            return [self._filled(item, (*at, index), arguments, given) for index, item in enumerate(value)]
        if not isinstance(value, str) or "${" not in value or not arguments:
            return value
        if (whole := NAME_PLACEHOLDER.fullmatch(value)) and whole[1] in arguments:
            if whole[1] in given:
                self._problems.redirect(at, self._problems.origin(given[whole[1]]))
            return self._filled(arguments[whole[1]], at, {}, {})

        def text_for(found: re.Match[str]) -> str:
            try:
                text = plain_text(arguments.get(found[1], found[0]))
            except ValueError as error:
                raise self._problems.fatal(
                    given.get(found[1], at), f"{found[0]} stands inside a text, and {error}"
                ) from None
            self._spend(at, len(text))
            return text

        return NAME_PLACEHOLDER.sub(text_for, value)

    def _spend(self, at: Location, characters: int) -> None:
        self._values += 1
        self._characters += characters
        if self._values > MAX_VALUES or self._characters > MAX_BYTES:
            raise self._problems.fatal(at, "there are too many values, counting each use of a set in full")
