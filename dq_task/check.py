"""A check, whichever format it came from, with its placeholders filled."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from dq_task.errors import Place
from dq_task.fail_when import ANY_BAD_ROW, Comparison, FailWhen
from dq_task.text import Phrase, digest

if TYPE_CHECKING:
    from dq_task.configuration.own_datasource import OwnDatasource
    from dq_task.rules.measures import Measure
    from dq_task.spark_options import SparkOptions

_DATE = re.compile(r"(?<!\d)20\d\d[-_/.]?(0[1-9]|1[0-2])([-_/.: T]?\d\d){0,4}(?!\d)")


LAST_RUN = 0
"""In place of a number of days of history: only the latest run of an earlier business time, however old."""


@dataclass(frozen=True)
class Table:
    datasource: str
    name: str
    database: str = ""
    filter: str = ""
    own_sql: bool = False
    """The filter is in the database's own SQL, not Spark's."""
    sensitive: tuple[str, ...] = ()
    """As the suite declares them. dq.yaml may add more."""

    @property
    def full_name(self) -> str:
        return f"{self.database}.{self.name}" if self.database else self.name

    def described(self) -> Phrase:
        """`orders in shop where dt = '20240313'`."""
        return Phrase(
            f"{self.full_name} in {self.datasource}" + (self.filter and f" where {self.filter}"),
            f"{self.datasource} 中的 {self.full_name}" + (self.filter and f"，条件 {self.filter}"),
        )


@dataclass(frozen=True)
class Series:
    """What files a check's values in the history table."""

    unique_code: str
    statistics_name: str
    parameters: dict[str, str] = field(default_factory=dict)
    """The user's parameters that the check uses, other than times, and that `unique_code` does not cover."""


@dataclass(frozen=True)
class PastValue:
    time: datetime
    value: Decimal
    failed: bool = False
    parameters: str = ""
    """The same text for the same parameter values."""
    memory: Any = None
    """What that run kept beside its value, as JSON values."""
    runs: int = 1
    """Over 1 if `value` is the sum of several runs' values."""


@dataclass(frozen=True)
class Wording:
    """How to put the actual value into words. `{}` stands for the number."""

    one: str
    """For the value 1: `{} row has an empty channel_id`."""
    many: str
    """`{} rows have an empty channel_id`, `the largest amount is {}`."""
    chinese: str
    is_duration: bool = False
    """The value is whole seconds, to be said as `6h 30m`."""
    lacking: Phrase | None = None
    """What it means that there is no value."""
    lists_values: bool = False
    """What it writes in place of error rows is a list of values, of which none is at fault."""


@dataclass(frozen=True)
class Audience:
    """The alert group for each kind of trouble, and whom to mention."""

    block: str = "default"
    alert: str = "default"
    error: str = "default"
    owner: str = ""


GroupKey = tuple[str | None, ...]


@dataclass(frozen=True)
class Grouping:
    """Each group of rows is judged by itself."""

    columns: tuple[str, ...]
    min_size: int = 0
    included: tuple[GroupKey, ...] = ()
    excluded: tuple[GroupKey, ...] = ()


@dataclass(frozen=True)
class Check:
    name: str
    table: Table
    measure: Measure
    wording: Wording
    rule_name: str
    """As the result table holds it: `(null_check)` for a form, `not_empty` for a suite."""
    rule_type: int = 0
    rule_id: int = 0
    """DolphinScheduler's id, or 0 for a suite's rule."""
    fail_when: FailWhen = ANY_BAD_ROW
    comparison: Comparison = Comparison.FIXED
    fixed_value: str = "0"
    """For Comparison.FIXED: a number, or a constant in Spark SQL."""
    blocks: bool = True
    allow_empty: bool = False
    audience: Audience = field(default_factory=Audience)
    identity: str = ""
    """Stands for what is measured. It is the same on every day and for any threshold."""
    series: Series | None = None
    definition: dict[str, Any] = field(default_factory=dict)
    """The check as the user wrote it, as JSON values."""
    target: Table | None = None
    notes: tuple[str, ...] = ()
    """What the user should know about how the check was read."""
    grouping: Grouping | None = None
    counterpart: Check | None = None
    """Its actual value is this one's expected value."""
    error_columns: tuple[str, ...] = ()
    """What its error rows hold. By default, all columns."""
    hides_value: bool = False
    """The actual value would be one of a sensitive column."""
    tags: tuple[str, ...] = ()
    dimension: str = ""
    written_at: Place | None = field(default=None, compare=False)
    alert_when: FailWhen | None = None
    """A milder condition than `fail_when`. Where it alone is true, the check fails without blocking."""
    as_share: bool = False
    """The actual value is the counted rows' percentage of the rows checked."""
    band_side: str = "both"
    """Or `below` or `above`: where a value outside the band is unusual."""
    band_width: float = 1
    data_lag: int | None = None
    """By how many days its data is older than its business time. By default, its filter tells."""
    earlier_time: datetime | None = None
    """For Comparison.EARLIER: the counterpart's business time."""
    excuse: Phrase | None = None
    """Why this run may differ from other days, such as a holiday."""
    aside: Check | None = None
    """Another count, which the verdict mentions and does not judge."""
    error_rows_of: Literal["measure", "aside", "nothing"] = "measure"
    skips_failed_runs: bool = False
    """Their values stay out of its baseline, as do those that a rerun supersedes."""

    @property
    def conditions(self) -> dict[str, FailWhen]:
        """By their keys in a suite, the graver first."""
        return {"fail_when": self.fail_when} | ({"alert_when": self.alert_when} if self.alert_when else {})

    @property
    def recall(self) -> int | None:
        """How far back it wants what earlier runs kept beside their values: a number of days, or LAST_RUN."""
        own = getattr(self.measure, "recall", None)
        return LAST_RUN if own is None and self.grouping and not self.counterpart else own

    @property
    def reads_history(self) -> bool:
        return self.comparison.uses_history or self.recall is not None

    def place_in(self, file: CheckFile) -> Place:
        return self.written_at or Place(file.name, field=self.name)

    def looks_back(self, condition: FailWhen) -> bool:
        """Whether the condition depends on other days."""
        has_past = self.comparison.uses_history or self.comparison is Comparison.EARLIER
        return (has_past and condition.formula.uses_expected) or getattr(self.measure, "recall", None) is not None

    def key(self, file_name: str) -> str:
        """By which a waiver or a recovery finds this check alone, even if a name holds the day: `orders_20240314`."""
        return digest(*(_DATE.sub("", name) for name in (file_name, self.name)), self.identity)


@dataclass(frozen=True)
class CheckFile:
    """The checks of one form or suite, in input order."""

    name: str
    checks: tuple[Check, ...]
    time: datetime
    """History is filed under it: the business time, unless a form gives its own `data_time`."""
    spark_options: Callable[[], SparkOptions] | None = None
    """A form's. They are read late, since a fault in them is no reason to refuse a run without Spark."""
    datasources: Mapping[str, OwnDatasource] = field(default_factory=dict)
    """Those that it brings, beside dq.yaml's."""
    included: tuple[Path, ...] = ()
    """The files of sets that were read for it."""

    @property
    def datasources_used(self) -> list[str]:
        tables = (table for check in self.checks for table in (check.table, check.target) if table)
        return list(dict.fromkeys(table.datasource for table in tables))
