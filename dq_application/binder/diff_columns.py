"""Says which columns a Diff compares, now that both tables' are known."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from dq_application.algebra.types import TEXT
from dq_application.binder.column_pairs import Side
from dq_application.binder.outputs import own_columns
from dq_application.binder.scope import Scope, View
from dq_application.errors import QueryError
from dq_application.job.model import Diff


@dataclass(frozen=True)
class Match:
    ours: Side
    theirs: Side
    is_key: bool
    is_merged: bool
    """It is shown once, under its own name."""
    is_shown: bool
    """Each side's value is shown."""
    is_masked: bool
    tolerance: Decimal | None


def matched_columns(diff: Diff, source: View, target: View) -> list[Match]:
    """The keys come first."""
    ours, theirs = _Table(source), _Table(target)
    keys, merged, shown = (ours.find_all(names) for names in (diff.key, diff.merged, diff.shown))
    renamed = {ours.find(own): theirs.find(other) for own, other in diff.renamed}
    tolerances = {ours.find(name): Decimal(tolerance) for name, tolerance in diff.tolerances}
    for name in diff.must_mask:
        (theirs if theirs.has(name) else ours).find(name)
    ignored, masked = _lowered(diff.ignored), _lowered((*diff.masked, *diff.must_mask))
    wanted = ours.find_all(diff.columns) or [side for side in ours.sides if side.name.lower() not in ignored]
    sides = list(dict.fromkeys([*keys, *wanted, *merged]))
    if not diff.columns:
        plain = [side for side in sides if side not in renamed]
        taken = [*renamed.values(), *(theirs.find(side.name) for side in plain if theirs.has(side.name))]
        _refuse_unmatched(
            [side.name for side in plain if not theirs.has(side.name)],
            [side.name for side in theirs.sides if side not in taken and side.name.lower() not in ignored],
        )

    def match(own: Side, other: Side) -> Match:
        is_key, is_masked = own in keys, not masked.isdisjoint(_lowered((own.name, other.name)))
        if own in tolerances and not any(side.value.type.is_number or _is_text(side) for side in (own, other)):
            raise QueryError(f"{own.name} has a tolerance, but holds no numbers")
        tolerance = tolerances.get(own, Decimal(diff.tolerance) if diff.tolerance else None)
        is_shown = not is_key and (own in shown or not shown)
        return Match(own, other, is_key, is_key or own in merged, is_shown, is_masked, tolerance)

    return [match(side, renamed.get(side) or theirs.find(side.name)) for side in sides]


class _Table:
    def __init__(self, view: View) -> None:
        self._scope = Scope.of(view, "")
        self.sides = [Side(name, column, bool(field and field.is_padded)) for name, column, field in own_columns(view)]

    def find(self, name: str) -> Side:
        value = self._scope.find(name).value
        return next(side for side in self.sides if side.value == value)

    def find_all(self, names: Iterable[str]) -> list[Side]:
        return list(map(self.find, names))

    def has(self, name: str) -> bool:
        return self._scope.knows(name, "")


def _refuse_unmatched(only_ours: list[str], only_theirs: list[str]) -> None:
    faults = [
        f"only the {owner} has {', '.join(names)}"
        for owner, names in (("table", only_ours), ("target", only_theirs))
        if names
    ]
    if faults:
        raise QueryError(f"{' and '.join(faults)}; use ignore_columns, or target.columns for other names")


def _is_text(side: Side) -> bool:
    return side.value.type == TEXT


def _lowered(names: Iterable[str]) -> set[str]:
    return {name.lower() for name in names}
