from datetime import UTC, date, datetime
from decimal import Decimal

import pytest

from dq_application.errors import InvalidJobError
from dq_application.job.report import Failure, Files, Report, Rows, Statement
from dq_application.job.report_file import parse_report, report_text


def test_every_value_comes_back_exactly():
    numbers = (None, True, 2**70, 0.1, float("inf"), Decimal("12345678901234567890.10"))
    others = ("订单", b"\xff", date(2024, 3, 1), datetime(2024, 3, 1, 9), datetime(2024, 3, 1, tzinfo=UTC))
    outputs = (Rows(("type",), tuple((value,) for value in numbers + others)), Files(None, 0), Failure("no"), None)
    report = Report("spark", "why", outputs, (Statement("Spark", "SELECT 1", "because", (0, 1)),))

    assert repr(parse_report(report_text(report))) == repr(report)


def test_a_refusal_is_raised_again():
    with pytest.raises(InvalidJobError, match="no such key"):
        parse_report(report_text(InvalidJobError("no such key")))
