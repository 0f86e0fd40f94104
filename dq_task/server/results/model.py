"""Results as callers get them. A business time has no zone: it is as the run's own clock read it."""

from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any

from pydantic import WithJsonSchema

from dq_task.results import Outcome, Waiver
from dq_task.text import Phrase

Number = Annotated[Decimal, WithJsonSchema({"type": "number"})]


@dataclass(frozen=True)
class Result:
    run_id: str
    check_number: int
    check_key: str
    """The same for all of a check's results."""
    run_name: str
    name: str
    datasource: str
    table: str
    scope: str
    dimension: str
    time: datetime
    recorded_at: datetime
    outcome: Outcome
    label: str
    """One of LABELS."""
    blocking: bool
    actual: Number | None
    expected: Number | None
    band_low: Number | None
    band_high: Number | None
    rows_checked: int | None
    message: str
    chinese_message: str
    has_error_rows: bool
    error_row_count: int
    error_rows_capped: bool

    @property
    def words(self) -> Phrase:
        return Phrase(self.message, self.chinese_message)


@dataclass(frozen=True)
class Statement:
    place: str
    sql: str | None
    """None if it also served a check that the caller may not see."""


@dataclass(frozen=True)
class ResultDetail:
    result: Result
    definition: dict[str, Any]
    statements: list[Statement]
    caller: str
    engine: str
    version: str
    time_zone: str
    owner: str
    waived_then: str | None
    """The waiver that the run met, in words."""
    waiver: Waiver | None
    """The one in force now."""


@dataclass(frozen=True)
class Failing:
    result: Result
    since: datetime
    """The first business time of the unbroken series of failures and errors."""
    waiver: Waiver | None
    """It lets a failure through, but never an error."""


@dataclass(frozen=True)
class Tally:
    passed: int = 0
    failed: int = 0
    no_baseline: int = 0
    error: int = 0
    score: float | None = None
    """The percentage that passed, of all but `no_baseline`, rounded down to a tenth."""


@dataclass(frozen=True)
class Score:
    name: str
    """Of a table or a dimension."""
    datasource: str
    """Of a table."""
    total: Tally
    daily: list[Tally]
    """One for each of `Scores.days`."""


@dataclass(frozen=True)
class Scores:
    days: list[date]
    overall: Score
    dimensions: list[Score]
    tables: list[Score]
    """The worst first."""
    has_more_tables: bool
    is_complete: bool
    """False while recorded runs still wait to be summed."""


@dataclass(frozen=True)
class ErrorRows:
    columns: list[str]
    rows: list[list[str | None]]
    page: int
    size: int
    has_more: bool
    total: int
    is_sample: bool
    """The run was told to keep only so many."""


@dataclass(frozen=True)
class WaivedCheck:
    result: Result
    """Its latest."""
    waiver: Waiver
