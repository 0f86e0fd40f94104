"""The checks to suggest for a table as a whole."""

from collections.abc import Iterator

from dq_task.profiling.column_checks import Advice, column_key, day_of
from dq_task.profiling.column_roles import is_arrival_time, is_identifier
from dq_task.profiling.margins import rounded_down
from dq_task.profiling.model import ColumnProfile, Kind, Profile
from dq_task.profiling.partitions import Partition
from dq_task.profiling.periods import Unit
from dq_task.profiling.quoting import Bare, has_placeholder

_MOST_ROWS_TO_REREAD = 10_000_000
_A_WEEK = 7


def table_advice(profile: Profile) -> Iterator[Advice]:
    yield from _schema(profile)
    yield from _volume(profile)
    if profile.partition:
        yield from _strays(profile.partition)
    elif not profile.filter:
        yield from _freshness(profile)


def _schema(profile: Profile) -> Iterator[Advice]:
    types = {column_key(each.name): _family(each) for each in profile.columns if not has_placeholder(each.name)}
    if types:
        yield Advice({"rule": "schema", "changes": "none", "columns": types}, "a new column is welcome")


def _family(column: ColumnProfile) -> str:
    """Some sources tell a type from the values, so that NULLs alone settle nothing, nor do whole amounts."""
    stored = Kind.of(column.type)
    if stored is Kind.OTHER or not column.values:
        return Bare("null")
    if stored is Kind.INTEGER and is_identifier(column):
        return "integer"
    return "number" if stored.is_number else stored.value


def _volume(profile: Profile) -> Iterator[Advice]:
    partition = profile.partition
    if partition and partition.skips_periods:
        return
    sizes = partition.recent_sizes if partition and partition.recent_sizes else (profile.rows,)
    # Until a whole week has been seen, a quiet Sunday may be yet to come.
    floor = min(sizes) // (4 if profile.filter and len(sizes) < _A_WEEK else 2)
    seen = f"the smallest of the last {len(sizes)} partitions has" if len(sizes) > 1 else "now"
    limit = Bare(f"actual < {max(1, rounded_down(floor))}")
    yield Advice({"rule": "row_count", "fail_when": limit}, f"{seen} {min(sizes):,}")
    if partition and partition.unit is not Unit.MONTH:
        usual = {"rule": "row_count", "name": "usual row_count", "expected": "usual", "on_failure": "alert"}
        yield Advice(usual, "needs three weeks of runs")


def _strays(partition: Partition) -> Iterator[Advice]:
    """The filter would never show a row whose day is missing or misspelt."""
    if partition.table_rows is None or partition.table_rows > _MOST_ROWS_TO_REREAD:
        return
    everywhere = {"column": column_key(partition.columns[0]), "filter": Bare("null")}
    yield Advice({"rule": "not_null", **everywhere}, "reads the whole table, for rows that are in no partition")
    if partition.pattern:
        yield Advice({"rule": "fits_format", **everywhere, "format": partition.pattern})


def _freshness(profile: Profile) -> Iterator[Advice]:
    """Only of a table that is fresh now."""
    for column in profile.columns:
        if not is_arrival_time(column) or column.is_recognised or column.min is None or has_placeholder(column.name):
            continue
        oldest, newest = ((profile.time.date() - day_of(end)).days for end in (column.min, column.max))
        if 0 <= newest <= 1 <= oldest:
            keys = {
                "rule": "freshness",
                "column": column_key(column.name),
                "max_age": Bare("4d"),
                "on_failure": "alert",
            }
            yield Advice(keys, "allows for a long weekend")
            return
