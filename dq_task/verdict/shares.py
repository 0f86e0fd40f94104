"""`as_share`: a count of rows becomes their percentage of the rows checked."""

from dataclasses import replace
from decimal import Decimal
from fractions import Fraction

from dq_task.check import Check
from dq_task.verdict.formulas import percent
from dq_task.verdict.measurement import Measurement
from dq_task.verdict.numbers import to_decimal


def in_percent(check: Check, measured: Measurement) -> Measurement:
    """Its groups and its counterpart's value too, each as a share of its own rows."""
    if measured.count is not None:
        return measured
    return replace(
        measured,
        actual=_share(measured.actual, measured.rows_checked),
        expected=_share(measured.expected, measured.rows_compared) if check.counterpart else measured.expected,
        count=measured.actual,
        groups={key: in_percent(check, group) for key, group in measured.groups.items()},
    )


def _share(count: Decimal | None, rows: int | None) -> Decimal | None:
    value = None if count is None or rows is None else percent(Fraction(count), Fraction(rows))
    return to_decimal(value) if isinstance(value, Fraction) else None
