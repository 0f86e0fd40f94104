"""The rule that lists a column's commonest values."""

from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Annotated

from pydantic import Field

from dq_application.job.model import MASK
from dq_application.job.report import Rows
from dq_task.check import PastValue, Wording
from dq_task.rules.column_types import as_text, has_type
from dq_task.rules.fields import WholeNumber
from dq_task.rules.measures import Assessment, Listing, Measure, Survey
from dq_task.rules.rule import ColumnRule
from dq_task.rules.trees import case, column
from dq_task.text import Phrase, counted

_DIGITS = 12
"""Enough that one other value among billions of rows keeps the share below 100."""


class Histogram(ColumnRule):
    """Lists a column's commonest values, with their counts, and measures the percentage of rows that hold the first.

    NULL is a value like any other. The list is written where error rows go, whether or not the check fails.
    """

    name, title, dimension = "histogram", Phrase("Commonest values", "数据分布检查"), "completeness"

    top: Annotated[WholeNumber, Field(ge=1, le=10_000)] = Field(
        50, description="How many values to list, up to 10,000."
    )

    @classmethod
    def measuring_keys(cls) -> list[str]:
        return ["column"]

    def measure(self) -> Measure:
        value = column(self.column)
        # Python would spell these otherwise than the engines do.
        shown = case((has_type(value, "float", "boolean"), as_text(value)), otherwise=value)
        return Survey((shown,), (), self._assess, commonest=self.top)

    def wording(self) -> Wording:
        english = f"{{}}% of rows hold the commonest value of {self.column}"
        return Wording(english, english, f"{{}}% 的行是 {self.column} 最常见的值", lists_values=True)

    def _assess(self, listing: Listing, checked: int, _: Sequence[PastValue]) -> Assessment:
        if not listing:
            return Assessment(Decimal(0))
        listed = sum(size for _, size in listing)
        total = max(checked, listed)  # the table may have grown between the two queries
        rows = tuple((self._shown(value), size, percentage(size, total)) for value, size in listing)
        clause = Phrase(
            f"{counted(len(rows), 'value')} listed, for {listed:,} of {counted(total, 'row')}",
            f"列出 {len(rows):,} 个值，覆盖 {total:,} 行中的 {listed:,} 行",
        )
        share = Context(prec=_DIGITS).divide(100 * listing[0][1], total)
        return Assessment(share, (clause,), Rows(("value", "count", "percent"), rows))

    def _shown(self, value: object) -> object:
        if value is not None and self.column.lower() in self._scope.sensitive:
            return MASK
        return value.hex().upper() if isinstance(value, bytes) else value


def percentage(part: float, whole: float) -> Decimal:
    return (100 * Decimal(part) / Decimal(whole)).quantize(Decimal("0.01"), ROUND_HALF_UP)


RULES = (Histogram,)
