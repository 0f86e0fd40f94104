"""The names that an expression can refer to."""

from __future__ import annotations

from dataclasses import dataclass, replace

from dq_application.algebra.expressions import Expression
from dq_application.algebra.relations import Relation
from dq_application.errors import QueryError, nearest_column


@dataclass(frozen=True)
class View:
    """A query with its columns' names as users know them, which unlike the relation's own may repeat."""

    relation: Relation
    names: tuple[str, ...]
    label: str = ""
    """For messages: the table behind it."""


@dataclass(frozen=True)
class Entry:
    table: str
    name: str
    value: Expression
    hidden: bool = False
    """Merged away by USING: reachable only with its table's name."""


class UnknownColumnError(QueryError):
    def __init__(self, message: str, name: str, table: str) -> None:
        super().__init__(message)
        self.name, self.table = name, table


@dataclass(frozen=True)
class Scope:
    entries: tuple[Entry, ...] = ()
    label: str = ""
    fallback: Scope | None = None
    """Tried for names that are not found here."""

    @classmethod
    def of(cls, view: View, table: str) -> Scope:
        entries = (Entry(table.lower(), name, column) for name, column in zip(view.names, view.relation.outputs))
        return cls(tuple(entries), view.label)

    def then(self, fallback: Scope) -> Scope:
        return replace(self, fallback=fallback)

    def star(self, table: str = "") -> list[Entry]:
        return [entry for entry in self.entries if (entry.table == table.lower() if table else not entry.hidden)]

    def find(self, name: str, table: str = "") -> Entry:
        matches = [entry for entry in self.star(table) if entry.name.lower() == name.lower()]
        if len({entry.table for entry in matches}) == 1:
            matches = [entry for entry in matches if entry.name == name] or matches
        if len({entry.value for entry in matches}) > 1:
            raise QueryError(f"the column {name} is ambiguous: say which table's is meant")
        if matches:
            return matches[0]
        if self.fallback and self.fallback.knows(name, table):
            return self.fallback.find(name, table)
        written, choices = f"{table}.{name}" if table else name, [entry.name for entry in self.star(table)]
        message = f"{self.label or 'the query'} has no column {written}.{nearest_column(name, choices)}"
        raise UnknownColumnError(message, name, table)

    def knows(self, name: str, table: str) -> bool:
        found = any(entry.name.lower() == name.lower() for entry in self.star(table))
        return found or (self.fallback is not None and self.fallback.knows(name, table))
