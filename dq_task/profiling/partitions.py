"""Finds the newest partition, and the filter that picks it: for a suite, the one before the business time."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise
from statistics import median

from sqlglot import exp

from dq_application.errors import nearest_column
from dq_application.sql.parsing import SPARK, sqlglot_name
from dq_task.errors import InputError
from dq_task.profiling.partition_lists import (
    ColumnValues,
    Partitions,
    column_values,
    likely_partition_column,
    stored_partitions,
)
from dq_task.profiling.periods import ISO_DAY, Spelling, Unit, spelling_of
from dq_task.profiling.subject import Subject

_RECENT = 28
_PARTS = {"year": "$[yyyy-1]", "month": "$[M-1]", "day": "$[d-1]"}
_NEEDS_TYPED_LITERALS = ("oracle", "trino", "presto", "kylin")
_KEYWORDS = ("date", "day", "month", "year", "hour", "time", "timestamp", "partition", "period")


@dataclass(frozen=True)
class Partition:
    columns: tuple[str, ...]
    filter: str
    """With placeholders. It picks this partition when the business time is `end`."""
    unit: Unit
    start: datetime
    skips_periods: bool
    """Time and again there is no partition, as on weekends."""
    recent_sizes: tuple[int, ...] = ()
    """Of this one and those before it, where they were counted."""
    table_rows: int | None = None
    """Where they were counted, and all of them belong to some partition."""
    pattern: str = ""
    """Java's, for a column of text or numbers."""

    @property
    def end(self) -> datetime:
        return self.unit.after(self.start)


@dataclass(frozen=True)
class PartitionFinder:
    subject: Subject
    prefers_finished: bool
    """Pass over a partition that may still be filling."""

    def find(self, name: str | None) -> Partition | None:
        """`name` is the column that the user says it is. A sensitive one is never taken, since the filter is shown."""
        if name and self.subject.is_sensitive(name):
            raise InputError(f"partition: {name} is sensitive, and the filter would show its value")
        stored = self._among_stored(stored_partitions(self.subject), name)
        if stored or not (name or self.subject.database):
            return stored
        types = {key: type_ for key, type_ in self.subject.column_types().items() if not self.subject.is_sensitive(key)}
        if not name:
            likely = likely_partition_column(types)
            found = self._in_column(column_values(self.subject, likely, types[likely]), types) if likely else None
            return found if found and median(found.recent_sizes) > 1 else None
        named = next((key for key in types if key.lower() == name.lower()), None)
        if named is None:
            raise InputError(f"partition: {self.subject.table} has no column {name}.{nearest_column(name, types)}")
        if found := self._in_column(column_values(self.subject, named, types[named]), types):
            return found
        raise InputError(f"partition: {named} holds no days such as 2024-03-14 or 20240314; give a filter instead")

    def _among_stored(self, partitions: Partitions, name: str | None) -> Partition | None:
        keys = dict.fromkeys(key for partition in partitions for key in partition)
        keys = {key: None for key in keys if not self.subject.is_sensitive(key)}
        for key in (key for key in keys if not name or key.lower() == name.lower()):
            values = {partition[key] for partition in partitions if key in partition}
            if spelling := spelling_of(values):
                starts = set(filter(None, map(spelling.start, values)))
                return self._newest((key,), self._condition(key, "string", spelling), spelling.unit, starts)
        parts = [key for part in _PARTS for key in keys if key.lower() == part]
        if name or len(parts) < len(_PARTS):
            return None
        days = {"-".join(partition.get(key, "").zfill(2) for key in parts) for partition in partitions}
        # As numbers, month=3 and month=03 are alike.
        terms = (f"{self._identifier(key)} = {_PARTS[key.lower()]}" for key in parts)
        return self._newest(tuple(parts), " AND ".join(terms), Unit.DAY, set(filter(None, map(ISO_DAY.start, days))))

    def _in_column(self, values: ColumnValues, types: Mapping[str, str]) -> Partition | None:
        spelling = spelling_of([value for value in values.sizes if value])
        if spelling is None:
            return None
        sizes = {start: size for value, size in values.sizes.items() if (start := spelling.start(value or ""))}
        found = self._newest(
            (values.name,), self._condition(values.name, types[values.name], spelling), spelling.unit, sizes
        )
        return found and replace(
            found,
            recent_sizes=tuple(sizes[start] for start in _recent(sizes, found.start)),
            table_rows=sum(sizes.values()) if len(sizes) == len(values.sizes) else None,
            pattern="" if types[values.name] in ("date", "timestamp") else spelling.pattern,
        )

    def _newest(
        self, columns: tuple[str, ...], filter: str, unit: Unit, starts: Collection[datetime]
    ) -> Partition | None:
        """One in the future, such as 9999-12-31, is a last resort."""
        now = self.subject.time.replace(tzinfo=None)
        begun = [start for start in starts if start <= now]
        finished = [start for start in begun if self.prefers_finished and unit.after(start) <= now]
        newest = max(finished or begun or [start for start in starts if start.year < 3000], default=None)
        if newest is None:
            return None
        recent = _recent(starts, newest)
        gaps = sum(unit.after(start) < following for start, following in pairwise(recent))
        return Partition(columns, filter, unit, newest, skips_periods=gaps >= 2 and len(recent) >= 10)

    def _condition(self, name: str, type_: str, spelling: Spelling) -> str:
        key = self._identifier(name)
        if type_ not in ("date", "timestamp"):
            return f"{key} = '{spelling.placeholder}'" if type_ == "string" else f"{key} = {spelling.placeholder}"
        day = "DATE '{}'" if self._grammar in (*_NEEDS_TYPED_LITERALS, SPARK) else "'{}'"
        first, following = day.format(spelling.placeholder), day.format("$[yyyy-MM-dd]")
        return f"{key} = {first}" if type_ == "date" else f"{key} >= {first} AND {key} < {following}"

    def _identifier(self, name: str) -> str:
        is_plain = re.fullmatch("[a-z][a-z0-9_]*", name) and name not in _KEYWORDS and self._grammar != "oracle"
        return name if is_plain else exp.to_identifier(name, quoted=True).sql(sqlglot_name(self._grammar))

    @property
    def _grammar(self) -> str:
        return self.subject.database.kind if self.subject.database else SPARK


def _recent(starts: Collection[datetime], newest: datetime) -> list[datetime]:
    return sorted(start for start in starts if start <= newest)[-_RECENT:]
