"""Looks for repeated values among a few suspects, since grouping every value of a near-unique key is slow."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import cast

from dq_application.algebra.building import group, rebuilt, restated, select
from dq_application.algebra.expressions import COUNT_ROWS, Aggregate, Call, Column, Expression, Literal, Subquery
from dq_application.algebra.relations import Group, Relation, Scan, Select, Staged
from dq_application.algebra.types import BIGINT, BOOLEAN, INT, TEXT
from dq_application.planner.constraints import repeat_count
from dq_application.planner.steps import Fetch, Keep, KeepRepeats, Plan
from dq_application.planner.warehouses import Warehouses

# Below these sizes of files and of fetches, one more query costs more than it saves.
FEWEST_BYTES = 128 << 20
FEWEST_ROWS = 500_000

_BUCKET, _ROWS, _BITS = (Column(name, BIGINT) for name in ("bucket", "size", "bits"))


def narrow_in_warehouses(plan: Plan, warehouses: Warehouses) -> None:
    """A warehouse keeps no suspects between statements, and would shuffle every row to join them."""

    def unless_all_differ(groups: Group) -> Group:
        if not isinstance(groups.source, Scan) or not groups.source.database or not _has_one_integer_key(groups):
            return groups
        suspects = Subquery(group(_suspect_words(groups)[1], (), [(_ROWS.name, COUNT_ROWS)]), BIGINT)
        guarded = replace(groups, where=(*groups.where, Call(">", (suspects, Literal(0, BIGINT)), BOOLEAN)))
        return guarded if warehouses.takes(guarded) else groups

    _narrow(plan, unless_all_differ)


def narrow_in_engine(plan: Plan, uses_bitmaps: bool) -> None:
    """For rows that are cheap to read twice: those of files and, once placed, those that were fetched."""

    def is_large(rows: Relation) -> bool:
        if isinstance(rows, Scan):
            is_small = rows.stored_bytes is not None and rows.stored_bytes < FEWEST_BYTES
            return not (rows.database or rows.is_text or is_small)
        step = plan.steps[rows.name] if isinstance(rows, Staged) else None
        return isinstance(step, Fetch) and (step.most_rows or 0) >= FEWEST_ROWS

    def among_suspects(groups: Group) -> Group:
        if not is_large(groups.source):
            return groups
        if uses_bitmaps and _has_one_integer_key(groups):
            bucket, words = _suspect_words(groups)
            step = Keep(words, "finds the few runs of 64 numbers that have a repeat")
        else:
            bucket = Call("fingerprint", tuple(key for _, key in groups.keys), BIGINT)
            hashes = select(groups.source, [(_BUCKET.name, bucket)], groups.where)
            step = KeepRepeats(hashes, "finds the few of these hashes that repeat")
        is_suspect = Call("in_query", (bucket, Subquery(select(plan.add("suspects", step)), BIGINT)), BOOLEAN)
        return replace(groups, where=(*groups.where, is_suspect))

    _narrow(plan, among_suspects)


def _narrow(plan: Plan, narrowed: Callable[[Group], Group]) -> None:
    once = cache(narrowed)

    def search(relation: Relation) -> Relation:
        groups = relation.source if isinstance(relation, (Select, Group)) and repeat_count(relation) else None
        if isinstance(groups, Group) and isinstance(groups.source, (Scan, Staged)) and _has_plain_keys(groups):
            return restated(cast("Select | Group", relation), once(groups))
        return rebuilt(relation, search)

    plan.rewrite(search)


def _has_plain_keys(groups: Group) -> bool:
    """Equal floats may differ in their bits."""
    return bool(groups.keys) and all(key.type.is_exact or key.type == TEXT for _, key in groups.keys)


def _has_one_integer_key(groups: Group) -> bool:
    return len(groups.keys) == 1 and groups.keys[0][1].type.is_integer


def _suspect_words(groups: Group) -> tuple[Expression, Relation]:
    """The run of 64 numbers that a row's key is in, and the runs that have more rows than different keys."""
    keys = tuple(key for _, key in groups.keys)
    word, bits = Call("word_of", keys, BIGINT), Aggregate("bit_or", (Call("bit_of", keys, BIGINT),), BIGINT)
    words = group(groups.source, [(_BUCKET.name, word)], [(_ROWS.name, COUNT_ROWS), (_BITS.name, bits)], groups.where)
    has_repeat = Call(">", (_ROWS, Call("bit_count", (_BITS,), INT)), BOOLEAN)
    return word, select(words, [(_BUCKET.name, _BUCKET)], [has_repeat])
