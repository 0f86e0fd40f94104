"""Puts several views' rows together, matching their columns by name in any letter case."""

from collections.abc import Collection, Sequence

from sqlglot import exp

from dq_task.compiler.views import select
from dq_task.griffin.draft import Draft
from dq_task.griffin.findings import RunError
from dq_task.rules.trees import column


def with_shared_columns(draft: Draft, views: Sequence[str]) -> str:
    if len(views) == 1:
        return views[0]
    names, owned = _columns(draft, views)
    shared = [name for name in names if all(name.lower() in own for own in owned)]
    if not shared:
        raise RunError(f"{draft.owner}: its connectors have no column in common")
    if dropped := [name for name in names if name not in shared]:
        draft.warnings.append(f"{draft.owner}: left out, since not every connector has them: {', '.join(dropped)}")
    return _united(draft, views, shared, owned)


def with_all_columns(draft: Draft, views: Sequence[str]) -> str:
    """Where a view lacks a column, that is NULL."""
    return views[0] if len(views) == 1 else _united(draft, views, *_columns(draft, views))


def _columns(draft: Draft, views: Sequence[str]) -> tuple[list[str], list[set[str]]]:
    """All names as they are first spelled, and each view's own in lower case."""
    spellings: dict[str, str] = {}
    fields = draft.fields_of_each(views)
    for field in (field for own in fields for field in own):
        spellings.setdefault(field.name.lower(), field.name)
    return list(spellings.values()), [{field.name.lower() for field in own} for own in fields]


def _united(draft: Draft, views: Sequence[str], names: list[str], owned: Sequence[Collection[str]]) -> str:
    def part(view: str, own: Collection[str]) -> exp.Query:
        values = (column(name) if name.lower() in own else exp.Null() for name in names)
        return select(
            *(exp.alias_(value, name, quoted=True) for value, name in zip(values, names, strict=True)), source=view
        )

    def halved(parts: list[exp.Query]) -> str:
        """A chain of hundreds would be nested too deeply."""
        if len(parts) > 2:
            halves = parts[: len(parts) // 2], parts[len(parts) // 2 :]
            parts = [select(exp.Star(), source=halved(half)) for half in halves]
        return draft.define("union", parts[0] if len(parts) == 1 else exp.union(*parts, distinct=False, copy=False))

    return halved(list(map(part, views, owned, strict=True)))
