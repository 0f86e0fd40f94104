"""Expands a Diff into a query that reads each table once.

Equal rows cancel out in one grouping of both tables, which a warehouse can do by itself. What is left of each key is
then paired off, one row of each side at a time, so that a repeated key neither hides a row nor multiplies it.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

from dq_application.algebra.building import all_columns, group, join, select
from dq_application.algebra.expressions import (
    FALSE,
    Aggregate,
    Column,
    Expression,
    Literal,
    Order,
    Window,
    all_of,
    any_of,
    call,
    is_null,
    negated,
    only_when,
)
from dq_application.algebra.relations import Group, Relation, Select, SetOperation, distinct_names
from dq_application.algebra.types import BIGINT, BOOLEAN, INT, TEXT
from dq_application.binder.coercion import Context
from dq_application.binder.column_pairs import are_within, as_text, comparable_forms
from dq_application.binder.diff_columns import Match, matched_columns
from dq_application.binder.functions import case
from dq_application.binder.outputs import masked
from dq_application.binder.packing import Packs, stored_fields
from dq_application.binder.scope import View
from dq_application.errors import QueryError
from dq_application.job.model import DIFF_COLUMNS, DIFF_KIND, Diff

_SIDES = ("source", "target")
_SURPLUS = Column("surplus", BIGINT)
"""How many more of a row the source has than the target."""
_COPY = Column("copy", BIGINT)
_PLACE = Column("place", INT)
_IS_OURS = call(">", [_SURPLUS, Literal(0, BIGINT)], BOOLEAN)


@dataclass(frozen=True)
class _Compared:
    """A pair of columns, as the query carries it."""

    match: Match
    forms: list[Column]
    originals: list[Column]
    """For each side, its value in its own type. That may be the first of the forms."""
    inputs: dict[Column, Sequence[Expression]]
    """What each of these is made of, on each side."""


def bind_diff(context: Context, diff: Diff, source: View, target: View) -> View:
    matches = matched_columns(diff, source, target)
    columns = [_compared(context, match, f"c{number}") for number, match in enumerate(matches)]
    pairs = _paired(_unbalanced(source, target, columns), columns)
    has_ours, has_theirs = (negated(is_null(_of_side(_SURPLUS, side))) for side in _SIDES)
    changes = {each.match.ours.name: _differs(context, each) for each in columns if not each.match.is_key}
    names = [only_when(differs, Literal(name, TEXT)) for name, differs in changes.items()]
    changed = call("concat_ws", [Literal(", ", TEXT), *names], TEXT) if names else Literal(None, TEXT)
    kinds = [(negated(has_theirs), Literal("missing", TEXT)), (negated(has_ours), Literal("extra", TEXT))]
    outputs = [
        *(_output(each, "", _merged(context, each, has_ours)) for each in columns if each.match.is_merged),
        (DIFF_KIND, case(context, kinds, Literal("changed", TEXT))),
        (DIFF_COLUMNS, only_when(all_of([has_ours, has_theirs]), changed)),
        *(
            _output(each, f"{side}_", _of_side(original, side))
            for each in columns
            if each.match.is_shown
            for side, original in zip(_SIDES, each.originals)
        ),
    ]
    headers = [name for name, _ in outputs]
    if clash := next((name for name, own in zip(headers, distinct_names(headers)) if name != own), None):
        raise QueryError(f"the differences would have two columns named {clash}")
    rows = cast(Select, select(pairs, outputs, [any_of([negated(has_ours), negated(has_theirs), *changes.values()])]))
    return View(replace(rows, kept_as="finds the differences once"), tuple(headers), source.label)


def _compared(context: Context, match: Match, stem: str) -> _Compared:
    pairs = comparable_forms(context, match.ours, match.theirs)
    forms = [Column(f"{stem}_{number}", pair[0].type) for number, pair in enumerate(pairs)]
    inputs: dict[Column, Sequence[Expression]] = dict(zip(forms, pairs))
    originals = []
    for side, value, form in zip(_SIDES, (match.ours.value, match.theirs.value), pairs[0]):
        originals.append(forms[0] if form == value else Column(f"{stem}_{side}", value.type))
        inputs.setdefault(originals[-1], [value if each == side else Literal(None, value.type) for each in _SIDES])
    return _Compared(match, forms, originals, inputs)


def _unbalanced(source: View, target: View, columns: Sequence[_Compared]) -> Relation:
    """The rows that one side has more often than the other, as many times more."""
    inputs = {column: values for each in columns for column, values in each.inputs.items()}
    inputs[_SURPLUS] = [Literal(1, BIGINT), Literal(-1, BIGINT)]
    ours, theirs = (
        select(view.relation, [(column.name, values[side]) for column, values in inputs.items()])
        for side, view in enumerate((source, target))
    )
    forms = [form for each in columns for form in each.forms]
    counts = _cancelled(_without_equal_packs(ours, theirs, forms), forms)
    copies = Window("copies", (call("abs", [_SURPLUS], BIGINT),), BIGINT, 0, (), "")
    return select(counts, [*all_columns(counts), (_COPY.name, copies)])


def _without_equal_packs(ours: Relation, theirs: Relation, forms: Sequence[Column]) -> Relation:
    """The rows of both sides, less those that cancel out before they are unpacked."""
    packs = Packs.of((ours, theirs), forms)
    if not packs.members:
        return SetOperation("UNION ALL", ours, theirs)
    keys = [*packs.members, *(form for form in forms if not packs.holds(form))]
    sides = packs.packed(ours), packs.packed(theirs)
    if _has_no_equal_rows(ours, forms) and _has_no_equal_rows(theirs, forms):
        rest = _unmatched(*sides, keys)
    else:
        rest = _cancelled(SetOperation("UNION ALL", *sides), keys)
    return packs.unpacked(rest, stored_fields(ours))


def _has_no_equal_rows(rows: Relation, forms: Sequence[Column]) -> bool:
    return any(column in forms and field.unique and not field.nullable for column, field in stored_fields(rows).items())


def _cancelled(rows: Relation, forms: Sequence[Column]) -> Relation:
    # A warehouse may group doubles in its own way: whatever it fails to cancel is paired, and found equal, later.
    keys = [(form.name, call("stored", [form], form.type) if form.type.is_float else form) for form in forms]
    carried = [_least(column.name, column) for column in rows.outputs if column not in (*forms, _SURPLUS)]
    counts = group(rows, keys, [*carried, (_SURPLUS.name, Aggregate("sum", (_SURPLUS,), BIGINT))])
    return select(counts, where=[call("<>", [_SURPLUS, Literal(0, BIGINT)], BOOLEAN)])


def _unmatched(ours: Relation, theirs: Relation, keys: Sequence[Column]) -> Relation:
    """Where neither side repeats a row. A join holds only one of them in memory, and is faster than a grouping."""

    def of_both(column: Column) -> list[Expression]:
        return [replace(column, side="left"), replace(column, side="right")]

    both = join("full", ours, theirs, [call("<=>", of_both(key), BOOLEAN) for key in keys])
    values = [(column.name, call("coalesce", of_both(column), column.type)) for column in ours.outputs]
    return select(both, values, [any_of(map(is_null, of_both(_SURPLUS)))])


def _paired(rows: Relation, columns: Sequence[_Compared]) -> Group:
    """The first row of a key on one side with the first on the other, and so on, in the order of their values."""
    keys = [form for each in columns if each.match.is_key for form in each.forms]
    order = [*(form for each in columns if not each.match.is_key for form in each.forms), _COPY]
    ascending = (Order(descending=False, nulls_first=True),) * len(order)
    place = Window("row_number", (*keys, _IS_OURS, *order), INT, len(keys) + 1, ascending, "")
    values = [
        _least(_of_side(column, side).name, only_when(is_of_side, column))
        for side, is_of_side in zip(_SIDES, (_IS_OURS, negated(_IS_OURS)))
        for column in (*(column for each in columns for column in each.inputs), _SURPLUS)
    ]
    numbered = select(rows, [*all_columns(rows), (_PLACE.name, place)])
    return group(numbered, [(key.name, key) for key in (*keys, _PLACE)], values)


def _differs(context: Context, column: _Compared) -> Expression:
    sides = [[_of_side(form, side) for side in _SIDES] for form in column.forms]
    are_same = all_of(call("<=>", pair, BOOLEAN) for pair in sides)
    if column.match.tolerance is None:
        return negated(are_same)
    ours, theirs = sides[0]
    if ours.type == TEXT:  # each side's own type says how its file spells numbers
        ours, theirs = (
            replace(ours, type=column.match.ours.value.type),
            replace(theirs, type=column.match.theirs.value.type),
        )
    are_close = are_within(context, ours, theirs, column.match.tolerance)
    return negated(any_of([are_same, call("coalesce", [are_close, FALSE], BOOLEAN)]))


def _merged(context: Context, column: _Compared, has_ours: Expression) -> Expression:
    """The source's value, or else the target's, as the source would have it if it can."""
    ours, theirs = (_of_side(original, side) for side, original in zip(_SIDES, column.originals))
    if ours.type == theirs.type:
        return case(context, [(has_ours, ours)], theirs)
    branches = [(has_ours, as_text(context, ours))]
    form = _of_side(column.forms[0], "target")
    if (ours.type.is_exact and form.type.is_exact) or (ours.type.is_time and form.type.is_time):
        as_ours = context.cast(form, ours.type)
        branches.append((call("=", [context.cast(as_ours, form.type), form], BOOLEAN), as_text(context, as_ours)))
    return case(context, branches, as_text(context, theirs))


def _output(column: _Compared, prefix: str, value: Expression) -> tuple[str, Expression]:
    return prefix + column.match.ours.name, masked(value) if column.match.is_masked else value


def _of_side(column: Column, side: str) -> Column:
    return Column(f"{side}_{column.name}", column.type)


def _least(name: str, value: Expression) -> tuple[str, Aggregate]:
    return name, Aggregate("min", (value,), value.type)
