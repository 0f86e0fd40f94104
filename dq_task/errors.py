"""Mistakes in what the user gave us."""

from collections.abc import Iterable
from typing import NamedTuple

from dq_task.text import printable, shorten

MAX_SHOWN = 20


class InputError(Exception):
    """Nothing ran. The message names the file, the field and, where there is one, the nearest valid choice."""


class UnreadableError(Exception):
    """The input is sound, but a datasource or a table that is needed cannot be read."""


class Place(NamedTuple):
    file: str
    line: int = 0
    field: str = ""
    used_at: str = ""
    """For a place in a set of checks: the file and line that use the set."""

    @property
    def address(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class Mistake(NamedTuple):
    place: Place
    complaint: str

    def __str__(self) -> str:
        parts = self.place.address, shorten(self.place.field, 200), shorten(self.complaint, 600)
        return printable(": ".join(filter(None, parts)) + (self.place.used_at and f" (used at {self.place.used_at})"))


class MistakesError(InputError):
    """All that were found, though its message has only the first few."""

    def __init__(self, mistakes: Iterable[Mistake]) -> None:
        self.mistakes = distinct(mistakes)
        super().__init__(self.mistakes)

    def __str__(self) -> str:
        more = [f"… and {len(self.mistakes) - MAX_SHOWN} more"] if len(self.mistakes) > MAX_SHOWN else []
        return "\n".join([*map(str, self.mistakes[:MAX_SHOWN]), *more])


def mistakes_of(error: InputError) -> list[Mistake]:
    """Any other error names its own place."""
    if isinstance(error, MistakesError):
        return error.mistakes
    return [Mistake(Place(""), line) for line in str(error).split("\n")]


def distinct(mistakes: Iterable[Mistake]) -> list[Mistake]:
    """File by file, in the order of their lines. One in a set is told once, however often the set is used."""
    by_file: dict[str, dict[tuple[str, str], Mistake]] = {}
    for mistake in mistakes:
        by_file.setdefault(mistake.place.file, {}).setdefault((mistake.place.field, mistake.complaint), mistake)
    return [each for found in by_file.values() for each in sorted(found.values(), key=lambda each: each.place.line)]


def field_name(location: Iterable[str | int]) -> str:
    """`checks[0].column`."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).removeprefix(".")
