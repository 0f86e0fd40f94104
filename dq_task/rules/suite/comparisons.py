"""Rules that take another rule's measure twice, and compare the two values."""

import re
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Annotated, ClassVar

from pydantic import Field

from dq_task.check import Wording
from dq_task.fail_when import Comparison, FailWhen, Formula, Operator
from dq_task.placeholders.times import add_months
from dq_task.rules.fields import Name, exact_number, read_with
from dq_task.rules.measures import Measure
from dq_task.rules.rule import VALUE_COMPARISON, Rule
from dq_task.text import Phrase, counted

_DAYS = {"day": 1, "week": 7}
_MOST_DAYS = 3660


class ComparingRule(Rule):
    """The rule named by `of` does the measuring, and its keys stand beside this one's."""

    comparison: ClassVar[Comparison]
    dimension = "consistency"

    of: Name = Field("row_count", description="The rule whose measure is compared. Its keys go beside these.")

    def measure(self) -> Measure:
        raise TypeError(f"{self.name} measures nothing by itself")

    def wording(self) -> Wording:
        raise TypeError(f"{self.name} measures nothing by itself")


def _period(text: str) -> int | str:
    period = text.lower()
    if period == "month":
        return period
    days = re.fullmatch(r"([0-9]{1,4}) ?(d|days?)?", period)
    if period not in _DAYS and not (days and 0 < int(days[1]) <= _MOST_DAYS):
        raise ValueError(f"must be day, week, month or a number of days up to {_MOST_DAYS:,}, not {text or 'empty'}")
    return int(days[1]) if days else _DAYS[period]


class Fluctuation(ComparingRule):
    """Compares a measure with the same measure some time earlier, read from the table itself.

    The earlier rows are those that the check would have read then, so its filter must depend on the business time.
    """

    name, title, comparison = "fluctuation", Phrase("Fluctuation", "波动检查"), Comparison.EARLIER

    versus: Annotated[int | str, read_with(_period)] = Field(
        1, description="How much earlier: `day`, `week`, `month` or a number of days."
    )

    def earlier(self, time: datetime) -> datetime:
        return time - timedelta(days=self.versus) if isinstance(self.versus, int) else add_months(time, -1)

    def subject(self) -> str:
        return f"{counted(self.versus, 'day') if isinstance(self.versus, int) else 'a month'} earlier"


def _tolerance(text: str) -> FailWhen:
    threshold = exact_number(text.removesuffix("%"))
    if threshold < 0:
        raise ValueError("must not be negative")
    return FailWhen(Formula.DEVIATION if text.endswith("%") else Formula.DIFFERENCE, Operator.GREATER, threshold)


class Compare(ComparingRule):
    """Compares a measure with the same measure of `target`, which may be in another database.

    `target` may give its own `column`, `query`, `group_by` or any other key of the measure.
    """

    name, title, comparison = "compare", Phrase("Two values compared", "两表值比对"), Comparison.TARGET_QUERY
    rule_type, has_target = VALUE_COMPARISON, True

    tolerance: Annotated[FailWhen | None, read_with(_tolerance)] = Field(
        None, description="By how much the two may differ: a number, or a percentage of the target's value."
    )

    @classmethod
    def measuring_keys(cls) -> list[str]:
        return ["of"]

    def fails_when(self, measure: Measure) -> FailWhen | None:
        return self.tolerance or FailWhen(Formula.DIFFERENCE, Operator.GREATER, Decimal(0))


RULES = (Fluctuation, Compare)
