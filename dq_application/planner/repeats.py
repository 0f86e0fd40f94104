"""Looks for repeated values among a few suspects, since grouping every value of a near-unique key is slow."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from dq_application.algebra.building import group, rebuilt, restated, select
from dq_application.algebra.expressions import COUNT_ROWS, Aggregate, Call, Column, Expression, Literal, Subquery
from dq_application.algebra.relations import Group, Relation, Scan, Select
from dq_application.algebra.types import BIGINT, BOOLEAN, INT, TEXT
from dq_application.planner.constraints import repeat_count
from dq_application.planner.steps import Keep, Plan
from dq_application.planner.warehouses import Warehouses

FEWEST_BYTES = 128 << 20
"""In smaller files, one more query costs more than it saves."""

_BUCKET, _ROWS, _BITS = (Column(name, BIGINT) for name in ("bucket", "size", "bits"))


def narrow_repeats(plan: Plan, warehouses: Warehouses) -> None:
    """For tables that the engine reads by itself or a warehouse holds, which are cheap to read twice."""

    @cache
    def narrowed(groups: Group) -> Relation:
        scan = groups.source
        if not isinstance(scan, Scan) or not _has_plain_keys(groups):
            return rebuilt(groups, search)
        if scan.database:
            guarded = _unless_all_differ(groups)
            return guarded if warehouses.takes(guarded) else groups
        is_small = scan.stored_bytes is not None and scan.stored_bytes < FEWEST_BYTES
        return groups if is_small or scan.is_text else _among_suspects(plan, groups)

    def search(relation: Relation) -> Relation:
        if isinstance(relation, (Select, Group)) and isinstance(relation.source, Group) and repeat_count(relation):
            return restated(relation, narrowed(relation.source))
        return rebuilt(relation, search)

    plan.rewrite(search)


def _has_plain_keys(groups: Group) -> bool:
    """Equal floats may differ in their bits."""
    return bool(groups.keys) and all(key.type.is_exact or key.type == TEXT for _, key in groups.keys)


def _among_suspects(plan: Plan, groups: Group) -> Group:
    bucket, buckets = _suspects(groups)
    suspects = plan.add("suspects", Keep(buckets, "finds the few hashes, or runs of 64 numbers, that may repeat"))
    is_suspect = Call("in_query", (bucket, Subquery(select(suspects), BIGINT)), BOOLEAN)
    return replace(groups, where=(*groups.where, is_suspect))


def _unless_all_differ(groups: Group) -> Group:
    """A warehouse keeps no suspects between statements, and would shuffle every row to join them."""
    suspects = Subquery(group(_suspects(groups)[1], (), [(_ROWS.name, COUNT_ROWS)]), BIGINT)
    return replace(groups, where=(*groups.where, Call(">", (suspects, Literal(0, BIGINT)), BOOLEAN)))


def _suspects(groups: Group) -> tuple[Expression, Relation]:
    """A row's bucket, which equal keys share, and the buckets whose rows are not known to be all different."""
    keys = tuple(key for _, key in groups.keys)
    aggregates = [(_ROWS.name, COUNT_ROWS)]
    bucket = Call("fingerprint", keys, BIGINT)
    different: Expression = Literal(1, INT)
    if len(keys) == 1 and keys[0].type.is_integer:
        bucket, different = Call("word_of", keys, BIGINT), Call("bit_count", (_BITS,), INT)
        aggregates.append((_BITS.name, Aggregate("bit_or", (Call("bit_of", keys, BIGINT),), BIGINT)))
    buckets = group(groups.source, [(_BUCKET.name, bucket)], aggregates, groups.where)
    return bucket, select(buckets, [(_BUCKET.name, _BUCKET)], [Call(">", (_ROWS, different), BOOLEAN)])
