from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from dq_task.errors import InputError
from dq_task.runner.business_time import business_time

SHANGHAI = ZoneInfo("Asia/Shanghai")


@pytest.mark.parametrize(
    "given",
    [
        "2024-03-14 00:00:00",
        "2024-03-14",
        "20240314",
        "20240314000000",
        "2024-03-13T16:00:00Z",
        datetime(2024, 3, 14, microsecond=999_999),
        datetime(2024, 3, 13, 16, tzinfo=UTC),
    ],
)
def test_spellings(given):
    assert business_time(given, SHANGHAI).isoformat() == "2024-03-14T00:00:00+08:00"


@pytest.mark.parametrize("given", ["", "yesterday", "2024-02-30", "2024031", "${system.datetime}", "0001-01-01"])
def test_anything_else_is_refused(given):
    with pytest.raises(InputError, match="time: "):
        business_time(given, SHANGHAI)
