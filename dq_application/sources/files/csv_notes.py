"""What to tell the user about a query on CSV files or sheets, whose columns are all text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from dq_application.algebra.expressions import Aggregate, Call, Column, Expression, Window, walk
from dq_application.algebra.relations import Group, Relation, Select, descendants
from dq_application.algebra.spellings import Spelling
from dq_application.sources.files.csv_scan import CsvScan

_MATCHING = ("like", "left", "startswith")


def notes_on(relation: Relation) -> tuple[str, ...]:
    notes: list[str] = []
    for part in descendants(relation):
        if isinstance(part, CsvScan):
            notes += part.notes
        elif isinstance(part, (Select, Group)) and isinstance(part.source, CsvScan):
            notes += _surprises(part)
    return tuple(dict.fromkeys(notes))


def _surprises(query: Select | Group) -> Iterator[str]:
    """Where the answer may not be that of a table with dates and numbers."""
    ordered = [key for key, _ in query.order_by] if isinstance(query, Select) else []
    matched = [key for _, key in query.keys] if isinstance(query, Group) else []
    nodes = list(walk(*query.expressions))
    timed = [node.args[0] for node in nodes if isinstance(node, Call) and node.op == "respelled" and node.type.is_time]
    for node in nodes:
        if isinstance(node, Window):
            ordered += node.args[len(node.args) - len(node.orders) :]
        elif isinstance(node, Aggregate) and node.op in ("min", "max"):
            ordered += node.args
        elif isinstance(node, Aggregate) and node.distinct:
            matched += node.args
        elif isinstance(node, Call) and node.op in _MATCHING:
            matched.append(node.args[0])
        elif isinstance(node, Call) and node.op == "substring" and node.args[0] not in timed:
            matched.append(node.args[0])  # a rule on times cuts text too, to try it as an epoch number
    for each in _spellings([*ordered, *matched]):
        if each.holds_unusual_dates:
            yield (
                f"The dates in {each.column} are not all written like 2024-03-14, and here they are grouped, sorted or "
                f"matched as the file's text. In SQL, to_date({each.column}) gives the day."
            )
    for each in _spellings(ordered):
        if each.holds_numbers:
            yield f"{each.column} is text, so here 9 comes after 10. For its numbers, write {each.column} + 0."
    yield from (f"T{each.why_no_dates[1:]}." for each in _spellings(timed) if each.why_no_dates)


def _spellings(values: Iterable[Expression]) -> list[Spelling]:
    return [value.type.spelling for value in values if isinstance(value, Column) and value.type.spelling]
