"""What the application hands back: the outcome of a run, or the plan for one."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Union

MOST_ROWS = 100_000


class Waiting(str):
    """Words of progress that come once the queries are under way, so that other work no longer holds them up."""


@dataclass(frozen=True)
class Rows:
    """Exact values: None, bool, int, Decimal, float, str, date or datetime."""

    columns: tuple[str, ...]
    values: tuple[tuple[object, ...], ...]
    truncated: bool = False
    """There were more rows than a report holds."""
    notes: tuple[str, ...] = ()
    """On how the files behind them were read."""

    def as_dicts(self) -> list[dict[str, object]]:
        return [dict(zip(self.columns, row)) for row in self.values]


@dataclass(frozen=True)
class Files:
    path: str | None
    """None where `omit_empty` left nothing to write."""
    count: int
    """The rows written, which a limit may keep below the rows found."""


@dataclass(frozen=True)
class Failure:
    message: str
    spark_may_succeed: bool = field(default=False, compare=False)
    """The fault may lie with this engine or this machine, and nothing was inserted."""


Output = Union[Rows, Files, Failure]


@dataclass(frozen=True)
class Statement:
    """One query of the plan."""

    place: str
    """`DuckDB`, `Spark`, or a database's address."""
    sql: str
    reason: str
    writers: tuple[int, ...]
    """The positions of the writers that it serves."""


@dataclass(frozen=True)
class Report:
    engine: str
    """`embedded` or `spark`."""
    reason: str
    outputs: tuple[Output | None, ...]
    """One for each writer, in order. None for a writer that did not run."""
    statements: tuple[Statement, ...]

    @property
    def complaint(self) -> str:
        """What failed, each thing once. Nothing if all went well."""
        return "; ".join(dict.fromkeys(output.message for output in self.outputs if isinstance(output, Failure)))

    def notes(self, writers: Iterable[int] | None = None) -> tuple[str, ...]:
        """Those of the writers at these positions, or of all, each once."""
        outputs = self.outputs if writers is None else (self.outputs[position] for position in writers)
        return tuple(dict.fromkeys(note for output in outputs if isinstance(output, Rows) for note in output.notes))

    @property
    def folders_written(self) -> list[str]:
        """A line for each."""
        folders = (output for output in self.outputs if isinstance(output, Files) and output.path)
        return [f"rows written to {folder.path}: {folder.count:,}" for folder in folders]
